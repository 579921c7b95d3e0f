import pytest
import torch

from cnp_planner import flow

X, C = torch.zeros(4, 2), torch.zeros(4, 1)
DATA, EULER, SHORT = flow.Pairs(X, C), flow.FixedStep(1), flow.Schedule(1)


def sampler(field, source):
    return flow.Sampler(field, source, EULER)


MISTAKES = {
    "steps must be an integer of at least 1": lambda f, p: flow.Schedule(0),
    "batch_size must be an integer": lambda f, p: flow.Schedule(1, batch_size=2.5),
    "learning_rate must be a finite": lambda f, p: flow.Schedule(1, learning_rate=float("nan")),
    "warmup is a share": lambda f, p: flow.Schedule(1000, warmup=100),
    "optimiser must be one of adamw, muon": lambda f, p: flow.Schedule(1, optimiser="sgd"),
    "processes must be an integer": lambda f, p: flow.spawn(print, 0),
    "one of euler, midpoint, rk4": lambda f, p: flow.FixedStep(1, "dopri5"),
    "one of dopri5": lambda f, p: flow.Adaptive("euler"),
    "rtol must be": lambda f, p: flow.Adaptive(rtol=0),
    "variance must be": lambda f, p: flow.GaussianSource(-1),
    "4 samples but 3 conditions": lambda f, p: flow.Pairs(X, C[:3]),
    "same number of rows": lambda f, p: flow.Pairs(X, (C, C[:3])),
    "floating-point tensor": lambda f, p: flow.Pairs(X.long(), C),
    "leading batch axis, or a tuple": lambda f, p: flow.integrate(f, X, None, EULER),
    "data is empty": lambda f, p: flow.pretrain(f, flow.Pairs(X[:0], C[:0]), SHORT),
    "wrap tensors in Pairs": lambda f, p: flow.pretrain(f, (X, C), SHORT),
    "must give the tuple": lambda f, p: flow.reverse(f, torch.utils.data.TensorDataset(X)),
    "expected a Schedule": lambda f, p: flow.pretrain(f, DATA, 100),
    "trainable parameters": lambda f, p: flow.pretrain(f.requires_grad_(False), DATA, SHORT),
    "FixedStep or an Adaptive": lambda f, p: flow.reverse(f, DATA, "euler"),
    "the field gave shape": lambda f, p: flow.integrate(lambda x, t, c: c, X, C, EULER),
    "z has 3 rows": lambda f, p: flow.fit_predictor(p, DATA, X[:3], SHORT),
    "kl_weight must be": lambda f, p: flow.fit_predictor(p, DATA, X, SHORT, kl_weight=-1),
    "must be a NoisePredictor": lambda f, p: flow.fit_predictor(p.network, DATA, X, SHORT),
    "must return the pair": lambda f, p: flow.NoisePredictor(lambda c: X[:2])(X, C),
    "one log-variance for each": lambda f, p: flow.NoisePredictor(lambda c: (X, X))(X, C),
    "mean has shape": lambda f, p: sampler(f, p).sample(C, (3,)),
    "shape must be the tuple": lambda f, p: sampler(f, p).sample(C, 2),
    "need 1 or 4 conditions": lambda f, p: sampler(f, p)(X, C[:2]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_bad_argument_is_named(make_models, message):
    with pytest.raises(ValueError, match=message):
        MISTAKES[message](*make_models())


def test_train_refuses_a_later_stage_before_it_starts_the_first(make_models):
    with pytest.raises(ValueError, match="kl_weight"):
        schedules = {"pretraining": SHORT, "fitting": SHORT, "finetuning": SHORT}
        flow.train(*make_models(), DATA, **schedules, kl_weight=-1, progress=lambda _: pytest.fail("it trained"))


def test_non_finite_data_stops_a_stage(make_models):
    field, data = make_models()[0], flow.Pairs(X / 0, C)
    with pytest.raises(FloatingPointError, match="reverse: rows 0 to 3"):
        flow.reverse(field, data)
    with pytest.raises(FloatingPointError, match="pretrain: the loss is nan"):
        flow.pretrain(field, data, SHORT)
