"""Grade a whole class: find the files, name the learners, run them, and write the reports."""
