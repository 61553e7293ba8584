"""`python -m autograder` is `gptcourse`, and works inside a release where that is not installed."""

from autograder.cli import main

main()
