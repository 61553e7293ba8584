"""A collected notebook carries the student's Python files that it names, wherever it goes after that."""

from autograder.reading.own_files import KEY, Readers, named_files
from autograder.reading.stamp import Notebook
from autograder.student.finding import Candidate


def own_files(notebook: Notebook) -> dict[str, str]:
    """The sources that a notebook carries, by path."""
    metadata = notebook.get("metadata")
    carried = metadata.get(KEY) if isinstance(metadata, dict) else None
    return {k: v for k, v in carried.items() if isinstance(v, str)} if isinstance(carried, dict) else {}


def with_own_files(tidy: Notebook, found: Candidate, handed_in: Readers) -> Notebook:
    """`handed_in` are all the Python files of the hand-in. Those beside the notebook replace carried ones."""
    folder = found.path[: found.path.rfind("/") + 1]
    beside = {path.removeprefix(folder): read for path, read in handed_in.items() if path.startswith(folder)}
    code = "\n".join(it["source"] for it in tidy["cells"] if it["cell_type"] == "code")
    files = own_files(found.notebook) | named_files(code, beside)
    return tidy | {"metadata": tidy["metadata"] | {KEY: files}} if files else tidy
