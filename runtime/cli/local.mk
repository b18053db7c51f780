# One line for each file.
