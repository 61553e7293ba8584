"""Running an answer on its cases: the only code that executes what a student wrote."""
