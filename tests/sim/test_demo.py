import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

DEMO = Path(__file__).parents[2] / "demos/franka_reach.py"


def test_the_demo_reaches_the_can_with_no_display(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, DEMO, "--out", tmp_path / "new"]
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    figures = dict(re.findall(r"(?m)^(\w[\w ]*?)  +(\S+)", output))
    assert figures["Origin"] in ("flow", "search")
    assert figures["Contacts"] == "none"
    assert 1.9 < float(figures["Nearest gap"]) < 10
    assert max(float(figures["Tracking error"]), float(figures["Final error"])) < 1

    with Image.open(tmp_path / "new/franka_reach.gif") as animation:
        first = np.array(animation.convert("RGB"), dtype=int)
        animation.seek(animation.n_frames - 1)
        assert animation.n_frames > 10
        assert (abs(np.array(animation.convert("RGB")) - first) > 30).mean() > 0.03
    with Image.open(tmp_path / "new/franka_reach.png") as plot:
        assert np.array(plot).std() > 10
