import importlib
import multiprocessing
import os
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from cnp_planner import flow


@pytest.fixture
def jobs(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return importlib.import_module("group_jobs")


def test_one_process_is_a_plain_call():
    assert flow.spawn(lambda number: (number, os.getpid(), flow.is_leader()), 1, 5) == (5, os.getpid(), True)


def test_two_processes_share_the_work_of_one(jobs, line_data):
    arguments = jobs.Recorder(), flow.NoisePredictor(jobs.Moments(1, 3)), line_data, torch.randn(1000, 2)
    leader, follower = flow.spawn(jobs.observe, 2, *arguments)
    (alone,) = jobs.observe(*arguments)
    assert [(seen["leader"], seen["threads"]) for seen in (leader, follower)] == [(True, 1), (False, 1)]
    assert (leader["reversed"], follower["reversed"]) == (600, 400)
    assert_close([leader["z"], follower["z"]], [alone["z"]] * 2, atol=0, rtol=0)
    assert_close([leader["conditions"], follower["conditions"]], [alone["conditions"][::2], alone["conditions"][1::2]])
    assert not torch.isin(leader["times"], follower["times"]).any()
    assert_close(leader["weights"], follower["weights"], atol=0, rtol=0)
    assert_close(leader["weights"], alone["weights"])
    assert leader["loss"] == follower["loss"] == pytest.approx(alone["loss"])


@pytest.mark.parametrize(
    ("abruptly", "kind", "message"), [(False, ValueError, "follower's mistake"), (True, RuntimeError, "process 1 of 2")]
)
def test_a_failure_stops_every_process(jobs, abruptly, kind, message):
    before = set(multiprocessing.active_children())
    with pytest.raises(kind, match=message):
        flow.spawn(jobs.fail_in_a_follower, 2, abruptly)
    assert set(multiprocessing.active_children()) <= before


def test_a_crash_as_a_process_shuts_down_loses_nothing(jobs):
    assert flow.spawn(jobs.crash_after_returning, 2) == "the result"
