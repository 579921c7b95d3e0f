import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

DEMOS = Path(__file__).parents[2] / "demos"


def run(name, out):
    """The first word of each printed figure, in a list by its label."""
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, DEMOS / f"{name}.py", "--out", out]
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    figures = {}
    for label, word in re.findall(r"(?m)^(\w[\w ]*?)  +([^\s,]+)", output):
        figures.setdefault(label, []).append(word)
    assert set(figures["Contacts"]) == {"none"}
    assert max(map(float, figures["Tracking error"] + figures["Final error"])) < 1

    with Image.open(out / f"{name}.gif") as animation:
        first = np.array(animation.convert("RGB"), dtype=int)
        animation.seek(animation.n_frames // 2)
        assert animation.n_frames > 10
        assert (abs(np.array(animation.convert("RGB")) - first) > 30).mean() > 0.02
    return figures


def test_the_reach_gets_to_the_can(tmp_path):
    figures = run("franka_reach", tmp_path / "new")
    assert figures["Origin"][0] in ("flow", "search")
    assert 1.9 < float(figures["Nearest gap"][0]) < 10
    with Image.open(tmp_path / "new/franka_reach.png") as plot:
        assert np.array(plot).std() > 10


def test_the_part_is_picked_in_a_cloud_and_carried_upright(tmp_path):
    figures = run("pick_and_place", tmp_path)
    assert figures["Motion"] == ["pick", "carry", "withdraw"]
    assert int(figures["Cloud"][0]) > 1000
    assert float(figures["Greatest tilt"][0]) <= 5


def test_the_moving_ball_forces_a_new_plan_on_the_way(tmp_path):
    figures = run("replan", tmp_path)
    assert 0 < float(figures["Replanned"][0]) < float(figures["Duration"][0])
