"""Probes and judges for `CharTokenizer`."""

from autograder.kit.case import Case, Values
from autograder.kit.compare import Fault, exact
from autograder.kit.trial import Trial

SHARED = "a table of the characters that is kept on the class"


def shared_table(tokenizer: object, text: str) -> str:
    """The name of a table that the tokenizer reads from its class, and that holds this text's characters."""
    for name, table in vars(type(tokenizer)).items():
        if isinstance(table, dict | list | set) and getattr(tokenizer, name) is table:
            if {it for it in table if isinstance(it, str)} >= set(text):
                return name
    return ""


def use_tokenizer(trial: Trial) -> None:
    """Encode `text`, decode `ids` or, given neither, read the size."""
    tokenizer = trial.construct()
    if "rival" in trial.case.extra:
        trial.call(trial.answer, trial.case.extra["rival"])
    for _ in range(trial.case.extra.get("times", 1)):
        if "text" in trial.args:
            trial.see("encode(text)", trial.call(tokenizer.encode, trial.args["text"]))
        if "ids" in trial.args:
            trial.see("decode(ids)", trial.call(tokenizer.decode, trial.args["ids"]))
    if not trial.args:
        trial.see("vocab_size", tokenizer.vocab_size)
    if name := shared_table(tokenizer, (trial.case.init or {})["text"]):
        trial.see(SHARED, name)


def own_tables(case: Case, yours: Values, expected: Values) -> Fault | None:
    """Report a table that tokenizers share: what earlier cases left there can spoil any case."""
    fault = exact(case, yours, expected)
    if fault and SHARED in yours:
        text = (
            f"`{yours[SHARED]}` is kept on the class, so all tokenizers share it, and it holds what the "
            "others put there. Each needs a table of its own."
        )
        return Fault("shared vocabulary", text, fault.name)
    return fault


def in_sorted_order(case: Case, yours: Values, expected: Values) -> Fault | None:
    """A set's order changes from run to run, so no known mistake could be matched with it."""
    if SHARED in yours:
        return own_tables(case, yours, expected)
    ids, wanted = yours["encode(text)"], expected["encode(text)"]
    renumbered = len(ids) == len(wanted) and all(type(it) is int for it in ids) and set(ids) == set(wanted)
    if renumbered and ids != wanted and len(set(zip(ids, wanted))) == len(set(wanted)):
        return Fault(
            "unsorted",
            "Each character has an id of its own, but not in sorted order. A set has no order of its own: "
            "it can differ on every run of Python, and a saved model would then read nonsense.",
            "encode(text)",
        )
    return exact(case, yours, expected)


def judge_independence(case: Case, yours: Values, expected: Values) -> Fault | None:
    fault = exact(case, yours, expected)
    if fault and "rival" in case.extra:
        text = (
            f"After a second tokenizer is made, from {case.extra['rival']!r}, the first gives wrong results. "
            "Do they share one table, kept on the class or in a global?"
        )
        return Fault("shared vocabulary", text, fault.name)
    return fault
