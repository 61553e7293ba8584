"""All that gives an answer away, a folder a lesson.

`__init__.py` is the lesson's reference, from which each blank is made. Beside it are `notes.md`, `samples.py`
and `mistakes/EXERCISE.py`.
"""
