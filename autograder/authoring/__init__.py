"""What reads `solutions/`: the answer key, the notebook build and mutation. Never part of a release."""
