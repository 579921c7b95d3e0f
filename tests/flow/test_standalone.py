import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_core_imports_without_the_robotics_libraries():
    missing = ["pinocchio", "coal", "numba", "pybullet", "onnxruntime"]
    code = f"import sys; sys.modules.update(dict.fromkeys({missing})); import cnp_planner.flow"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_the_documented_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/flow.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert (names["samples"].mean(0) - names["torch"].tensor([0.0, 1.0])).abs().max() < 0.15
