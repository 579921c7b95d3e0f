import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from cnp_planner import video
from cnp_planner.video.model import SHIPPED
from cnp_planner.video.networks import Design


def test_a_model_is_saved_and_loaded(tmp_path):
    model = video.Model(Design(8, 1, 8, 1), seed=3)
    model.save(tmp_path, {})
    description = tmp_path / "model.json"
    description.write_text(description.read_text(), encoding="utf-8-sig", newline="\r\n")
    loaded = video.load_model(tmp_path, device="cpu")
    assert loaded.design == model.design and all(map(torch.equal, loaded.parameters(), model.parameters()))


def test_the_shipped_model_makes_the_frames_that_the_first_release_made():
    """Never write that file again. Processors round differently, so a pixel may be one level off."""
    frozen = np.load(Path(__file__).with_name("format_1") / "frames.npz")
    clip = frozen["clip"]
    model = video.load_model(device="cpu")
    made = {
        "predicted": video.predict(clip, 2, model=model),
        "between": video.interpolate(clip[0], clip[3], 2, model=model),
    }
    for task, frames in made.items():
        np.testing.assert_allclose(frames.astype(int), frozen[task], atol=1, rtol=0)


def test_a_planning_model_is_refused_as_such():
    with pytest.raises(ValueError, match="not a video model"):
        video.load_model(SHIPPED.parents[1] / "robots/panda/model")


def test_the_shipped_model_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10e6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "model.json: its format 2 is newer"),
        ({"kind": "planner"}, "not a video model"),
        ({"sha256": "0"}, "weights.safetensors: it is damaged"),
        ({"design": vars(Design(fine_depth=1))}, "do not fit the design"),
        ({"design": vars(Design(fine_width=10**9))}, "<= 512 .*design.fine_width"),
        ({"design": {"fine_width": 32}}, "missing required field `coarse_width`"),
        ({"colour": True}, "unknown field `colour`"),
        ({"format": "1"}, "model.json: .*format"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, change, message):
    description = shutil.copytree(SHIPPED, tmp_path / "model") / "model.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        video.load_model(description.parent)
