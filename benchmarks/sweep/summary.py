"""The sweep's rows as a CSV file, and as tables of Markdown."""

import csv
import io
from collections.abc import Sequence

from sweep.intervals import Interval, groups, having, interval, select
from sweep.measures import NEAR
from sweep.studies import MAIN, PLANNER_EVALUATIONS, Row

LABELS = ("setting", "study", "arm", "seed", "evaluations")
# The title and the decimals of each measure.
MEASURES = {
    "any_free_percent": ("One free in 8, %", 1),
    "any_near_percent": (f"One free within {100 * NEAR:g} cm, %", 1),
    "free_percent": ("Free, %", 1),
    "goal_mm": ("Goal error, mm", 1),
    "goal_degrees": ("Goal error, degrees", 1),
    "motion_s": ("Motion, s", 3),
    "diversity_rad": ("Diversity, rad", 3),
    "sampling_ms": ("Sampling, ms", 2),
}
TRAINING = {
    "examples": ("Examples", 0),
    "parameters": ("Parameters", 0),
    "training_s": ("Training, s", 1),
    "source_mean_rms": ("mu, rms", 2),
    "source_variance": ("s2", 2),
}
PLANNING = {
    "plan_mean_ms": ("Mean, ms", 2),
    "plan_median_ms": ("Median, ms", 2),
    "plan_search_percent": ("Searched, %", 1),
    "plan_solved_percent": ("Solved, %", 1),
    "plan_motion_s": ("Motion, s", 3),
}
PREFACE = """# CNP-Flow against Gaussian sources

Figures are means over the seeds, with Student's 95% intervals, not corrected for the number of comparisons. A seed
decides the initial weights, the batches, the noise and the held-out problems; all seeds share the training data.
Differences are paired by seed, and a study's Gaussian has the same data, field and total of steps as its other arms.

Proposals are judged before any refinement, on problems that no straight move solves. Goal error is the median. It is
zero by construction in the unseen setting, where IK gives the goal configuration. In the paper's setting a path is
free if it is free to wherever it ends, which flatters a model that stops short: read it beside the goal error and the
share that also ends near the goal. Motion is over each arm's own free proposals. Diversity is the root mean square
difference of two proposals for one goal. Sampling is of one problem's 8 proposals in eager torch, with the CNP and
without the features. Times are one thread's CPU time."""


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*LABELS, *MEASURES, *TRAINING, *PLANNING], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def markdown(rows: Sequence[Row]) -> str:
    parts = [PREFACE]
    for (setting,), part in groups(having(rows, "free_percent"), "setting").items():
        parts += [f"## Setting: {setting}", "### Problems with one free proposal in 8, %", _by_evaluations(part)]
        parts += ["### Points over the same study's Gaussian", _by_evaluations(part, part)]
        if others := [row for row in part if row["study"] != MAIN.name]:
            mains = select(part, study=MAIN.name)
            parts += ["### Points over the main study's Gaussian", _by_evaluations(others, mains)]
        for count in PLANNER_EVALUATIONS:
            parts += [f"### Proposals at evaluations = {count}", _by_measure(select(part, evaluations=count), MEASURES)]
        parts += ["### Training", _by_measure(select(part, evaluations=1), TRAINING)]
    if planned := having(rows, "plan_mean_ms"):
        parts += ["## The planner, from end to end", "Times and motions are over the problems that each solves."]
        parts += [_by_measure(planned, PLANNING, ("arm", "evaluations"))]
        modelled = [row for row in planned if row["evaluations"]]
        parts += ["### Less the Gaussian's", _by_measure(modelled, PLANNING, ("arm", "evaluations"), planned)]
    return "\n\n".join(parts) + "\n"


def _by_evaluations(rows: Sequence[Row], controls: Sequence[Row] = ()) -> str:
    """Each arm is set against its own study's Gaussian where `controls` has that, or else against the one there."""
    lines = []
    for (study, arm), runs in groups(rows, "study", "arm").items():
        against = select(controls, study=study) or controls
        figures = [interval(seeds, "any_free_percent", against) for seeds in groups(runs, "evaluations").values()]
        lines.append([study, arm, *(_figure(figure, 1, bool(controls)) for figure in figures)])
    return _table(["Study", "Arm", *(f"{count} eval." for (count,) in groups(rows, "evaluations"))], lines)


def _by_measure(
    rows: Sequence[Row],
    measures: dict[str, tuple[str, int]],
    keys: tuple[str, ...] = ("study", "arm"),
    controls: Sequence[Row] = (),
) -> str:
    lines = []
    for labels, seeds in groups(rows, *keys).items():
        figures = [_figure(interval(seeds, key, controls), form[1], bool(controls)) for key, form in measures.items()]
        lines.append([*map(str, labels), *figures])
    return _table([*map(str.capitalize, keys), *(title for title, _ in measures.values())], lines)


def _figure(figure: Interval, decimals: int, signed: bool) -> str:
    mean = f"{figure.mean:{'+' if signed else ''}.{decimals}f}"
    return f"{mean} ± {figure.margin:.{decimals}f}" if figure.margin > 1e-9 else mean


def _table(titles: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [titles, ["---"] * len(titles), *lines])
