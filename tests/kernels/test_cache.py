"""Kernels are compiled once, and never stale."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from cnp_planner import kernels

PLAN = "import cnp_planner as cnp; cnp.plan(cnp.load_robot().home, cnp.JointGoal([0, 0, 0, -1, 0, 1, 0])).sample()"
COUNT_COMPILATIONS = f"""
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    {PLAN}
print(len(recorder.buffer))
"""


def cached_name(folder):
    """The name under which that copy of the kernels would cache a function."""

    def nothing():
        pass

    return runpy.run_path(str(folder / "simd" / "compile.py"))["kernel"](nothing).py_func.__qualname__


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return shutil.copytree(
        Path(kernels.__file__).parent, tmp_path / "kernels", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_a_change_to_any_kernel_file_changes_the_cached_name(copy):
    names = [cached_name(copy)]
    assert cached_name(copy) == names[0]
    for file in copy.rglob("*.py"):
        file.write_text(file.read_text() + "\n")
        names.append(cached_name(copy))
    assert len(set(names)) == len(names) > 10


def test_a_second_process_compiles_nothing():
    exec(PLAN)
    second = subprocess.run([sys.executable, "-c", COUNT_COMPILATIONS], capture_output=True, text=True, check=True)
    assert second.stdout == "0\n"
    assert "compiling" not in second.stderr
