"""What the grader, the lesson kit and the trainer all use: errors, progress, paths and files."""
