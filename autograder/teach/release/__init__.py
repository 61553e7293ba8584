"""`teach release`: the notebooks and files that students are given."""
