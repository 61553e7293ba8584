"""What runs in a lesson's kernel: `begin`, `check`, `hint` and `progress`, and what they know of the page."""
