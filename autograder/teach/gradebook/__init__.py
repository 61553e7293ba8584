"""nbgrader's gradebook, which holds scores and marks made by hand, and each student's total."""
