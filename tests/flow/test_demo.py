import runpy
from pathlib import Path

import numpy as np
from PIL import Image


def test_the_demo_draws_its_picture(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["flow_2d.py", "--out", str(tmp_path / "new")])
    runpy.run_path(str(Path(__file__).parents[2] / "demos/flow_2d.py"), run_name="__main__")
    with Image.open(tmp_path / "new" / "flow_2d.png") as picture:
        assert np.asarray(picture.convert("HSV"))[..., 1].mean() > 2
