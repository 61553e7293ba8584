"""A collected notebook carries the student's Python files that it names, wherever it goes after that."""

import re
from collections import ChainMap
from collections.abc import Iterable, Sequence

from autograder.reading.build_stamp import Notebook
from autograder.reading.own_files import OWN_FILES_KEY, Readers, module_names, named_files
from autograder.teach.lms.canvas import uploaded_name

COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))(?=\.py$)")
"""What Canvas and browsers add to the name of a file that comes again. No such name can be imported."""
IMPORT = re.compile(
    r"(?:^[ \t]*(?:from|import|%run)[ \t]|import_module\(|__import__\()([\w ,./'\"]+?)(?:\bimport\b|$|[);#])",
    re.MULTILINE,
)


def embedded_files(notebook: Notebook) -> dict[str, str]:
    """The sources that a notebook carries, by path."""
    metadata = notebook.get("metadata")
    carried = metadata.get(OWN_FILES_KEY) if isinstance(metadata, dict) else None
    return {k: v for k, v in carried.items() if isinstance(v, str)} if isinstance(carried, dict) else {}


def imported_files(notebook: Notebook) -> set[str]:
    """Those of the carried files that a statement imports. Any word that names a file has it carried."""
    carried = embedded_files(notebook)
    code = [it["source"] for it in notebook["cells"] if it["cell_type"] == "code"]
    words = set(re.findall(r"\w+", " ".join(IMPORT.findall("\n".join([*code, *carried.values()])))))
    return {path for path in carried if module_names(path) & words}


def import_paths(modules: Iterable[str], notebook: str | None) -> dict[str, str]:
    """A hand-in's Python files, under the paths at which a notebook in it would have found them.

    Those beside the notebook come first, then those that were handed in loose or in a zip of their own.
    """
    folder = notebook[: notebook.rfind("/") + 1] if notebook else ""
    beside, apart, bare = {}, {}, {}
    for path in sorted(modules, key=lambda it: (not COPY_NUMBER.search(it), it)):
        in_zip = re.split(r"\.zip/", path, flags=re.IGNORECASE)[-1]
        if folder and path.startswith(folder):
            beside[COPY_NUMBER.sub("", path.removeprefix(folder))] = path
            continue
        apart[COPY_NUMBER.sub("", uploaded_name(in_zip))] = path
        if not notebook and "/" in in_zip:  # its top folder may be a package, or where the notebook was
            bare[COPY_NUMBER.sub("", in_zip.partition("/")[2])] = path
    return bare | apart | beside


def embed_imported_modules(
    notebook: Notebook, newer: Sequence[Readers], older: Sequence[Readers] = ()
) -> Notebook:
    """The notebook, carrying the files that it names. `newer` replace those it has, and `older` fill gaps."""
    if not any([*newer, *older]):
        return notebook
    carried = embedded_files(notebook)
    code = [it["source"] for it in notebook["cells"] if it["cell_type"] == "code"]
    gaps = {path: read for it in reversed(older) for path, read in it.items() if path not in carried}
    readers = ChainMap({}, *map(dict, newer), gaps)
    for path in carried.keys() - readers.keys():  # one file of a package can come without its folder
        if (name := path.rpartition("/")[2]) in readers and name not in carried and name != "__init__.py":
            readers[path] = readers[name]
    return embed_files(notebook, carried | named_files("\n".join([*code, *carried.values()]), readers))


def embed_files(notebook: Notebook, files: dict[str, str]) -> Notebook:
    return notebook | {"metadata": notebook["metadata"] | {OWN_FILES_KEY: files}} if files else notebook
