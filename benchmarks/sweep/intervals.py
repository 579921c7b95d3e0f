"""Means over seeds, with 95% confidence intervals."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from sweep.studies import GAUSSIAN, Row


class Interval(NamedTuple):
    mean: float
    margin: float


def select(rows: Sequence[Row], **labels: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in labels.items())]


def groups(rows: Sequence[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    """The rows by their values under the keys, in order of first appearance."""
    found: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        found.setdefault(tuple(row[key] for key in keys), []).append(row)
    return found


def having(rows: Sequence[Row], measure: str) -> list[Row]:
    return [row for row in rows if measure in row]


def interval(rows: Sequence[Row], measure: str, controls: Sequence[Row] = ()) -> Interval:
    """Student's interval over a row for each seed. With `controls`, of the difference from the same seed's Gaussian."""
    values = np.array([row[measure] for row in rows], float)
    if controls:
        gaussians = groups(select(controls, arm=GAUSSIAN.name), "seed", "evaluations")
        values -= [gaussians[row["seed"], row["evaluations"]][0][measure] for row in rows]
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else math.nan
    return Interval(float(values.mean()), float(margin))
