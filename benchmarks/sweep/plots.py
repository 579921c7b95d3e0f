"""The sweep's plots. Bars are 95% confidence intervals over the seeds."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from sweep.intervals import groups, having, interval, select
from sweep.studies import CORE, EVALUATIONS, GAUSSIAN, MAIN, PLANNER_EVALUATIONS, Row
from sweep.summary import MEASURES

TARGET = 10  # Points over the Gaussian.


def draw(rows: Sequence[Row], folder: Path) -> None:
    rows = having(rows, "free_percent")
    for (setting,), part in groups(rows, "setting").items():
        _measures(select(part, study=MAIN.name), setting).savefig(folder / f"{setting}.png")
    _gains(rows).savefig(folder / "gains.png")


def _measures(rows: Sequence[Row], setting: str) -> Figure:
    """Each measure that is not always zero against the evaluations, for the core arms."""
    figure = Figure(figsize=(14, 7), layout="constrained")
    figure.suptitle(f"Setting: {setting}")
    shown = [measure for measure in MEASURES if any(row[measure] for row in rows)]
    for index, measure in enumerate(shown, 1):
        axes = figure.add_subplot(2, (len(shown) + 1) // 2, index, title=MEASURES[measure][0], xlabel="Evaluations")
        for place, arm in enumerate(CORE):
            runs = groups(select(rows, arm=arm.name), "evaluations").values()
            means, margins = zip(*(interval(seeds, measure) for seeds in runs), strict=True)
            beside = [count * 1.04 ** (place - len(CORE) // 2) for count in EVALUATIONS]
            axes.errorbar(beside, means, margins, marker="o", markersize=3, elinewidth=0.7, label=arm.name)
        axes.set_xscale("log", base=2)
        axes.set_xticks(EVALUATIONS, list(map(str, EVALUATIONS)))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(CORE))
    return figure


def _gains(rows: Sequence[Row]) -> Figure:
    """Every arm's paired difference from its own study's Gaussian."""
    arms = groups([row for row in rows if row["arm"] != GAUSSIAN.name], "setting", "study", "arm")
    figure = Figure(figsize=(11, 1.5 + 0.3 * len(arms)), layout="constrained")
    axes = figure.add_subplot(xlabel="Problems with one free proposal in 8: points over the equally trained Gaussian")
    for place, count in enumerate(PLANNER_EVALUATIONS):
        gains = [
            interval(select(runs, evaluations=count), "any_free_percent", select(rows, setting=setting, study=study))
            for (setting, study, _), runs in arms.items()
        ]
        means, margins = zip(*gains, strict=True)
        heights = [line + 0.3 * place - 0.15 for line in range(len(arms))]
        axes.errorbar(means, heights, xerr=margins, fmt="o", markersize=4, label=f"Evaluations: {count}")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.axvline(TARGET, color="grey", linestyle=":", label="Target")
    axes.set_yticks(range(len(arms)), [f"{setting}, {study}: {arm}" for setting, study, arm in arms])
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=3)
    return figure
