import json
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from cnp_planner import cli, video
from cnp_planner.flow import stages, trainer
from cnp_planner.video import fitting
from cnp_planner.video.examples import Examples
from cnp_planner.video.footage import LENGTH, Reservoir, Snippets, gather
from cnp_planner.video.networks import SCALE, baseline
from cnp_planner.video.reading import find_clips


@pytest.fixture(scope="module")
def clips(tmp_path_factory, pan):
    folder = tmp_path_factory.mktemp("clips")
    for seed, name in enumerate(["a.mkv", "b.mp4", "c.gif", "frames", "more/d.avi"]):
        video.write_clip(folder / name, pan(20, seed=seed))
    (folder / "notes.txt").write_text("not a clip")
    return folder


def test_an_interrupted_training_carries_on(clips, tmp_path, monkeypatch):
    out, finetune = tmp_path / "model", stages.finetune

    def interrupt(*args, **settings):
        raise KeyboardInterrupt

    monkeypatch.setattr(stages, "finetune", interrupt)
    with pytest.raises(KeyboardInterrupt):
        video.train(clips, out, size=32, minutes=0.02)
    assert not out.exists()
    with pytest.raises(ValueError, match="other size"):
        video.train(clips, out, size=48, minutes=0.02)

    saved, unchanged = sorted((tmp_path / "model.training/checkpoints").iterdir()), []
    stamps = [path.stat().st_mtime_ns for path in saved]

    def watch(*args, **settings):
        unchanged.append(stamps == [path.stat().st_mtime_ns for path in saved])
        return finetune(*args, **settings)

    monkeypatch.setattr(stages, "finetune", watch)
    report = video.train(clips, out, size=32, minutes=0.02)
    assert len(saved) == 2 and unchanged == [True] and list(tmp_path.iterdir()) == [out]
    assert report == json.loads((out / "report.json").read_text())
    assert all(report[task]["psnr"] > report[task]["baseline_psnr"] for task in ("next_frame", "between"))
    assert video.load_model(out).field.exit.weight.any()
    with pytest.raises(ValueError, match="exists already"):
        video.train(clips, out)


def test_a_training_that_falls_behind_stops_on_time(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "USABLE_TIME", 1e4)
    monkeypatch.setattr(trainer, "RESERVE", 0)
    monkeypatch.setitem(fitting.BATCH, "cpu", 1)
    video.train(clips, tmp_path / "model", size=32, minutes=0.04)
    assert json.loads((tmp_path / "model/model.json").read_text())["training"]["done"]["finetune"] < 10_000


def test_a_seed_and_a_number_of_steps_give_the_same_model_even_after_an_interruption(clips, tmp_path, monkeypatch):
    monkeypatch.setitem(fitting.BATCH, "cpu", 2)
    video.train(clips, tmp_path / "first", size=32, steps=10, seed=3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stages, "finetune", Mock(side_effect=KeyboardInterrupt))
        video.train(clips, tmp_path / "again", size=32, steps=10, seed=3)
    for name, seed in (("again", "3"), ("other", "4")):
        cli.main(["video", "train", str(clips), f"--out={tmp_path / name}", "--size=32", "--steps=10", "--seed", seed])
    first, again, other = (
        (tmp_path / name / "weights.safetensors").read_bytes() for name in ("first", "again", "other")
    )
    assert first != other
    assert first == again or torch.cuda.is_available()  # A GPU sums in any order.
    done = json.loads((tmp_path / "first/model.json").read_text())["training"]["done"]
    assert done["pretrain"] + done["fit_predictor"] + done["finetune"] == 10


def test_two_processes_train_together(clips, tmp_path):
    report = video.train(
        clips, tmp_path / "model", size=32, minutes=0.01, processes=min(torch.cuda.device_count() or 2, 2)
    )
    assert report["next_frame"]["psnr"] > report["next_frame"]["baseline_psnr"]


def test_bad_footage_is_named_and_leaves_nothing(tmp_path, pan):
    with pytest.raises(ValueError, match="holds no videos"):
        video.train(tmp_path, tmp_path / "model")
    video.write_clip(tmp_path / "short.mkv", pan(2))
    with pytest.raises(ValueError, match=r"short\.mkv has too few frames"):
        video.train(tmp_path, tmp_path / "model")
    assert len(list(tmp_path.iterdir())) == 1


def test_held_out_clips_are_not_trained_on(tmp_path):
    for level in range(12):
        video.write_clip(tmp_path / f"{level}.mkv", np.full((20, 8, 8, 1), level, np.uint8))
    training, held_out = ({*part.frames[:, 0, 0, 0]} for part in gather(find_clips(tmp_path), 48, 1, 1e9, 0))
    assert len(held_out) == 2 and training == set(range(12)) - held_out


def test_memory_does_not_grow_with_the_footage(tmp_path, pan):
    video.write_clip(tmp_path / "a.mkv", pan(160, 48, 48, 1))
    peaks = []
    for copies in (1, 1, 12):
        tracemalloc.start()
        gather([tmp_path / "a.mkv"] * copies, 48, 1, 1e9, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 2**19


def test_the_reservoir_samples_evenly():
    reservoir = Reservoir(400, 1, np.random.default_rng(0))
    for index in range(4000):
        reservoir.offer(np.full((3, 1, 1), index // 1000))
    assert np.bincount(reservoir.kept().frames[:, 0, 0, 0]) == pytest.approx([100] * 4, abs=30)


def test_a_row_is_always_the_same_and_its_frames_are_timed_as_its_offset_says():
    lengths = np.arange(3, LENGTH + 1)
    ramp = np.where(np.arange(LENGTH) < lengths[:, None], 50 + 10 * np.arange(LENGTH), 0).astype(np.uint8)
    data = Examples(Snippets(np.tile(ramp[..., None, None], (48, 48)), lengths), torch.device("cpu"), 0)
    indices = torch.randint(len(data), (300,), generator=torch.Generator().manual_seed(0))
    samples, (pair, offset) = data[indices]
    assert torch.equal(data[indices[7:9]][0], samples[7:9])
    previous, other = pair.split(1, dim=1)
    step = samples / SCALE + baseline(previous, other, offset) - previous
    assert ((other - previous) / step).flatten(1).mean(1).tolist() == pytest.approx(offset.tolist(), rel=0.15)
    assert offset.min() < 0 < offset.max()
