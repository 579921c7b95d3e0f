"""From clips to a model folder."""

from pathlib import Path

from cnp_planner import flow, schema
from cnp_planner.flow.placement import best_device
from cnp_planner.flow.work import Budget
from cnp_planner.video.fitting import fit
from cnp_planner.video.footage import gather
from cnp_planner.video.model import Model, PathLike, load_model
from cnp_planner.video.networks import Design
from cnp_planner.video.reading import find_clips
from cnp_planner.video.report import Report, held_out_report
from cnp_planner.video.run import Run

READING = 0.2  # The most of the time that reading may take.
MEGABYTES = 64


def train(
    clips: PathLike,
    out: PathLike,
    *,
    size: int = 64,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    megabytes: int = MEGABYTES,
    processes: int = 1,
) -> Report:
    """Train one model for both tasks into the new folder `out`, and return its held-out report.

    It takes about `minutes` (10 by default), or else exactly `steps`, with which a seed gives the same model again.
    Frames are scaled so that their short side is `size`, and at most `megabytes` of them are kept. Work is kept in a
    folder beside `out` until the end, so the same call carries on after a kill. `processes` train together.
    """
    processes = schema.integer(processes, "processes", 1, 1024)
    run = start(clips, out, Budget.of(minutes, steps), size=size, seed=seed, megabytes=megabytes)

    def train_and_report() -> Report:
        flow.spawn(fit_and_save, processes, run)
        return held_out_report(load_model(run.model), run.snippets("held_out"))

    return run.finish(train_and_report)


def start(clips: PathLike, out: PathLike, budget: Budget, *, size: int, seed: int, megabytes: int) -> Run:
    """A new run with its footage gathered, or the one that was interrupted."""
    size = schema.integer(size, "size", 8, 4096)
    seed = schema.random_seed(seed)
    megabytes = schema.integer(megabytes, "megabytes", 1, 2**16)
    if not (found := find_clips(clips)):
        raise ValueError(f"{clips} holds no videos and no frames")
    run = Run(Path(out).expanduser().resolve(), found, budget, seed, size=size, megabytes=megabytes)
    if not run.state.gathered:
        run.keep(*gather(found, size, megabytes, READING * budget.seconds, seed))
    return run


def fit_and_save(run: Run) -> None:
    model = Model(Design(), run.seed).to(best_device())
    fit(model, run)
    if flow.is_leader():
        settings = {name: run.settings[name] for name in ("size", "minutes", "steps", "seed")}
        given = {name: value for name, value in settings.items() if value is not None}
        model.save(run.model, given | {"done": run.state.done})
