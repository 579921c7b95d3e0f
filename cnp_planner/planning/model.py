"""The trained proposal model, run by onnxruntime."""

import os
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from cnp_planner.formats.documents import parse_document
from cnp_planner.formats.reading import reading, reading_bytes
from cnp_planner.formats.schema import Entry, Index, convert
from cnp_planner.kernels import stages
from cnp_planner.kernels.ik.goals import WANTED
from cnp_planner.kernels.optimise.features import MODEL_JOINTS, STATE, Probe
from cnp_planner.kernels.optimise.polygons import POINTS
from cnp_planner.kernels.scene import WorldArrays
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.planning.runtime import open_session
from cnp_planner.world.checks import MAX_LENGTH, refusal, whole
from cnp_planner.world.robot import Robot

FORMAT = 1
PROPOSALS = 8  # Unless the caller says otherwise.
DESCRIPTION_FILE, SAMPLER_FILE = "model.json", "sampler.onnx"
MAX_PROBES = MAX_NOISE = 10_000

_EXTERNAL_DATA = b"\n\x08location"  # In protobuf, the key under which a tensor names its file.

_Coordinate = Annotated[float, Meta(ge=-MAX_LENGTH, le=MAX_LENGTH, description=f"within {MAX_LENGTH:g} m")]


class _ProbeEntry(Entry):
    frame: Index
    moment: Annotated[float, Meta(ge=0, lt=WIDTH, multiple_of=1, description=f"a whole number under {WIDTH}")]
    points: Annotated[list[tuple[_Coordinate, _Coordinate, _Coordinate]], Meta(min_length=WIDTH, max_length=WIDTH)]


class _Description(Entry):
    format: float
    robot: str
    joint_names: Annotated[list[str], Meta(max_length=MODEL_JOINTS)]
    probes: Annotated[list[_ProbeEntry], Meta(max_length=MAX_PROBES)]
    training: Any = None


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

    def propose_for(
        self, world: WorldArrays, start: np.ndarray, goals: np.ndarray, count: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `propose`, from a start to the first few of some goals."""
        features = describe(world, start[None], goals[:WANTED], self.probes)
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


def describe(world: WorldArrays, starts: np.ndarray, goals: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The features of moves from starts, or from one start, to goals."""
    features = np.empty((len(goals), feature_count(probes)), np.float32)
    stages.describe_moves(world, starts, goals, probes, features)
    return features


def model_for(robot: Robot, model: Any) -> Model | None:
    """The model in a folder or, for None, the robot's own. A user's robot may have none."""
    if model is None:
        return _own_model(robot)
    if not isinstance(model, str | os.PathLike):
        raise refusal("model", model, "the path of a model folder, or None")
    folder = os.path.abspath(os.path.expanduser(model))
    sampler = os.path.join(folder, SAMPLER_FILE)
    model = _load(folder, os.path.getmtime(sampler) if os.path.exists(sampler) else None)
    if (model.robot, model.joint_names) != (robot.name, tuple(robot.joint_names)):
        raise ValueError(
            f"the model in {folder} is for robot {model.robot!r} with joints {', '.join(model.joint_names)}, "
            f"not for {robot.name!r} with joints {', '.join(robot.joint_names)}"
        )
    return model


@lru_cache(maxsize=32)
def _own_model(robot: Robot) -> Model | None:
    return None if robot.model_folder is None else model_for(robot, robot.model_folder)


@lru_cache(maxsize=8)
def _load(folder: str, modified: float | None) -> Model:
    """`modified` is in the cache's key, so that a model which is trained again is read again."""
    return Model(Path(folder))


def _parse(text: str) -> tuple[str, tuple[str, ...], np.ndarray]:
    description = convert(parse_document(text, FORMAT), _Description, "the description")
    joints = len(description.joint_names)
    for probe in description.probes:
        if probe.frame > joints:
            raise refusal("a probe's frame", probe.frame, f"from 0 to {joints}")
    rows = [(np.transpose(probe.points), probe.frame, probe.moment) for probe in description.probes]
    return description.robot, tuple(description.joint_names), np.array(rows, Probe.dtype)


@lru_cache(maxsize=256)
def _draws(count: int, size: int, goals: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng(seed).standard_normal((count, size), np.float32), np.arange(count) % goals
