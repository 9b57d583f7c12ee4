"""statewalk's own model file."""
