"""What is particular to each system: Canvas, Moodle, Gradescope and nbgrader's exchange."""
