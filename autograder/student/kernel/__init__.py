"""What runs in a lesson's kernel: `begin`, `check`, `hint` and `progress`, and their view of the notebook."""
