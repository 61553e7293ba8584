"""What `--device` means on this machine."""

import torch

from labkit.errors import CourseError


def choose_device(name: str) -> torch.device:
    """The device of this name. "auto" is a GPU where there is one, and otherwise the CPU."""
    gpus = []
    if torch.cuda.is_available():
        gpus += ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        gpus.append("mps")
    usable = [*gpus, "cpu"]
    if name == "auto":
        return torch.device(usable[0])
    if name not in usable:
        raise CourseError(f"PyTorch finds no device {name!r} here. Use one of: auto, {', '.join(usable)}.")
    return torch.device(name)
