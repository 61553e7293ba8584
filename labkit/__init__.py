"""What the lessons use that is no exercise: corpora, the demo model and plots."""
