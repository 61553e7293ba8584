"""Run by each kernel that `gptcourse start` opens: says what to do if the set-up cell has not been run."""


def _remind(result: object) -> None:
    error = getattr(result, "error_in_exec", None)
    given = ("check", "hint", "progress", "Tensor", "torch", "nn", "F", "math")
    if isinstance(error, NameError) and error.name in given:
        print(
            "The set-up cell has not run since the kernel started. Choose Run > Run All Above Selected Cell."
        )


if "get_ipython" in globals():
    globals()["get_ipython"]().events.register("post_run_cell", _remind)
