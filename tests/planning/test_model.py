import json
import shutil
import subprocess
import sys
from itertools import islice

import numpy as np
import onnx
import pytest

import cnp_planner as cnp
from cnp_planner.learning.problems import cases


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(cnp.load_robot().folder / "model", tmp_path / "model")


def rewrite(model, **changes):
    file = model / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_the_shipped_model_is_small_and_solves_most_blocked_problems(checked_plan):
    robot = cnp.load_robot()
    assert sum(file.stat().st_size for file in (robot.folder / "model").iterdir()) < 5e6
    origins = [checked_plan(case.q0, case.goal, case.scene).origin for case in islice(cases(robot, 3, "shelf"), 30)]
    assert origins.count("flow") >= 20 and origins.count("search") <= 3


@pytest.mark.parametrize("proposals", [1, 3, 8, 64])
def test_any_number_of_proposals_plans(checked_plan, detour, proposals):
    assert checked_plan(**detour, proposals=proposals).origin in ("flow", "search")


def test_no_proposals_means_no_model(checked_plan, detour, model):
    assert checked_plan(**detour, proposals=0).origin == "search"
    with pytest.raises(ValueError, match="proposals=0"):
        cnp.plan(**detour, proposals=0, model=model)


@pytest.mark.parametrize("spoil", [np.nan, np.inf, 0.0, 1.0, 1e30])
def test_spoilt_weights_still_give_a_proved_plan(checked_plan, detour, model, spoil):
    graph, rng = onnx.load(model / "sampler.onnx"), np.random.default_rng(0)
    floats = [tensor for tensor in graph.graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT]
    for tensor in floats:
        values = (spoil * rng.normal(size=tensor.dims)) * np.ones(tensor.dims)
        tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(values, np.float32), tensor.name))
    onnx.save(graph, model / "sampler.onnx")
    assert floats and checked_plan(**detour, model=model).duration > 0


@pytest.mark.parametrize("file", ["model.json", "sampler.onnx"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_or_cut_file_is_named(detour, model, file, kept):
    content = (model / file).read_bytes()
    (model / file).unlink()
    if kept is not None:
        (model / file).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ValueError, match=file):
        cnp.plan(**detour, model=model)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"robot": "ur5"}, "is for robot 'ur5'.*not for 'panda'"),
        ({"format": 2}, "newer"),
        ({"probes": [{"frame": 1, "moment": 0, "points": [[0, 0, np.nan]] * 16}]}, "must be within 100 m"),
        ({"probes": [{"frame": 1, "moment": 0.5, "points": [[0, 0, 0]] * 16}]}, "must be a whole number under"),
        ({"probes": [{"frame": 1, "moment": 0, "points": [[0, 0, 0]]}]}, "points must be a list of length >= 16"),
        ({"probes": [{}] * 10_001}, "length <= 10000"),
        ({"probes": []}, "sampler.onnx"),
        ({"probes": [{"frame": 1}]}, "lacks the key 'moment'"),
        ({"probes": [{"frame": 8, "moment": 0, "points": [[0, 0, 0]] * 16}]}, "frame must be from 0 to 7"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(detour, model, changes, cause):
    rewrite(model, **changes)
    with pytest.raises(ValueError, match=cause):
        cnp.plan(**detour, model=model)


def test_a_description_as_an_editor_saves_it_gives_the_same_plan(detour, model):
    text = json.dumps(json.loads((model / "model.json").read_text(), parse_int=float), indent=1)
    (model / "model.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    moved = model.rename(model.with_name("mon modèle"))
    assert np.array_equal(cnp.plan(**detour, model=moved).control_points, cnp.plan(**detour).control_points)


def test_a_graph_with_external_data_is_refused_even_beside_that_data(detour, model, monkeypatch):
    onnx.save(onnx.load(model / "sampler.onnx"), model / "sampler.onnx", save_as_external_data=True, location="data")
    monkeypatch.chdir(model)
    with pytest.raises(ValueError, match=r"sampler.onnx: it keeps weights in another file"):
        cnp.plan(**detour, model=model)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ("float[1, 3] image", "its inputs are image"),
        ("float[samples, 100000000] noise", "size of its noise"),
        ("float[samples, 4] noise, float[moves, columns] features, int64[samples] goals", "does not fit"),
    ],
)
def test_a_foreign_graph_is_refused(detour, model, inputs, cause):
    body = "{ size = Constant <value_ints = [8, 7, 16]> () detours = ConstantOfShape(size) }"
    text = f'<ir_version: 8, opset_import: ["": 17]> other ({inputs}) => (float[8, 7, 16] detours) {body}'
    onnx.save(onnx.parser.parse_model(text), model / "sampler.onnx")
    with pytest.raises(ValueError, match=f"sampler.onnx.*{cause}"):
        cnp.plan(**detour, model=model, proposals=3)


@pytest.mark.parametrize("file", ["model.json", "sampler.onnx"])
def test_a_damaged_file_is_named_or_still_gives_a_proved_plan(detour, model, file):
    content, rng, refused = (model / file).read_bytes(), np.random.default_rng(0), 0
    for trial, at in enumerate(rng.integers(20_000, size=12)):  # The graph's nodes come before its weights.
        (model / file).write_bytes(content[:at] + rng.bytes(1) + content[at + 1 :])
        model = model.rename(model.with_name(str(trial)))
        try:
            assert cnp.plan(**detour, model=model).is_free(detour["scene"])
        except ValueError as error:
            assert str(model) in str(error)
            refused += 1
    assert refused


def test_the_model_serves_another_tool_and_a_copy_of_the_robot(checked_plan, detour, tmp_path):
    assert checked_plan(**detour, robot=cnp.load_robot(tool="panda_link8")).origin == "flow"
    bare = shutil.copytree(cnp.load_robot().folder, tmp_path / "bare", ignore=shutil.ignore_patterns("model"))
    assert checked_plan(**detour, robot=bare).origin == "search"


def test_planning_needs_no_extra_and_turns_telemetry_off():
    code = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.modules.update(dict.fromkeys(["torch", "pybullet", "onnx", "matplotlib", "safetensors"]))
import cnp_planner as cnp
post = cnp.Cylinder(0.04, 0.6, pose=cnp.Pose((0.35, 0, 0.3)))
start, end = ([turn, -0.785, 0, -2.356, 0, 1.571, 0.785] for turn in (-1, 1))
print(cnp.plan(start, cnp.JointGoal(end), scene=cnp.Scene([post])).origin, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["flow", "1"]
