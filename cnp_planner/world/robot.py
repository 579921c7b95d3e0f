"""A robot arm, and loading one from its folder."""

import os
import threading
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from cnp_planner.world.checks import refusal
from cnp_planner.world.description import Body, Description, Mimic
from cnp_planner.world.importing.options import Options
from cnp_planner.world.placing import SceneAtRoot, shifted_model, shifted_scene
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot_folder import DESCRIPTION_FILE, URDF_FILE, check_tool, read_folder
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN

__all__ = ["Body", "Mimic", "Robot", "load_robot"]

SHIPPED = Path(__file__).resolve().parents[1] / "robots"
_LOADING = threading.Lock()


@dataclass(frozen=True, eq=False, repr=False)
class Robot(Description):
    """An arm's kinematics, limits and collision model. Get one from `load_robot`."""

    folder: Path
    model: pin.Model  # arm joints first, then fingers
    own_tool: str  # the folder's, whichever is in use
    root: Pose = ORIGIN  # the URDF's root link, in the frame that poses and `model` are in
    base: str | None = None  # the link that was chosen as that frame
    _source: "Robot | None" = field(default=None, init=False)  # what `with_tool` or `with_base` made it from
    _per_thread: threading.local = field(default_factory=threading.local, init=False)

    @property
    def urdf(self) -> Path:
        """Its mesh paths are relative: pinocchio finds them with `package_dirs=[str(robot.folder)]`."""
        return self.folder / URDF_FILE

    def tool_pose(self, q: ArrayLike) -> np.ndarray:
        """The tool's 4x4 pose in the base frame, for arm joint positions `q`. Safe to call from many threads."""
        try:
            data, positions, arm, frame = self._per_thread.workspace
        except AttributeError:
            data, positions, arm, frame = self._per_thread.workspace = self._new_workspace()
        arm[:] = q
        pin.forwardKinematics(self.model, data, positions)
        return pin.updateFramePlacement(self.model, data, frame).homogeneous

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

    def _new_workspace(self) -> tuple[pin.Data, np.ndarray, np.ndarray, int]:
        positions = np.zeros(self.model.nq)
        arm = positions[: len(self.joint_names)]
        return self.model.createData(), positions, arm, frame_ids(self.model)[self.tool]

    def __repr__(self) -> str:
        base = "" if self.base is None else f", base={self.base!r}"
        return f"Robot({self.name!r}, tool={self.tool!r}{base})"

    def __reduce__(self) -> tuple[Any, ...]:
        return load_robot, (self.folder, self.tool, self.base)


AnyRobot = Robot | str | os.PathLike[str]


def load_robot(
    robot: AnyRobot = "panda", tool: str | None = None, base: str | None = None, **options: Unpack[Options]
) -> Robot:
    """Load a shipped robot by name, or any robot from its folder or URDF. The same arguments give the same object.

    A `Robot`, given alone, is returned as it is.

    `tool` names the frame that goals refer to. In a folder it is any frame fixed to the last arm joint, and by default
    the folder's own. In a URDF it is any frame: the arm is the joints that lead to it.

    `base` names the link whose frame all poses and scenes are in, such as a UR controller's "base". It is any link that
    no joint moves, and by default the URDF's root. Gravity stays along the root's -z.

    A URDF is imported once and then cached. Its `options` are `package_dirs`, where meshes are looked for; `srdf`,
    which names the links that may touch; `unchecked_links`, whose geometry is left out; the limits `lower`, `upper`,
    `velocity`, `acceleration`, `jerk`, `effort`, `torque_rate` and `max_tool_speed`; `home`; and `fingers`.
    A warning lists whatever had to be assumed, for a URDF and for a folder that was made from one.
    """
    if isinstance(robot, Robot) and tool is None and base is None and not options:
        return robot
    if not isinstance(robot, str | os.PathLike):
        raise ValueError(f"robot must be a URDF file, a folder or one of {', '.join(_shipped())}; got {robot!r}")
    if not isinstance(tool, str | None):
        raise ValueError(f"tool must be the name of a frame, got {tool!r}")
    if robot not in _shipped() and os.path.isfile(os.path.expanduser(robot)):
        from cnp_planner.world.importing.cache import cached_folder
        from cnp_planner.world.importing.report import warn_once

        folder = cached_folder(robot, tool, options)
        with _LOADING:
            loaded = _read_current(folder)
        warn_once(loaded, Path(robot).name)
        return loaded.with_base(base)
    with _LOADING:
        loaded = _read_once(_shipped()[robot], ()) if robot in _shipped() else _read_current(_existing_folder(robot))
    if given := [key for key, value in options.items() if value is not None]:
        raise ValueError(f"{given[0]} is an option for a URDF; the robot {loaded.name!r} has its {DESCRIPTION_FILE}")
    if loaded.folder.parent != SHIPPED:
        from cnp_planner.world.importing.report import warn_once

        warn_once(loaded, loaded.folder.name)
    return loaded.with_tool(loaded.tool if tool is None else tool).with_base(base)


def read_robot(folder: Path) -> Robot:
    """Read and check a robot folder, with no caching."""
    description, model = read_folder(folder)
    if folder.parent != SHIPPED:  # The tests check those.
        from cnp_planner.world.importing.folder_check import check_folder

        check_folder(folder, description, model)
    return Robot(**vars(description), folder=folder, model=model, own_tool=description.tool)


def frame_ids(model: pin.Model) -> dict[str, int]:
    """Each frame's index by name. Where a joint and a link share a name, the link has it."""
    frames = sorted(enumerate(model.frames), key=lambda entry: entry[1].type == pin.BODY)
    return {frame.name: index for index, frame in frames}


def links_on(robot: Robot, joint: int) -> dict[str, Pose]:
    """The links that are fixed to a joint, and their poses in its frame. Joint 0 is the base."""
    links = [frame for frame in robot.model.frames if frame.parentJoint == joint and frame.type == pin.BODY]
    return {link.name: as_pose(link.placement, link.name) for link in links}


def shipped_base_links() -> list[str]:
    """The name of each shipped robot's root link."""
    return [next(iter(links_on(load_robot(name), 0))) for name in _shipped()]


@cache
def _shipped() -> dict[Any, Path]:
    return {file.parent.name: file.parent for file in sorted(SHIPPED.glob(f"*/{DESCRIPTION_FILE}"))}


def _existing_folder(robot: str | os.PathLike[str]) -> Path:
    folder = os.path.expanduser(robot)
    if not os.path.isdir(folder):
        names = ", ".join(_shipped())
        raise ValueError(f"unknown robot {str(robot)!r}: it is not a URDF file, a folder or one of {names}")
    return Path(folder).resolve()


def _read_current(folder: Path) -> Robot:
    """A user's folder is read again once it has been edited."""
    files = (
        [] if folder.parent == SHIPPED else [folder / DESCRIPTION_FILE, folder / URDF_FILE, *folder.glob("meshes/*")]
    )
    stamp = tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, filter(os.path.exists, files)))
    return _read_once(folder, stamp)


@cache
def _read_once(folder: Path, stamp: tuple[tuple[int, int], ...]) -> Robot:
    return read_robot(folder)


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
