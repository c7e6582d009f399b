"""What lab 00's notebook imports from the course."""
