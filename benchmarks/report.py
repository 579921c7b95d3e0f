"""The planner benchmark's tables and plot."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from attempts import Result
from matplotlib.figure import Figure

EXAMPLES = 3  # Of each planner's failures.


def summary(results: list[Result]) -> dict[str, float]:
    """Times are over all problems, and the motion's figures over those with a plan."""
    verdicts = [result.verdict for result in results if result.verdict]
    gaps = [min(verdict.least_gap, verdict.least_self_gap) for verdict in verdicts]
    milliseconds = _plan_ms(results)
    return {
        "problems": len(results),
        "passed": sum(not verdict.faults for verdict in verdicts),
        "unsafe": sum(bool(verdict.faults) for verdict in verdicts),
        "touching": sum(gap <= 0 for gap in gaps),
        "in margins": sum(not (verdict.faults or verdict.lapses) for verdict in verdicts),
        **{f"p{rank} ms": float(np.percentile(milliseconds, rank)) for rank in (50, 95, 99)},
        "whole p50 ms": 1000 * float(np.median([result.attempt.whole_seconds for result in results])),
        "motion s": float(np.mean([verdict.motion_time for verdict in verdicts] or np.nan)),
        "path rad": float(np.mean([verdict.path_length for verdict in verdicts] or np.nan)),
        "min gap mm": 1000 * min(gaps, default=np.nan),
    }


def print_results(name: str, results: list[Result]) -> None:
    families = defaultdict(list)
    for result in results:
        families[result.problem.family].append(result)
    rows = [*sorted(families.items()), ("all", results)]
    _print_table(name, [(family, summary(members)) for family, members in rows])
    print("Outcomes:", _counted([result.attempt.outcome for result in results]))
    checked = [(result.problem.id, result.verdict) for result in results if result.verdict]
    for title, notes in (
        ("No plan", [(result.problem.id, result.attempt.outcome) for result in results if not result.verdict]),
        ("Unsafe", [(problem, fault) for problem, verdict in checked for fault in verdict.faults]),
        ("Outside the margins", [(problem, lapse) for problem, verdict in checked for lapse in verdict.lapses]),
    ):
        if notes:
            print(f"{title}:", _counted([note.partition(":")[0] for _, note in notes]))
            print(*(f"  {problem}: {note}" for problem, note in notes[:EXAMPLES]), sep="\n")


def print_steps(seconds: dict[str, list[float]]) -> None:
    total, rows = np.sum(list(seconds.values())), []
    for step, times in seconds.items():
        ran = 1e6 * np.array([time for time in times if time])
        figures = {"plans": len(ran), "p50 us": np.median(ran), "p95 us": np.percentile(ran, 95)}
        rows.append((step, figures | {"% of all time": 100 * sum(times) / total}))
    _print_table("Step", rows)


def print_comparison(runs: dict[str, list[Result]]) -> None:
    (first, ours), (second, theirs) = rows = [(name, summary(results)) for name, results in runs.items()]
    _print_table("Side by side", rows)
    ratios = (f"{theirs[key] / ours[key]:.3g} at {key.split()[0]}" for key in ("p50 ms", "p95 ms"))
    print(f"Planning time of {second} over that of {first}:", ", ".join(ratios))


def draw(runs: dict[str, list[Result]], seconds: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(13, 4), layout="constrained")
    planning, motion, steps = figure.subplots(1, 3)
    for name, results in runs.items():
        planning.ecdf(_plan_ms(results), label=name)
        if durations := [result.verdict.motion_time for result in results if result.verdict]:
            motion.ecdf(durations, label=name)
    planning.set(xscale="log", xlabel="Planning time (ms)", ylabel="Share of problems")
    planning.legend(loc="lower right")
    motion.set(xlabel="Motion time (s)", ylabel="Share of plans")
    steps.barh(list(seconds), [1000 * np.mean(times) for times in seconds.values()])
    steps.set(xlabel="Mean time in a plan of cnp_planner (ms)")
    steps.invert_yaxis()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)


def _plan_ms(results: list[Result]) -> list[float]:
    return [1000 * result.attempt.plan_seconds for result in results]


def _counted(words: list[str]) -> str:
    return ", ".join(f"{word} {count}" for word, count in Counter(words).most_common())


def _print_table(title: str, rows: list[tuple[str, dict[str, float]]]) -> None:
    lines = [[title, *rows[0][1]], *([name, *map(_cell, figures.values())] for name, figures in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for name, *cells in lines:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def _cell(value: float) -> str:
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3f}"
