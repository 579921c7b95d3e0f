import copy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from cnp_planner import flow


def test_a_two_mode_target_keeps_both_modes(make_models, train_all):
    condition = 2 * torch.rand(2000, 1) - 1
    side = torch.where(torch.rand(2000, 1) < 0.3, 2.0, -2.0)
    data = flow.Pairs(torch.cat([side, condition], dim=1) + 0.1 * torch.randn(2000, 2), condition)
    samples = train_all(*make_models(width=48), data, steps=500).sample(torch.full((2000, 1), 0.5), (2,))
    assert ((samples[:, 0] - 2).abs() < 0.5).float().mean() == pytest.approx(0.3, abs=0.07)
    assert ((samples[:, 0] + 2).abs() < 0.5).float().mean() == pytest.approx(0.7, abs=0.07)
    assert samples[:, 1].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("optimiser", "rate"), [("adamw", 1e-2), ("muon", 4e-2)])
def test_pretraining_reaches_the_least_loss_between_two_gaussians(make_models, optimiser, rate):
    """From N(0, I) to N(m, I), the variance of x1 - x0 given x_t averages pi / 2 over t."""
    data = flow.Pairs(1 + torch.randn(5000, 2), torch.zeros(5000, 1))
    loss = flow.pretrain(make_models()[0], data, flow.Schedule(400, learning_rate=rate, optimiser=optimiser))
    assert loss == pytest.approx(torch.pi / 2, rel=0.05)


class FrameField(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(5, 16, 1), nn.SiLU(), nn.Conv2d(16, 2, 1))

    def forward(self, x, t, condition):
        frame, gap = condition
        assert gap.dtype == torch.int64
        return self.layers(torch.cat([x, frame, t[:, None, None, None].expand_as(x[:, :1])], dim=1))


class FrameMoments(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean, self.log_variance = nn.Conv2d(2, 2, 1), nn.Embedding(3, 1)

    def forward(self, condition):
        frame, gap = condition
        return self.mean(frame), self.log_variance(gap)


class NegatedFrames:
    """Rows made on demand, under a tuple of a float16 image and an integer."""

    def __init__(self):
        self.frames = torch.randn(64, 2, 4, 5).half()

    def __len__(self):
        return len(self.frames)

    def __getitem__(self, indices):
        return -self.frames[indices], (self.frames[indices], indices % 3)


@pytest.mark.parametrize("bf16", [False, True])
def test_images_from_lazy_data_under_a_tuple_condition(train_all, bf16):
    data, field, precisions = NegatedFrames(), FrameField(), set()
    field.register_forward_hook(lambda module, inputs, output: precisions.add(output.dtype))
    sampler = train_all(field, flow.NoisePredictor(FrameMoments()), data, steps=150, batch_size=16, bf16=bf16)
    targets, condition = data[torch.arange(8)]
    samples = sampler.sample(condition, (2, 4, 5), bf16=bf16)
    assert (samples.shape, samples.dtype) == ((8, 2, 4, 5), torch.float32)
    assert (samples - targets).square().mean() < 0.1
    assert precisions == {torch.bfloat16 if bf16 else torch.float32}


def test_only_the_seed_decides_and_global_random_state_is_untouched(make_models, line_data, train_all):
    models = make_models()

    def run(train_seed, sample_seed):
        torch.rand(1)
        state = torch.get_rng_state()
        sampler = train_all(*copy.deepcopy(models), line_data, seed=train_seed)
        samples = sampler.sample(line_data.condition, (2,), seed=sample_seed)
        assert torch.equal(torch.get_rng_state(), state)
        return samples

    assert torch.equal(run(0, 0), run(0, 0))
    assert not torch.equal(run(0, 0), run(1, 0))
    assert not torch.equal(run(0, 0), run(0, 1))


def test_finetuning_freezes_the_source_and_restores_modes(make_models, line_data):
    field, predictor = make_models()
    before, modes = copy.deepcopy(predictor.state_dict()), set()
    field.eval().register_forward_hook(lambda *_: modes.add((field.training, predictor.training)))
    flow.finetune(field, predictor, line_data, flow.Schedule(3))
    assert modes == {(True, False)}
    assert not field.training and predictor.training
    assert_close(predictor.state_dict(), before, atol=0, rtol=0)
    assert all(parameter.grad is None for parameter in predictor.parameters())


def test_progress_covers_every_stage_to_its_end(make_models, line_data, train_all):
    reports = []
    train_all(*make_models(), line_data, steps=60, batch_size=600, progress=reports.append)
    assert [(report.stage, report.done, report.total) for report in reports] == [
        *[("pretrain", done, 60) for done in (50, 60)],
        *[("reverse", done, 1000) for done in (600, 1000)],
        *[(stage, done, 60) for stage in ("fit_predictor", "finetune") for done in (50, 60)],
    ]
    assert all((report.loss is None) == (report.stage == "reverse") for report in reports)


def test_the_learning_rate_warms_up_and_decays():
    rate = flow.Schedule(100, learning_rate=2.0, warmup=0.2).rate
    assert [rate(step) for step in (0, 19, 20, 60, 99)] == pytest.approx([0.1, 2, 2, 1, 0], abs=1e-3)


def test_muon_takes_the_matrices_and_only_they_decay(make_models):
    parameters = list(make_models()[0].parameters())
    optimisers = flow.Schedule(1, optimiser="muon", weight_decay=0.1).optimisers(parameters)
    assert [type(optimiser) for optimiser in optimisers] == [torch.optim.Muon, torch.optim.AdamW]
    groups = [optimiser.param_groups[0] for optimiser in optimisers]
    assert [([p.ndim for p in g["params"]], g["weight_decay"]) for g in groups] == [([2] * 3, 0.1), ([1] * 3, 0)]


def test_numpy_data_is_shared_and_cast_to_the_model(make_models, line_data, train_all):
    targets, condition = line_data.targets.double().numpy(), line_data.condition.half().numpy()
    data = flow.Pairs(targets, condition)
    assert data.condition.data_ptr() == condition.ctypes.data
    assert train_all(*make_models(), data).sample(data.condition, (2,)).dtype == torch.float32


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("storage", ["cpu", "cuda"])
def test_all_stages_on_cuda(make_models, line_data, train_all, storage, bf16):
    field, predictor = (model.cuda() for model in make_models())
    data = flow.Pairs(line_data.targets.to(storage), line_data.condition.to(storage))
    state = torch.cuda.get_rng_state()
    samples = train_all(field, predictor, data, steps=200, bf16=bf16).sample(data.condition, (2,), bf16=bf16)
    assert samples.is_cuda
    assert (samples.cpu() - line_data.targets).square().mean() < 0.1
    assert flow.reverse(field, data, flow.Adaptive()).device.type == storage
    assert torch.equal(torch.cuda.get_rng_state(), state)
