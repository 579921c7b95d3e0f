import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from cnp_planner import cli, video

ROOT = Path(__file__).parents[2]


def test_the_commands_run_without_the_robotics_libraries(tmp_path, pan):
    clip, model = str(tmp_path / "a.mkv"), str(tmp_path / "model")
    video.write_clip(clip, pan(24))
    commands = [
        ["train", clip, "--size", "32", "--minutes", "0.01", "--out", model],
        ["predict", clip, "--count", "3", "--no-fade", "--model", model, "--out", str(tmp_path / "b.mp4")],
        ["interpolate", clip, "--factor", "3", "--fps", "10", "--out", str(tmp_path / "c.gif")],
    ]
    missing = ["pinocchio", "coal", "numba", "llvmlite", "pybullet", "onnxruntime", "trimesh", "yaml"]
    code = f"import sys; sys.modules.update(dict.fromkeys({missing})); from cnp_planner.cli import main\n"
    code += f"for command in {commands}: main(['video', *command])"
    printed = subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    assert "held-out snippets" in printed.stdout
    assert [len(video.read_clip(tmp_path / name)) for name in ("b.mp4", "c.gif")] == [27, 70]


def test_video_uses_nothing_from_world():
    code = "import sys; sys.modules['cnp_planner.world'] = None; from cnp_planner import video; video.load_model()"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_bad_clip_ends_the_command_with_a_message(tmp_path, capsys):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(SystemExit, match="2"):
        cli.main(["video", "predict", str(tmp_path / "a.mp4"), "--out", str(tmp_path / "b.mp4")])
    assert "a.mp4: it is truncated, damaged, or not a video" in capsys.readouterr().err


def test_a_missing_library_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import cnp_planner.video"
    assert '".[video]"' in subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stderr


def test_the_demo_beats_the_baselines(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["video_frames.py", "--out", str(tmp_path / "new")])
    runpy.run_path(str(ROOT / "demos/video_frames.py"), run_name="__main__")
    predicted, repeated, between, faded = map(float, re.findall(r"([\d.]+) dB", capsys.readouterr().out))
    assert predicted > repeated and between > faded
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"video_frames.png", "video_frames.gif"}


def test_the_documented_example_runs(tmp_path, monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/video.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "demos").symlink_to(ROOT / "demos")
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert len(video.read_clip("longer.mp4")) == 15


def test_the_benchmark_scores_the_listed_takes(tmp_path, pan, capsys):
    video.write_clip(tmp_path / "pan_uncomp.mkv", pan(50, speed=1))
    (tmp_path / "takes.txt").write_text("pan frames\t1-4, 6-46\n")
    main = runpy.run_path(str(ROOT / "benchmarks/video.py"))["main"]
    main([str(tmp_path), f"--takes={tmp_path / 'takes.txt'}", "--size=32", "--evaluations=2", "--no-perceptual"])
    printed = capsys.readouterr().out
    assert re.findall(r"\((\d+) runs\)", printed) == ["41", "37", "2"]
    repeated, optical, ours = map(float, re.findall(r"^\|[^|]+\| ([\d.]+)", printed, re.MULTILINE)[:3])
    assert min(optical, ours) > repeated + 3
