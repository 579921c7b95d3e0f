"""A small training run as a program: resumable_run.py FOLDER PROCESSES. It saves as often as it can."""

import os
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from cnp_planner import flow
from cnp_planner.flow import checkpoints


class Field(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.SiLU(), nn.Dropout(0.1), nn.Linear(8, 2))
        self.idle = nn.Linear(2, 2)

    def forward(self, x, t, condition):
        return self.layers(torch.cat([x, t[:, None], condition], dim=1))


class Moments(nn.Linear):
    def forward(self, condition):
        return super().forward(condition).split([2, 1], dim=1)


def run(folder):
    checkpoints.SAVE_INTERVAL = 0
    torch.manual_seed(0)
    data = flow.Pairs(torch.randn(100, 2), torch.randn(100, 1))
    sampler = flow.Sampler(Field(), flow.NoisePredictor(Moments(1, 3)), flow.FixedStep(1))
    adamw, muon = (flow.Schedule(150, batch_size=15, optimiser=name) for name in ("adamw", "muon"))
    schedules = {"pretraining": muon, "fitting": adamw, "finetuning": adamw}
    rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
    (folder / f"{rank}.pid").write_text(str(os.getpid()))

    def show(progress):
        print(progress.stage, progress.done, flush=True)

    flow.train(sampler.field, sampler.source, data, **schedules, progress=show, checkpoints=folder / "checkpoints")
    save_file(sampler.state_dict(), folder / f"{rank}.safetensors")


if __name__ == "__main__":
    torch.set_num_threads(1)
    flow.spawn(run, int(sys.argv[2]), Path(sys.argv[1]))
