"""The EyeDx window."""
