"""The trained proposal model, run by onnxruntime."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.features import STATE
from cnp_planner.kernels.goals import WANTED
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.records import POINTS, PROBES
from cnp_planner.planning.runtime import open_session
from cnp_planner.world.checks import refusal
from cnp_planner.world.documents import check_keys, parse_document
from cnp_planner.world.reading import reading
from cnp_planner.world.robot import SHIPPED, Robot

FORMAT = 1
PROPOSALS = 8  # Unless the caller says otherwise.
FOLDER, DESCRIPTION_FILE, SAMPLER_FILE = "model", "model.json", "sampler.onnx"


class Model:
    """A model folder: a description, and a graph from noise and features to detours from the straight move."""

    def __init__(self, folder: Path) -> None:
        with reading(folder / DESCRIPTION_FILE) as text:
            self.robot, self.joint_names, self.probes = _parse(text)
        try:
            graph = (folder / SAMPLER_FILE).read_bytes()
            self._session = lru_cache(4)(lambda count: open_session(graph, samples=count, moves=WANTED))
            self._noise_size = int(self._session(PROPOSALS).get_inputs()[0].shape[1])
            detours, _ = self.propose(np.zeros((1, feature_count(self.probes)), np.float32), PROPOSALS, 0)
            if detours.shape != (PROPOSALS, len(self.joint_names), POINTS) or detours.dtype != np.float32:
                raise ValueError(f"its output does not fit {DESCRIPTION_FILE}")
        except Exception as error:  # The errors of onnxruntime have no narrower base.
            raise ValueError(f"cannot load {folder / SAMPLER_FILE}, which is missing or damaged: {error}") from None

    def propose(self, features: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """`count` detours, shared out among the goals that the rows of `features` describe, and the goal of each."""
        noise, goals = _draws(count, self._noise_size, len(features), seed)
        if len(features) < WANTED:
            features = features.take(range(WANTED), axis=0, mode="wrap")
        return self._session(count).run(["detours"], {"noise": noise, "features": features, "goals": goals})[0], goals


def feature_count(probes: np.ndarray) -> int:
    return STATE + WIDTH * len(probes)


def describe(world: tuple[np.ndarray, ...], starts: np.ndarray, goals: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The features of moves from starts, or from one start, to goals. `world` is a robot's and a scene's arrays."""
    features = np.empty((len(goals), feature_count(probes)), np.float32)
    steps.describe_moves(*world, starts, goals, probes, features)
    return features


def model_for(robot: Robot, model: Any) -> Model | None:
    """The model in a folder or, for None, the robot's own. A user's robot may have none."""
    if model is None:
        return _own_model(robot)
    if not isinstance(model, str | os.PathLike):
        raise refusal("model", model, "the path of a model folder, or None")
    folder = os.path.abspath(os.path.expanduser(model))
    sampler = os.path.join(folder, SAMPLER_FILE)
    return _load(folder, robot, os.path.getmtime(sampler) if os.path.exists(sampler) else None)


@lru_cache(maxsize=32)
def _own_model(robot: Robot) -> Model | None:
    folder = robot.folder / FOLDER
    return _load(folder, robot, None) if folder.exists() or robot.folder.parent == SHIPPED else None


@lru_cache(maxsize=8)
def _load(folder: str | Path, robot: Robot, modified: float | None) -> Model:
    """`modified` is in the cache's key, so that a model which is trained again is read again."""
    model = Model(Path(folder))
    if (model.robot, model.joint_names) != (robot.name, tuple(robot.joint_names)):
        raise ValueError(
            f"the model in {folder} is for robot {model.robot!r} with joints {', '.join(model.joint_names)}, "
            f"not for {robot.name!r} with joints {', '.join(robot.joint_names)}"
        )
    return model


def _parse(text: str) -> tuple[str, tuple[str, ...], np.ndarray]:
    fields = parse_document(text, FORMAT)
    check_keys(fields, "the description", ("format", "robot", "joint_names", "probes"), ("training",))
    try:
        joints = tuple(map(str, fields["joint_names"]))
        probes = np.array([(np.transpose(g["points"]), g["frame"], g["moment"]) for g in fields["probes"]], PROBES)
        if not all(0 <= frame <= len(joints) and 0 <= moment < WIDTH for _, frame, moment in probes):
            raise ValueError(f"a probe's frame must be from 0 to {len(joints)}, and its moment from 0 to {WIDTH - 1}")
        if not np.isfinite(probes["point"]).all():
            raise ValueError("a probe's points must be finite numbers")
        return fields["robot"], joints, probes
    except (KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"its joint names or probes are malformed: {error!r}") from None


@lru_cache(maxsize=256)
def _draws(count: int, size: int, goals: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng(seed).standard_normal((count, size), np.float32), np.arange(count) % goals
