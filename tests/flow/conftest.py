import pytest
import torch
from torch import nn

from cnp_planner import flow


class MlpField(nn.Module):
    def __init__(self, size, conditions, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(size + 1 + conditions, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, size),
        )

    def forward(self, x, t, condition):
        return self.layers(torch.cat([x, t[:, None], condition], dim=1))


class LinearMoments(nn.Module):
    def __init__(self, size, conditions):
        super().__init__()
        self.mean = nn.Linear(conditions, size)
        self.log_variance = nn.Linear(conditions, 1)

    def forward(self, condition):
        return self.mean(condition), self.log_variance(condition)


@pytest.fixture(autouse=True)
def seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield
    torch.set_num_threads(threads)


@pytest.fixture
def make_models():
    def make(size=2, conditions=1, width=32):
        return MlpField(size, conditions, width), flow.NoisePredictor(LinearMoments(size, conditions))

    return make


@pytest.fixture
def line_data():
    """Targets scattered closely around (2c, -c)."""
    condition = 2 * torch.rand(1000, 1) - 1
    return flow.Pairs(condition * torch.tensor([2.0, -1.0]) + 0.1 * torch.randn(1000, 2), condition)


@pytest.fixture
def train_all():
    def train(field, predictor, data, steps=5, progress=None, **options):
        schedule = flow.Schedule(steps, **{"batch_size": 128, "learning_rate": 1e-2, **options})
        flow.train(
            field, predictor, data, pretraining=schedule, fitting=schedule, finetuning=schedule, progress=progress
        )
        return flow.Sampler(field, predictor, flow.FixedStep(8, "midpoint"))

    return train
