"""A robot: a tree of joints, with its limits and its collision model."""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from cnp_planner.formats.robot_folder import URDF_FILE, check_tool
from cnp_planner.world.checks import refusal
from cnp_planner.world.description import Body, Description, Mimic
from cnp_planner.world.placing import SceneAtRoot, shifted_model, shifted_scene
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN

__all__ = ["Body", "Mimic", "Robot"]

SHIPPED = Path(__file__).resolve().parents[1] / "robots"
_LOADING = threading.Lock()


@dataclass(frozen=True, eq=False, repr=False)
class Robot(Description):
    """An arm's kinematics, limits and collision model. Get one from `load_robot`."""

    folder: Path
    model: pin.Model  # its joints are `joint_names`, `finger_names` and then `linkage_names`
    own_tools: tuple[str, ...]  # those that its controller and its model know, whichever are in use
    root: Pose = ORIGIN  # the URDF's root link, in the frame that poses and `model` are in
    base: str | None = None  # the link that was chosen as that frame
    _source: "Robot | None" = field(default=None, init=False)  # what `with_tool` or `with_base` made it from
    _per_thread: threading.local = field(default_factory=threading.local, init=False)

    @property
    def urdf(self) -> Path:
        """Its mesh paths are relative: pinocchio finds them with `package_dirs=[str(robot.folder)]`."""
        return self.folder / URDF_FILE

    @property
    def model_folder(self) -> Path | None:
        """That of its own proposal model, if it has one that applies."""
        folder = self.folder / "model"
        return folder if folder.exists() or self.folder.parent == SHIPPED else None

    def configuration(self, q: ArrayLike, fingers: Sequence[float] | None = None) -> np.ndarray:
        """The positions of all of `model`'s joints, from those of the planned ones and of the fingers."""
        planned = np.asarray(q, float)
        drivers = {mimic.joint: mimic for mimic in self.mimics}
        mimics = [drivers[name] for name in self.linkage_names]
        linkages = [mimic.position(planned[self.joint_names.index(mimic.driver)]) for mimic in mimics]
        return np.concatenate([planned, self.fingers if fingers is None else fingers, linkages])

    def tool_pose(self, q: ArrayLike, tool: str | None = None) -> np.ndarray:
        """A tool's 4x4 pose in the base frame, for arm joint positions `q`. Safe to call from many threads."""
        try:
            data, positions, arm, frames = self._per_thread.workspace
        except AttributeError:
            data, positions, arm, frames = self._per_thread.workspace = self._new_workspace()
        arm[:] = q
        pin.forwardKinematics(self.model, data, positions)
        return pin.updateFramePlacement(self.model, data, frames[tool or self.tool]).homogeneous

    def with_tool(self, tool: str) -> "Robot":
        """The same robot, with goals that refer to another frame fixed to its last joint."""
        with _LOADING:
            return _variant(self._source or self, tool, self.base)

    def with_base(self, base: str | None) -> "Robot":
        """The same robot, with poses and scenes in the frame of a link that no joint moves. None is the URDF's root."""
        if not isinstance(base, str | None):
            raise refusal("base", base, "the name of a link")
        with _LOADING:
            return _variant(self._source or self, self.tool, base)

    def among(self, scene: Scene) -> Scene:
        """The scene's obstacles, and then the robot's fixtures."""
        if isinstance(scene, SceneAtRoot) and self.root != ORIGIN:
            raise ValueError(
                f"Scene.load reads a MoveIt scene in the frame of the URDF's root, but this robot's poses are in "
                f"{self.base!r}. Leave out base=, or give the file to read_moveit_request, which knows the robot"
            )
        return _joined(scene, self.fixtures) if self.fixtures else scene

    def _new_workspace(self) -> tuple[pin.Data, np.ndarray, np.ndarray, dict[str, int]]:
        positions = np.zeros(self.model.nq)
        arm = positions[: len(self.joint_names)]
        return self.model.createData(), positions, arm, frame_ids(self.model)

    def __repr__(self) -> str:
        base = "" if self.base is None else f", base={self.base!r}"
        return f"Robot({self.name!r}, tool={self.tool!r}{base})"

    def __reduce__(self) -> tuple[Any, ...]:
        from cnp_planner.world.loading import load_robot

        return load_robot, (self.folder, self.tool, self.base)


def frame_ids(model: pin.Model) -> dict[str, int]:
    """Each frame's index by name. Where a joint and a link share a name, the link has it."""
    frames = sorted(enumerate(model.frames), key=lambda entry: entry[1].type == pin.BODY)
    return {frame.name: index for index, frame in frames}


def links_on(robot: Robot, joint: int) -> dict[str, Pose]:
    """The links that are fixed to a joint, and their poses in its frame. Joint 0 is the base."""
    links = [frame for frame in robot.model.frames if frame.parentJoint == joint and frame.type == pin.BODY]
    return {link.name: as_pose(link.placement, link.name) for link in links}


@cache
def _variant(source: Robot, tool: str, base: str | None) -> Robot:
    """Each is made from the source, so that the order of the changes gives neither another object nor more rounding."""
    if (tool, base) == (source.tool, source.base):
        return source
    check_tool(source.model, len(source.joint_names), tool, "tool")
    placed = source if base == source.base else _shifted(source, _base_pose(source, base).inverse())
    variant = replace(placed, tool=tool, base=base)
    object.__setattr__(variant, "_source", source)
    return variant


def _base_pose(robot: Robot, base: str | None) -> Pose:
    if base is None:
        return robot.root
    if base not in (fixed := links_on(robot, 0)):
        raise refusal("base", base, f"a link that no joint moves: {', '.join(fixed)}")
    return fixed[base]


def _shifted(robot: Robot, shift: Pose) -> Robot:
    """The robot in a frame where its present one has the pose `shift`. Gravity turns with it."""
    model = shifted_model(robot.model, shift)
    return replace(robot, model=model, root=shift @ robot.root, fixtures=shifted_scene(robot.fixtures, shift))


@lru_cache(maxsize=8)
def _joined(scene: Scene, fixtures: Scene) -> Scene:
    if scene.obstacles[-len(fixtures) :] == fixtures.obstacles:
        return scene
    # What may touch a fixture must not thereby be allowed to touch an obstacle of the same name.
    renamed = {name: f"{name} (of the robot)" for name in set(fixtures.names) & set(scene.names)}
    shapes = [copy(shape) if shape.name in renamed else shape for shape in fixtures]
    for shape in shapes:
        shape._name = renamed.get(shape.name or "", shape.name)
    allowed = [(renamed.get(first, first), renamed.get(second, second)) for first, second in fixtures.allowed]
    return Scene((*scene, *shapes), (*scene.allowed, *allowed))
