"""The three stages of CNP-Flow on snippets."""

from torch import Tensor

from cnp_planner import flow
from cnp_planner.flow.distributed import process_count
from cnp_planner.flow.trainer import Recipe, Trainer
from cnp_planner.video.examples import Examples, Guided
from cnp_planner.video.model import Model
from cnp_planner.video.run import Run

RECIPE = Recipe(shares=(0.3, 0.15, 0.55), learning_rate=5e-3, weight_decay=0.05)
BATCH = {"cpu": 24, "cuda": 128}  # For each process.
REVERSED_SHARE = 0.06  # Rows, as a share of those of stage 1.
MAX_REVERSED = 8192  # They all stay in memory.


def fit(model: Model, run: Run) -> None:
    """Train the model in place."""
    data = Examples(run.snippets("training"), model.device, run.seed)

    def reverse_some(pretraining: flow.Schedule, progress: flow.ProgressCallback) -> tuple[Examples, Tensor]:
        batch_size = pretraining.batch_size
        batches = int(REVERSED_SHARE * pretraining.steps + 1)
        some = data.first(min(batches * batch_size, MAX_REVERSED))
        guided = Guided(some, model.field, pretraining.bf16)
        z = flow.reverse(model.field.velocity, guided, batch_size=batch_size, bf16=pretraining.bf16, progress=progress)
        return some, z

    batch_size = BATCH[model.device.type] * process_count()
    Trainer(model.field, data, run, RECIPE, batch_size).train(model.source, reverse_some)
