"""The instructor's side: a class folder that is also a normal nbgrader course."""
