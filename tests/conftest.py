"""Tests share the cores, so each process, and each kernel that it starts, keeps to one thread."""

import os

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
