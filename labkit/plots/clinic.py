"""Figures for the bug clinic: how patients fare in training, and what each test finds."""

from collections.abc import Mapping

import torch
from matplotlib.patches import Rectangle

from labkit.clinic.patients import Patient
from labkit.plots.style import BLUE, GREY, INK, MONOSPACE, PALE, PAPER, RED, Picture, figure

_SMOOTHED = 10


def vital_signs(patients: Mapping[str, Patient]) -> Picture:
    """A column for each patient after the first, whose curves are drawn behind every other's."""
    (control_name, control), *others = patients.items()
    fig, axes = figure(2, len(others), width=8.8, height=4.2, sharex=True, squeeze=False)
    for column, (name, patient) in zip(axes.T, others):
        column[0].set_title(name)
        column[1].set_xlabel("step")
        for who, colour, label in [(control, GREY, control_name), (patient, BLUE, "patient")]:
            for ax, values in zip(column, [who.losses, who.gradient_norms]):
                means = torch.tensor(values).unfold(0, _SMOOTHED, _SMOOTHED).mean(dim=1)
                ax.plot(_SMOOTHED * torch.arange(1, len(means) + 1), means, color=colour, label=label)
    for ax in axes.flat:
        ax.set_ylim(bottom=-0.03 * ax.get_ylim()[1])
    axes[0, 0].set_ylabel("loss (nats)")
    axes[1, 0].set_ylabel("gradient norm")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return fig


def verdict_grid(verdicts: Mapping[str, Mapping[str, bool]]) -> Picture:
    """A column for each patient, and a row for each test, which it passes or fails."""
    tests = list(next(iter(verdicts.values())))
    fig, ax = figure(width=2.4 + 0.7 * len(verdicts), height=0.6 + 0.38 * len(tests))
    for column, found in enumerate(verdicts.values()):
        for row, test in enumerate(tests):
            fill, mark, ink = (PALE, "✓", INK) if found[test] else (RED, "✗", PAPER)
            ax.add_patch(Rectangle((column - 0.47, row - 0.45), 0.94, 0.9, color=fill))
            ax.text(column, row, mark, ha="center", va="center", size=12, color=ink)
    ax.set_xticks(range(len(verdicts)), list(verdicts))
    ax.set_yticks(range(len(tests)), tests, family=MONOSPACE)
    ax.set(xlim=(-0.5, len(verdicts) - 0.5), ylim=(len(tests) - 0.5, -0.5))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    return fig
