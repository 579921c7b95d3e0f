"""The trained proposal model, run by onnxruntime."""

import os
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cnp_planner.formats.documents import check_keys, parse_document, within
from cnp_planner.formats.reading import reading, reading_bytes
from cnp_planner.formats.ros_fields import items
from cnp_planner.kernels import steps
from cnp_planner.kernels.features import STATE
from cnp_planner.kernels.goals import WANTED
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.records import POINTS, PROBES
from cnp_planner.planning.runtime import open_session
from cnp_planner.world.checks import coordinates, refusal, whole
from cnp_planner.world.robot import Robot

if TYPE_CHECKING:
    from cnp_planner.planning.problem import Problem

FORMAT = 1
PROPOSALS = 8  # Unless the caller says otherwise.
FOLDER, DESCRIPTION_FILE, SAMPLER_FILE = "model", "model.json", "sampler.onnx"
MAX_PROBES = MAX_NOISE = 10_000

_EXTERNAL_DATA = b"\n\x08location"  # In protobuf, the key under which a tensor names its file.


class Model:
    """A model folder: a description, and a graph from noise and features to detours from the straight move."""

    def __init__(self, folder: Path) -> None:
        with reading(folder / DESCRIPTION_FILE) as text:
            self.robot, self.joint_names, self.probes = _parse(text)
        self._path = folder / SAMPLER_FILE
        with reading_bytes(self._path) as graph:
            if _EXTERNAL_DATA in graph:  # onnxruntime would look for it in the working directory.
                raise ValueError("it keeps weights in another file. Save the graph without external data")
        self._sampler = lru_cache(4)(partial(_open_sampler, graph))
        self.propose(np.zeros((1, feature_count(self.probes)), np.float32), PROPOSALS, 0)

    def propose_for(self, problem: "Problem", count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """As `propose`, from a problem's start to its quickest goals."""
        features = describe(problem.world, problem.start[None], problem.goals[:WANTED], self.probes)
        return self.propose(features, count, seed)

    def propose(self, features: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """`count` detours, shared out among the goals that the rows of `features` describe, and the goal of each."""
        try:
            session, size = self._sampler(count)
            noise, goals = _draws(count, size, len(features), seed)
            if len(features) < WANTED:
                features = features.take(range(WANTED), axis=0, mode="wrap")
            [detours] = session.run(["detours"], {"noise": noise, "features": features, "goals": goals})
            if detours.shape != (count, len(self.joint_names), POINTS) or detours.dtype != np.float32:
                raise ValueError(f"its output does not fit {DESCRIPTION_FILE}")
        except Exception as error:  # The errors of onnxruntime have no narrower base.
            raise ValueError(f"cannot run {self._path}, which is damaged or is not a sampler: {error}") from None
        return detours, goals


def _open_sampler(graph: bytes, count: int) -> tuple[Any, int]:
    """A session for this many samples, and the size of each one's noise."""
    session = open_session(graph, samples=count, moves=WANTED)
    if "noise" not in (shapes := {entry.name: entry.shape for entry in session.get_inputs()}):
        raise ValueError(f"its inputs are {', '.join(shapes) or 'none'}, and not noise, features and goals")
    return session, whole(shapes["noise"][-1], "the size of its noise", 1, MAX_NOISE)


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
    return None if robot.model_folder is None else _load(robot.model_folder, robot, None)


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
    joints, entries = tuple(map(str, items(fields, "joint_names"))), items(fields, "probes")
    if len(entries) > MAX_PROBES:
        raise ValueError(f"it has {len(entries):,} probes, and the limit is {MAX_PROBES:,}")
    with within("its probes are malformed"):
        return fields["robot"], joints, np.array([_probe(entry, len(joints)) for entry in entries], PROBES)


def _probe(entry: Any, joints: int) -> tuple[np.ndarray, float, float]:
    check_keys(entry, "a probe", ("frame", "moment", "points"))
    for key, most in (("frame", joints), ("moment", WIDTH - 1)):
        if entry[key] not in range(most + 1):
            raise refusal(f"a probe's {key}", entry[key], f"from 0 to {most}")
    if len(points := items(entry, "points")) != WIDTH:
        raise refusal("a probe's points", points, f"{WIDTH} in number")
    return np.transpose([coordinates(point, "a probe's point") for point in points]), entry["frame"], entry["moment"]


@lru_cache(maxsize=256)
def _draws(count: int, size: int, goals: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng(seed).standard_normal((count, size), np.float32), np.arange(count) % goals
