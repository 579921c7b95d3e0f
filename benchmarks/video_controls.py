"""A video model, and the two controls that share its first stage and its number of steps."""

from pathlib import Path

from cnp_planner import flow, video
from cnp_planner.flow.placement import best_device
from cnp_planner.flow.work import Budget
from cnp_planner.video.examples import Examples
from cnp_planner.video.fitting import RECIPE
from cnp_planner.video.networks import Design
from cnp_planner.video.run import Run
from cnp_planner.video.training import MEGABYTES, fit_and_save, start

VARIANCE_ROWS = 2048


def trained_models(clips: Path, work: Path, size: int, minutes: float) -> dict[str, video.Model]:
    run = start(clips, work / "model", Budget.of(minutes, None), size=size, seed=0, megabytes=MEGABYTES)
    if not (run.model / "model.json").exists():
        fit_and_save(run)
    model = video.load_model(run.model)
    data = Examples(run.snippets("training"), model.device, 0)
    variance = flow.average_variance(model.source, data.first(VARIANCE_ROWS), batch_size=64)
    print(f"The model is in {run.model}. The CNP's mean s2 is {variance:.3f}.")
    print(f"Steps and batches planned: {run.state.plan}. Done: {run.state.done}")
    return {
        "CNP-Flow": model,
        "N(0, I)": control(run, data, "gaussian", 1.0),
        "N(0, s2 I)": control(run, data, "variance", variance),
    }


def control(run: Run, data: Examples, name: str, variance: float) -> video.Model:
    model = video.Model(Design()).to(best_device())
    model.source = flow.GaussianSource(variance)
    stages = {stage: RECIPE.schedule(*size, 0, model.device) for stage, size in run.state.plan.items()}
    flow.pretrain(model.field, data, stages["pretrain"], checkpoints=run.checkpoints)  # Finished, so only loaded.
    flow.finetune(model.field, model.source, data, stages["finetune"], checkpoints=run.checkpoints / name)
    return model
