"""The kinds of plot that only the book uses."""
