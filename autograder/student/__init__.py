"""The student's side: the notebook calls, the workspace and its commands."""
