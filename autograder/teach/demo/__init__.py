"""`teach demo`: a simulated class."""
