"""Lesson 14. Each answer is a test, and each case a line-up of sound and broken subjects in a drawn order.

Every line-up has some of both, so one verdict for all earns nothing.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from torch import Tensor

from autograder.kit.case import Case, Cases, Draw, Values, call
from autograder.kit.compare import Fault
from autograder.kit.spec import Checks, first_optimizer
from autograder.kit.trial import Trial
from labkit.clinic.lineup import subject
from labkit.clinic.parts import PLAIN

Habits = dict[str, str]
"""For each habit of labkit.clinic, the words that finish "a subject that ..."."""


def examine(part: str, trial: Trial) -> None:
    verdicts = []
    for habit, seed in trial.case.extra["lineup"]:
        verdict = trial.call(trial.answer, *subject(part, habit, seed, trial.scope.get("top_p_filter")))
        is_one = isinstance(verdict, np.bool_) or isinstance(verdict, Tensor) and verdict.numel() == 1
        verdicts.append(verdict.item() if is_one else verdict)
    trial.see("verdicts", verdicts)


def mark(
    noun: str, sound: Habits, broken: Habits, case: Case, yours: Values, expected: Values
) -> Fault | None:
    verdicts, habits = yours["verdicts"], [habit for habit, _ in case.extra["lineup"]]
    if any(it is None for it in verdicts):
        return Fault("no return", "Your test gives `None`. It should return `True` or `False` on every path.")
    if any(type(it) is not bool for it in verdicts):
        return Fault("not a verdict", "Your test should return one `True` or `False`, and nothing else.")
    wrong = [habit for habit, verdict in zip(habits, verdicts, strict=True) if verdict != (habit in sound)]
    if len(wrong) == len(habits):
        return Fault("inverted", f"Your verdicts are the wrong way round: `True` is for a sound {noun}.")
    for habit in [*sound, *broken]:  # the plainest first
        if habit in wrong and habit in sound:
            return Fault(f"rejects {habit}", f"Your test rejects a sound {noun}, which {sound[habit]}.")
        if habit in wrong:
            return Fault(f"passes {habit}", f"Your test passes a broken {noun}, which {broken[habit]}.")
    return None


def lineup(habits: Sequence[str], blatant: str, extras: int, draw: Draw) -> Cases:
    """Each habit twice, among a drawn number of plainly sound and blatantly broken subjects."""
    chosen = [
        *habits,
        *habits,
        PLAIN,
        blatant,
        *([PLAIN, blatant][draw.integer(0, 2)] for _ in range(extras)),
    ]
    order = draw.permutation(len(chosen)).tolist()
    yield call().given(lineup=[(chosen[at], draw.integer(0, 2**31)) for at in order])


def clinic(
    name: str, part: str, noun: str, sound: Habits, broken: Habits, claims: dict[str, list[str]]
) -> Checks:
    """The first claim is the idea, and the first broken habit is the blatant one."""
    checks = Checks(
        name,
        probe=partial(examine, part),
        judge=partial(mark, noun, {PLAIN: "is written in the usual way"} | sound, broken),
        needs=["top_p_filter"] * (part == "top_p"),
        warm=first_optimizer if part == "fit" else None,
    )
    for number, (claim, habits) in enumerate(claims.items()):
        add = checks.edge if number else checks.idea
        add(claim)(partial(lineup, habits, next(iter(broken)), 1 if number else 10))
    return checks


peeking = clinic(
    "never_peeks",
    "model",
    "model",
    sound={
        "short memory": "looks back only one token. A model need not use all that it may see",
        "no memory": "reads only the current token. A model need not use all that it may see",
        "rounding": "has rounding errors of a few parts in 100,000",
        "dropout": "has dropout, and arrives in training mode",
    },
    broken={
        "no mask": "lets every position see every token",
        "mask reversed": "lets each position see the future in place of the past",
        "one ahead": "lets each position see exactly one token too far",
        "leak at the end": "leaks in one place only, at the end of a full block",
        "leak at the start": "leaks in one place only, at the start",
        "leak in the middle": "leaks in one place only, part of the way through",
        "leak from afar": "leaks in one place only, between two positions that are far apart",
        "faint leak": "leaks faintly, moving logits by a few hundredths",
    },
    claims={
        "tells a causal model from one with no mask": [],
        "catches a mask that is reversed, or off by one": ["mask reversed", "one ahead"],
        "catches a leak in just one place": [
            "leak at the end",
            "leak at the start",
            "leak in the middle",
            "leak from afar",
        ],
        "tells a faint leak from rounding": ["faint leak", "rounding"],
        "passes models with dropout or a short memory": ["dropout", "short memory", "no memory"],
    },
)

targets = clinic(
    "targets_line_up",
    "loader",
    "loader",
    sound={
        "shuffled": "gives its rows in a random order",
        "overlapping": "gives rows that overlap",
        "late start": "does not begin at the first token",
    },
    broken={
        "unshifted": "makes each token its own target",
        "two ahead": "takes its targets from two steps ahead",
        "swapped": "takes its targets from one step back",
        "other rows": "pairs each row of inputs with another row's targets",
        "rolled": "has the wrong target in the last column only",
        "last row": "has wrong targets in the last row of the last batch only",
        "plus one": "adds 1 to each id, where it should move one place on in the data",
        "by columns": "has the right target for each input, but rows that are not stretches of the data",
    },
    claims={
        "tells shifted targets from unshifted ones": [],
        "catches targets from the wrong place": ["two ahead", "swapped", "other rows", "plus one"],
        "catches a fault in one column or one row": ["rolled", "last row"],
        "catches rows that are not stretches of the data": ["by columns"],
        "passes loaders that choose other rows": ["shuffled", "overlapping", "late start"],
    },
)

gradients = clinic(
    "clears_gradients",
    "fit",
    "loop",
    sound={
        "clears after": "clears after each update, through the model",
        "zeros": "fills the gradients with zeros, where others set them to None",
        "in halves": "adds up each batch's gradient in two parts",
        "assigns": "overwrites each gradient, and so has no need to clear it",
    },
    broken={
        "never clears": "never clears its gradients",
        "wipes": "clears each gradient before it is used, and so never learns",
        "one late": "makes each update from the batch before",
        "every other": "clears its gradients at every other step only",
        "misses one": "clears the gradients of all the parameters but one",
    },
    claims={
        "tells a loop that clears its gradients from one that never does": [],
        "catches a loop that does things in the wrong order": ["wipes", "one late"],
        "catches a loop that clears only some of them": ["every other", "misses one"],
        "passes loops that get there another way": ["clears after", "zeros", "in halves", "assigns"],
    },
)

heads = clinic(
    "heads_read_everything",
    "heads",
    "layer",
    sound={
        "one head": "has a single head",
        "no mask": "has no mask. That is not this test's business",
        "favourites": "has heads that read some channels much more than others",
        "idle output": "has a head with one output that never moves. Its other outputs read every channel",
    },
    broken={
        "slices": "gives each head only its own slice of the channels",
        "interleaved": "deals the channels out among the heads, like cards",
        "first slice": "gives every head only the first D channels",
        "last head": "has one head that reads only a slice",
        "one channel": "has one head that misses one channel",
    },
    claims={
        "tells heads that read everything from heads that slice the input": [],
        "catches other ways of sharing out the channels": ["interleaved", "first slice"],
        "catches a fault in one head": ["last head", "one channel"],
        "passes other sound layers": ["one head", "no mask", "favourites", "idle output"],
    },
)

nucleus = clinic(
    "keeps_the_nucleus",
    "top_p",
    "filter",
    sound={
        "ties reversed": "breaks ties the other way",
        "row by row": "works on one row at a time, in float64",
    },
    broken={
        "batch axis": "works down the columns, not along the rows",
        "first row": "drops from every row the tokens that the first row should lose",
        "any row": "drops from every row the tokens that any row should lose",
        "ranks as ids": "finds which ranks to drop, and then drops the tokens with those ids",
        "left sorted": "returns each row in sorted order",
        "one short": "drops the token that takes the sum past p",
        "one over": "keeps one token more than is needed",
        "shifted values": "keeps the right tokens, but changes their logits",
    },
    claims={
        "tells a sound filter from one that works along the wrong axis": [],
        "catches rows that affect each other": ["first row", "any row"],
        "catches a filter that loses track of the order": ["ranks as ids", "left sorted"],
        "catches one token too few or too many, and changed logits": [
            "one short",
            "one over",
            "shifted values",
        ],
        "passes other sound filters": ["ties reversed", "row by row"],
    },
)

dropout = clinic(
    "writes_without_dropout",
    "write",
    "writer",
    sound={
        "each token": "switches the mode there and back for each token",
        "row by row": "calls the model on one row at a time",
        "tracks gradients": "leaves gradient tracking on. That is wasteful, but the text is the same",
    },
    broken={
        "stays training": "never puts the model in eval mode",
        "top only": "sets `model.training` by hand, so that the layers inside stay in training mode",
        "first token": "uses eval mode for the first token only",
        "left in eval": "leaves the model in eval mode, so that training would go on without dropout",
        "left training": "always leaves the model in training mode, however it arrived",
    },
    claims={
        "tells a writer that uses eval mode from one that does not": [],
        "catches eval mode that covers only a part": ["top only", "first token"],
        "catches a model that is left in the wrong mode": ["left in eval", "left training"],
        "passes other sound writers": ["each token", "row by row", "tracks gradients"],
    },
)

vocabulary = clinic(
    "same_vocabulary",
    "tokenizer",
    "tokenizer",
    sound={},
    broken={
        "other order": "has the same characters in another order",
        "two swapped": "has two characters in each other's places",
        "one fewer": "lacks one character",
        "one more": "has one more character, at the end",
        "last replaced": "has another character for the last id",
        "stale encode": "decodes rightly, but encodes two characters wrongly",
        "stale decode": "encodes rightly, but decodes two ids wrongly",
    },
    claims={
        "tells the same vocabulary from one in another order": [],
        "catches a difference in one or two characters": ["two swapped", "last replaced"],
        "catches a vocabulary of another size": ["one fewer", "one more"],
        "catches a fault in one direction only": ["stale encode", "stale decode"],
    },
)
