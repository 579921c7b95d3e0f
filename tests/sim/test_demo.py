import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import checker
import composed
import numpy as np
import pinocchio as pin
from demands import Demands
from generated import obstacles_of
from PIL import Image
from specs import PANDA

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


def test_the_two_pandas_pass_each_other(tmp_path):
    figures = run("two_pandas", tmp_path)
    assert figures["Straight move"] == ["collides"]
    assert float(figures["Between arms"][0]) >= 2
    with Image.open(tmp_path / "two_pandas.png") as picture:
        assert np.array(picture.convert("RGB")).std() > 10


def test_the_swap_keeps_every_margin_on_franka_s_own_description(monkeypatch):
    monkeypatch.syspath_prepend(DEMOS)
    demo = runpy.run_path(DEMOS / "two_pandas.py")
    trajectory = demo["swap"]()
    mounts = {side: pin.SE3(mount.matrix) for side, mount in demo["MOUNTS"].items()}
    spec = composed.combined({side: composed.mounted(PANDA, mount) for side, mount in mounts.items()})
    q = trajectory.sample().q
    demands = Demands(spec=spec, least_gap=trajectory.least_gap, least_self_gap=trajectory.least_self_gap)
    assert checker.check_motion(q, obstacles_of(demo["TABLE"]), trajectory.fingers, demands=demands)[:2] == ([], [])
    starts = [spec.arm.pose(tool, spec.path(q)[0]).translation for tool in spec.tools]
    assert list(checker.missed_ends(q, q[0], dict(zip(spec.tools, starts[::-1], strict=True)), demands)) == []
