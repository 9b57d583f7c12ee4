"""Running tests on a real system."""
