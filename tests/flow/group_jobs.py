"""Functions for spawned processes, which cannot import a test module."""

import atexit
import os
import time

import torch
from torch import distributed

from cnp_planner import flow


class Recorder(torch.nn.Linear):
    """A field that keeps its inputs."""

    def __init__(self):
        super().__init__(2, 2)
        self.calls = []

    def forward(self, x, t, condition):
        self.calls.append((t, condition))
        return super().forward(x)


def observe(field, predictor, data, z):
    """What each process sees and ends with."""
    seen = {"leader": flow.is_leader(), "threads": torch.get_num_threads()}
    seen["z"] = flow.reverse(field, data, flow.FixedStep(1), batch_size=400)
    seen["reversed"] = sum(len(t) for t, _ in field.calls)
    flow.pretrain(field, data, flow.Schedule(1, batch_size=7))
    seen["times"], seen["conditions"] = field.calls[-1]
    seen["loss"] = flow.fit_predictor(predictor, data, z, flow.Schedule(20, batch_size=7))
    seen["weights"] = predictor.state_dict()
    if not distributed.is_initialized():
        return [seen]
    everyone = [None] * distributed.get_world_size()
    distributed.all_gather_object(everyone, seen)
    return everyone


class Moments(torch.nn.Linear):
    def forward(self, condition):
        return super().forward(condition).split([2, 1], dim=1)


def fail_in_a_follower(abruptly):
    if flow.is_leader():
        time.sleep(600)
    if abruptly:
        os._exit(3)
    raise ValueError("a follower's mistake")


def crash_after_returning():
    """A follower, while the leader is still at work."""
    if flow.is_leader():
        time.sleep(1)
    else:
        atexit.register(os._exit, 3)
    return "the result"
