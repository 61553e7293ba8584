"""The bug clinic: parts of a training and sampling pipeline, sound and broken, and patients made of them."""
