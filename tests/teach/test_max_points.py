"""Marks made by hand, when the points of their part change."""

import pytest

from tests.teach.classes import (
    FILE,
    LESSON,
    collect,
    configure,
    exported,
    filled,
    gradebook,
    mark_by_hand,
    teach,
)


def regraded(folder, **points):
    configure(folder, points=points)
    teach(folder, "grade", "head")
    return exported(folder)


def stored(folder, student, cell):
    with gradebook(folder) as book:
        grade = book.find_grade(cell, LESSON, "head", student)
        return grade.score, grade.max_score


def question(row):
    return row["why_scale"], row["status"]


def test_a_mark_stays_under_its_maximum_and_returns_with_it(graded):
    mark_by_hand(graded, "ann", 2)
    mark_by_hand(graded, "bo", 1.5)
    rows = regraded(graded, why_scale=1)
    assert question(rows["ann"]) == ("1", "final") and question(rows["bo"]) == ("1", "unmarked answers")
    assert "marked 1.5 of 2, but its maximum is now 1" in rows["bo"]["notes"]
    assert stored(graded, "bo", "written-why_scale") == (1, 1)
    assert question(regraded(graded, why_scale=0)["bo"]) == ("0", "final")
    assert question(regraded(graded, why_scale=4)["ann"]) == ("2", "unmarked answers")
    mark_by_hand(graded, "ann", 4)
    rows = regraded(graded)
    assert question(rows["ann"]) == ("2", "final") and question(rows["bo"]) == ("1.5", "final")
    assert question(regraded(graded, why_scale=4)["ann"]) == ("4", "final")


def test_restoring_a_maximum_does_not_end_the_review_of_a_changed_answer(graded):
    mark_by_hand(graded, "ann", 2)
    regraded(graded, why_scale=1)
    collect(
        graded, {f"ann/{FILE}": filled(graded, written="New."), "ann/timestamp.txt": "2020-03-04 10:00 UTC"}
    )
    regraded(graded, why_scale=1)
    assert question(regraded(graded)["ann"]) == ("2", "unmarked answers")


def test_formgrader_has_no_score_above_a_maximum_even_before_the_next_grading(graded):
    mark_by_hand(graded, "bo", 2, cell="check-attention_scores")
    for maximum in (0.5, 0, 2):
        configure(graded, points={"attention_scores": maximum})
        exported(graded)
        for student in ("ann", "bo"):
            assert stored(graded, student, "check-attention_scores") == (maximum, maximum)
    assert [exported(graded)[it]["total"] for it in ("ann", "bo")] == ["9", "9"]


@pytest.mark.parametrize(("maximum", "counted"), [(2, "2"), (6, "5")])
def test_a_mark_that_is_found_above_its_maximum_is_held_to_it(graded, maximum, counted):
    mark_by_hand(graded, "ann", 5)
    assert question(exported(graded)["ann"]) == ("2", "unmarked answers")
    assert regraded(graded, why_scale=maximum)["ann"]["why_scale"] == counted


def test_an_overridden_exercise_follows_its_maximum_too(graded):
    mark_by_hand(graded, "bo", 1.5, cell="check-attention_scores")
    lowered = regraded(graded, attention_scores=1)["bo"]
    restored = regraded(graded)["bo"]
    assert [(it["attention_scores"], it["unmarked"]) for it in (lowered, restored)] == [
        ("1", "2"),
        ("1.5", "1"),
    ]
