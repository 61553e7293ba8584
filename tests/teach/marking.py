"""What the tests of marking and feedback share."""

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
"""A PNG."""
LATE = {"deadline": "2020-03-02 12:00 UTC", "late": {"percent_per_day": 10, "days": 3}}
"""Terms by which the hand-ins of `graded` are one day late."""
