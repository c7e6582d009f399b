"""What runs in the processes that the grader starts: the kernel, and what clears up after it."""
