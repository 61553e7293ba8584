"""`teach grade`: judging the work in submitted/, and what a student may be shown of the result."""
