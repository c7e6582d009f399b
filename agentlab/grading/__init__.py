"""Running a notebook, marking a class, and keeping a term's gradebook."""
