"""The course's content: one folder a lab, and `shared` for what several labs use."""
