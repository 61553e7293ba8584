"""The clinic's patients have the symptoms that the lesson describes, and its line-ups cannot be bluffed."""

import copy
import inspect
from dataclasses import replace

import pytest
import torch

from autograder.authoring.evidence import verdict_on
from autograder.authoring.library import answer_in
from autograder.authoring.live_key import LiveKey
from labkit.clinic.lineup import subject
from labkit.clinic.patients import admit_trained, admit_untrained
from labkit.plots.clinic import verdict_grid, vital_signs
from solutions import bug_clinic
from solutions.full_model import CharTokenizer
from solutions.sampling import top_p_filter
from tests.support import COURSE

PROMPTS = ["Mira the ", "Tobo was "]


def broken_parts(patient):
    torch.manual_seed(0)
    model = copy.deepcopy(patient.model)
    verdicts = {
        "model": bug_clinic.never_peeks(model, model.vocab_size, 8),
        "loader": bug_clinic.targets_line_up(patient.loader),
        "fit": bug_clinic.clears_gradients(patient.fit),
        "heads": bug_clinic.heads_read_everything(patient.heads, model.n_embd),
        "top_p": bug_clinic.keeps_the_nucleus(patient.top_p),
        "write": bug_clinic.writes_without_dropout(patient.write),
        "tokenizer": bug_clinic.same_vocabulary(CharTokenizer(model.chars), patient.tokenizer),
    }
    return " ".join(part for part, sound in verdicts.items() if not sound)


def by_broken_part(patients):
    return {broken_parts(patient): patient for patient in patients}


def test_each_patient_has_one_bug_and_the_lot_decides_which():
    drawn = [
        [
            broken_parts(it)
            for it in (admit_untrained(top_p_filter, lot) | admit_trained(top_p_filter, lot)).values()
        ]
        for lot in (0, 1)
    ]
    assert drawn[0] != drawn[1]
    for parts in drawn:
        assert parts[0] == ""
        assert sorted(parts[1:]) == ["fit", "heads", "loader", "model", "tokenizer", "top_p", "write"]


def test_the_symptoms_in_training():
    ward = by_broken_part(patient.trained() for patient in admit_untrained(top_p_filter).values())
    loss = {part: sum(patient.losses[-20:]) / 20 for part, patient in ward.items()}
    assert loss["loader"] < 0.01
    assert 0.07 < loss["model"] < 0.2
    assert 1 < loss[""] < loss["heads"] < loss[""] + 0.3 < loss["fit"]
    assert ward["fit"].gradient_norms[-1] > 20 * ward[""].gradient_norms[-1]
    assert ward["loader"].sample(["Mira"], 5) == ["Miraaaaaa"]
    assert len(vital_signs(ward).axes) == 8


def test_the_symptoms_in_sampling_and_their_cures():
    ward = by_broken_part(admit_trained(top_p_filter).values())
    healthy = ward.pop("")
    texts = healthy.sample(PROMPTS, 30)
    assert ward["top_p"].sample(PROMPTS[:1], 30) == healthy.sample(PROMPTS[:1], 30)
    for part, patient in ward.items():
        assert patient.sample(PROMPTS, 30) != texts
        assert replace(patient, **{part: getattr(healthy, part)}).sample(PROMPTS, 30) == texts
        greedy = [patient.sample(PROMPTS[:1], 40, p=1e-6, seed=seed) for seed in (0, 1)]
        assert (greedy[0] != greedy[1]) == (part == "write")


def test_the_grid_crosses_what_failed():
    (ax,) = verdict_grid({"A": {"x": True, "y": False}, "B": {"x": True, "y": True}}).axes
    assert [text.get_position() for text in ax.texts if text.get_text() == "✗"] == [(0, 1)]


@pytest.mark.parametrize(
    ("part", "bug"),
    [("model", "no mask"), ("loader", "unshifted"), ("fit", "never clears"), ("heads", "slices")]
    + [("top_p", "batch axis"), ("write", "stays training"), ("tokenizer", "other order")],
)
def test_sound_and_broken_subjects_look_alike(part, bug):
    def looks(thing):
        if inspect.isfunction(thing):
            return thing.__code__, vars(thing), inspect.getclosurevars(thing).nonlocals
        if hasattr(thing, "__dict__"):
            return type(thing), {name: looks(value) for name, value in vars(thing).items()}
        return thing

    sound, broken = ([looks(it) for it in subject(part, habit, 0, top_p_filter)] for habit in ("plain", bug))
    assert sound == broken


@pytest.mark.parametrize("name", COURSE.lesson("14_bug_clinic").names)
@pytest.mark.parametrize("verdict", ["True", "False", "next(turns) % 2 == 0"])
def test_verdicts_given_without_looking_earn_nothing(name, verdict):
    source = f"turns = iter(range(999))\ndef {name}(*args): return {verdict}"
    assert verdict_on(LiveKey(COURSE), name, answer_in(COURSE, name, source)).points == 0


def test_the_seed_decides_the_order_of_a_lineup():
    orders = [
        [
            habit
            for _, case in LiveKey(COURSE, seed).suite("never_peeks").cases
            for habit, _ in case.extra["lineup"]
        ]
        for seed in (0, "a class's secret")
    ]
    assert orders[0] != orders[1]
