"""Run as a file, this is `gptcourse` by this copy of the package: a release's command, from any folder."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[:] = [str(here.parent.parent), *(it for it in sys.path if Path(it).resolve() != here)]
    runpy.run_module("autograder", run_name="__main__")
