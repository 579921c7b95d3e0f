import copy
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from cnp_planner import flow
from cnp_planner.files import write_whole
from cnp_planner.flow import checkpoints

SHORT = flow.Schedule(3)


def start(folder, processes):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, Path(__file__).with_name("resumable_run.py"), folder, str(processes)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(folder)})


def finish(folder, processes):
    with start(folder, processes) as run:
        reports = run.stdout.read().splitlines()
    assert run.returncode == 0
    return reports, [load_file(folder / f"{rank}.safetensors") for rank in range(processes)]


def kill(folder, processes, at, delay=0.0):
    """The output ends only when every process that shares it has died."""
    with start(folder, processes) as run:
        assert f"{at}\n" in run.stdout
        time.sleep(delay)
        run.kill()
        run.stdout.read()
    assert run.returncode == -signal.SIGKILL
    assert not (folder / "0.safetensors").exists()


@pytest.mark.parametrize("processes", [1, 2])
def test_a_killed_run_ends_with_the_same_weights(tmp_path, processes):
    reports, whole = finish(tmp_path / "whole", processes)
    assert len(set(reports)) == len(reports)
    kill(tmp_path / "killed", processes, at="pretrain 50", delay=0.02)
    reports, resumed = finish(tmp_path / "killed", processes)
    assert "pretrain 50" not in reports
    assert_close(resumed, [whole[0]] * processes, atol=0, rtol=0)


def test_the_number_of_processes_may_change(tmp_path):
    kill(tmp_path, 2, at="finetune 50")
    reports, _ = finish(tmp_path, 1)
    assert reports in (["finetune 100", "finetune 150"], ["finetune 150"])


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_stopping_at_every_report_changes_nothing(make_models, line_data, tmp_path, monkeypatch, optimiser):
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL", 0)
    initial, seen = make_models(width=8), []
    initial[0].layers.insert(2, torch.nn.Dropout(0.2))
    schedules = dict.fromkeys(("pretraining", "fitting", "finetuning"), flow.Schedule(60, optimiser=optimiser))

    def run(**options):
        models = copy.deepcopy(initial)
        flow.train(*models, line_data, **schedules, **options)
        return [model.state_dict() for model in models]

    def stop(progress):
        seen.append(progress.stage)
        if progress.stage != "reverse":
            raise KeyboardInterrupt

    for _ in range(6):
        with pytest.raises(KeyboardInterrupt):
            run(progress=stop, checkpoints=tmp_path)
    seen.clear()
    assert_close(run(progress=stop, checkpoints=tmp_path), run(), atol=0, rtol=0)
    assert seen == []


def test_a_finished_stage_gives_its_loss_again(make_models, line_data, tmp_path):
    first, second = (flow.pretrain(make_models()[0], line_data, SHORT, checkpoints=str(tmp_path)) for _ in range(2))
    assert first == second


def test_a_kill_while_writing_leaves_the_old_file(tmp_path):
    write_whole(path := tmp_path / "new" / "file", b"old")
    code = (
        "import os, sys; from cnp_planner.files import write_whole;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); write_whole(sys.argv[1], b'new')"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"


def raise_the_version(path):
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    save_file({"x": torch.zeros(1)}, path, metadata | {"format": "99"})


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("damaged", lambda path: path.write_bytes(b"")),
        ("damaged", lambda path: path.write_bytes(path.read_bytes()[:-100])),
        ("checksum", lambda path: path.write_bytes(path.read_bytes()[:-4] + b"oops")),
        ("format version 99", raise_the_version),
    ],
)
def test_a_bad_file_is_named(make_models, line_data, tmp_path, message, spoil):
    flow.pretrain(make_models()[0], line_data, SHORT, checkpoints=tmp_path)
    spoil(tmp_path / "pretrain.safetensors")
    with pytest.raises(ValueError, match=rf"pretrain\.safetensors .*{message}"):
        flow.pretrain(make_models()[0], line_data, SHORT, checkpoints=tmp_path)


def test_another_runs_checkpoint_is_refused(make_models, line_data, tmp_path):
    flow.pretrain(make_models()[0], line_data, SHORT, checkpoints=tmp_path)
    with pytest.raises(ValueError, match=r"pretrain\.safetensors has another schedule: steps is 3 there and 4 here"):
        flow.pretrain(make_models()[0], line_data, flow.Schedule(4), checkpoints=tmp_path)
    with pytest.raises(ValueError, match=r"pretrain\.safetensors has another model shape"):
        flow.pretrain(make_models(width=8)[0], line_data, SHORT, checkpoints=tmp_path)
    with pytest.raises(ValueError, match="path of a folder"):
        flow.pretrain(make_models()[0], line_data, SHORT, checkpoints=tmp_path / "pretrain.safetensors")


def test_a_checkpoint_of_the_first_release_carries_on_as_it_did_then(tmp_path):
    """It was stopped half way. Never write that file again."""

    class Field(torch.nn.Linear):
        def forward(self, x, t, condition):
            return super().forward(torch.cat([x, t[:, None], condition], dim=1))

    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    condition = torch.linspace(-1, 1, 64)[:, None]
    data = flow.Pairs(condition * torch.tensor([2.0, -1.0]), condition)
    field = Field(4, 2)
    seen = []
    schedule = flow.Schedule(100, batch_size=16, learning_rate=0.01)
    loss = flow.pretrain(field, data, schedule, progress=seen.append, checkpoints=tmp_path)
    assert [progress.done for progress in seen] == [100]
    assert loss == pytest.approx(1.599127, abs=1e-4)
    weights = [[0.18014, -0.116176, -0.292914, 0.101392], [-0.431964, -0.277062, 0.005364, -0.041388]]
    assert_close(field.weight, torch.tensor(weights), atol=1e-4, rtol=0)
