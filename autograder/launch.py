"""Run as a file, this is `gptcourse` by this copy of the package: a release's command, from any folder."""

import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    sys.path[:] = [str(package.parent), *(it for it in sys.path if Path(it).resolve() != package)]
    from autograder.cli import main

    main()
