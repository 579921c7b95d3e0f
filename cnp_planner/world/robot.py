"""A robot: a tree of joints, with its limits and its collision model."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Unpack
from uuid import uuid4
from weakref import WeakValueDictionary

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from cnp_planner.formats.robot_folder import URDF_FILE, check_base, check_tool, tool_joints
from cnp_planner.world.checks import refusal
from cnp_planner.world.composing.assembly import Assembly, rebuilt, root_link
from cnp_planner.world.composing.combining import combined
from cnp_planner.world.composing.limits import with_other_limits
from cnp_planner.world.composing.locking import with_locked_joints
from cnp_planner.world.composing.tools import with_tool_link
from cnp_planner.world.description import Body, Mimic, Mount
from cnp_planner.world.importing.options import LimitOptions, absolute
from cnp_planner.world.joint_values import positions
from cnp_planner.world.placing import SceneAtRoot, renamed
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN, Shape

__all__ = ["Body", "Mimic", "Robot"]

SHIPPED = Path(__file__).resolve().parents[1] / "robots"

_PICKLED: WeakValueDictionary[int, "Robot"] = WeakValueDictionary()  # By token.


class LockedJoints(dict[str, float]):
    """The positions of the joints that a robot has locked. Call it to lock more."""

    def __init__(self, held: Mapping[str, float], robot: "Robot") -> None:
        super().__init__(held)
        self._robot = robot

    def __call__(self, joints: Mapping[str, float]) -> "Robot":
        """The same robot with these joints fixed at these positions, and their mimics with them."""
        return with_locked_joints(self._robot, joints)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Workspace(NamedTuple):
    """What one thread needs for forward kinematics."""

    data: pin.Data
    positions: np.ndarray  # of all the model's joints
    planned: np.ndarray  # a view of the first of those
    frames: dict[str, int]
    tool_frames: dict[str, int]  # those that are fixed to the same joint as a tool


@dataclass(frozen=True, eq=False, repr=False)
class Robot(Assembly):
    """A robot's kinematics, limits and collision model. Immutable. Get one from `load_robot`."""

    # `replace` resets all of these, and so gives a robot that no folder holds.
    read_from: Path | None = field(default=None, init=False)  # the folder that says all but its tools and its base
    _source: "Robot | None" = field(default=None, init=False)  # what it differs from only in those
    _variants: dict[Any, "Robot"] = field(default_factory=dict, init=False)  # those whose source it is
    _token: int = field(default_factory=lambda: uuid4().int, init=False)  # what it is known by in a pickle
    _per_thread: threading.local = field(default_factory=threading.local, init=False)

    @cached_property
    def folder(self) -> Path:
        """The one that it was read from. A composed robot is written to the cache when this is first asked for."""
        if self.read_from:
            return self.read_from
        from cnp_planner.world.composing.saving import folder_in_cache

        return folder_in_cache(self)

    @property
    def urdf(self) -> Path:
        """The tree in its root link's frame, which `root` places. Its mesh paths are relative to `folder`."""
        return self.folder / URDF_FILE

    @property
    def model_folder(self) -> Path | None:
        """That of its own proposal model, if it has one that applies."""
        place = self.model_place
        return place if place and (place.exists() or place.is_relative_to(SHIPPED)) else None

    def configuration(self, q: ArrayLike, fingers: Sequence[float] | None = None) -> np.ndarray:
        """The positions of all of `model`'s joints, from those of the planned ones and of the fingers."""
        planned = np.asarray(q, float)
        drivers = {mimic.joint: mimic for mimic in self.mimics}
        mimics = [drivers[name] for name in self.linkage_names]
        linkages = [mimic.position(planned[self.joint_names.index(mimic.driver)]) for mimic in mimics]
        return np.concatenate([planned, self.fingers if fingers is None else fingers, linkages])

    def tool_pose(self, q: ArrayLike, tool: str | None = None) -> np.ndarray:
        """A tool's 4x4 pose in the world, for the planned joints' positions `q`. Safe to call from many threads."""
        data, all_joints, planned, _, tool_frames = self._workspace()
        if (frame := tool_frames.get(self.tool if tool is None else tool)) is None:
            raise refusal("tool", tool, f"one of {', '.join(tool_frames)}", "For any other link, use link_pose.")
        planned[:] = q
        pin.forwardKinematics(self.model, data, all_joints)
        return pin.updateFramePlacement(self.model, data, frame).homogeneous

    def link_pose(self, q: Any, link: str) -> Pose:
        """The pose of any link or joint in the world. `q` has any form that the start of a plan may have."""
        [pose] = self._link_poses(q, [link])
        return pose

    def as_obstacles(self, q: Any, name: str | None = None) -> list[Shape]:
        """Solid shapes that enclose its links at `q`, and its fixtures, for the scene of another robot.

        Each is called "<link> of <name>", so that it is not taken for a link of that robot. `name` defaults to its own.
        """
        from cnp_planner.world.composing.obstacles import shapes_of

        if not isinstance(name, str | None):
            raise refusal("name", name, "a string or None")
        poses = self._link_poses(q, [body.name for body in self.bodies])
        parts = [
            (body.name, shape.moved(pose @ shape.pose))
            for body, pose in zip(self.bodies, poses, strict=True)
            for shape in shapes_of(body)
        ]
        parts += zip(self.fixtures.names, self.fixtures, strict=True)
        return [renamed(shape, f"{part} of {name or self.name}") for part, shape in parts]

    def mounted(self, pose: Pose | ArrayLike) -> "Robot":
        """The same robot with its base at `pose` in the world, wherever it was. Gravity is along the world's -z.

        Its base is the link that `base` names, or else the one by which it was last mounted, or else the URDF's root.
        """
        link = self.base or (self.mount.link if self.mount else root_link(self))
        return rebuilt(self, mount=Mount(link, as_pose(pose, "pose")), base=None)

    def with_base(self, base: str | None) -> "Robot":
        """The same robot, with poses and scenes in the frame of a link that no joint moves. None is the world."""
        if not isinstance(base, str | None):
            raise refusal("base", base, "the name of a link")
        return self._variant(self.tools, base)

    def with_tool(
        self,
        tcp: str | Sequence[str] | Pose | ArrayLike,
        *,
        shapes: Shape | Sequence[Shape] | None = None,
        mass: float | None = None,
        com: ArrayLike | None = None,
        name: str | None = None,
        on: str | None = None,
    ) -> "Robot":
        """The same robot, with goals that refer to `tcp`: a pose, or the name of a frame on the tool's joint.

        With a pose, the robot gets a link there, called `name`. That pose, the tool's `shapes` and its centre of mass
        `com` are in the present tool's frame. Shapes need `mass`, in kilograms, which may be 0.

        Where there are several tools, `on` names the one that this replaces. A list of names replaces them all.
        """
        if on is not None and on not in self.tools:
            raise refusal("on", on, f"one of the tools {', '.join(self.tools)}")
        names = [tcp] if isinstance(tcp, str) else tcp
        if isinstance(names, list | tuple) and all(isinstance(frame, str) for frame in names):
            if any(value is not None for value in (shapes, mass, com, name)):
                hint = "To add them at that frame, use with_tool(frame).with_tool(Pose(), shapes=..., mass=...)."
                raise refusal("with shapes, mass, com or name, tcp", tcp, "a pose in the present tool's frame", hint)
            tools = self._tools_with(tcp, on) if isinstance(tcp, str) else tuple(map(str, names))
            return self._variant(tools, self.base)
        pose = as_pose(tcp, "tcp")
        if on is None and self.other_tools:
            raise ValueError(f"say which tool this one is fixed to, with on= one of {', '.join(self.tools)}")
        return with_tool_link(self, on or self.tool, pose, shapes=shapes, mass=mass, com=com, name=name)

    def with_limits(self, **limits: Unpack[LimitOptions]) -> "Robot":
        """The same robot with these limits, named as in `load_robot`. No range may be wider than the imported one."""
        return with_other_limits(self, limits)

    @property  # type: ignore[misc]
    def locked(self) -> LockedJoints:
        """`robot.locked` has the locked joints, and `robot.locked({joint: position})` is the robot with more."""
        return LockedJoints(vars(self)["locked"], self)

    @locked.setter
    def locked(self, held: Mapping[str, float]) -> None:
        """For `__init__` alone, since the class is frozen."""
        vars(self)["locked"] = dict(held)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load_robot` reads, with its proposal model. One that has anything in it is refused."""
        from cnp_planner.world.composing.saving import save_folder

        save_folder(self, absolute(folder, "folder").resolve(), self.model_folder)

    def among(self, scene: Scene) -> Scene:
        """The scene's obstacles, and then the robot's fixtures."""
        if isinstance(scene, SceneAtRoot) and self.root != ORIGIN:
            frame = "the world that it is mounted in" if self.base is None else repr(self.base)
            raise ValueError(
                f"Scene.load reads a MoveIt scene in the frame of the URDF's root, but this robot's poses are in "
                f"{frame}. Give the file to read_moveit_request, which knows the robot"
            )
        return _joined(scene, self.fixtures) if self.fixtures else scene

    def _tools_with(self, frame: str, on: str | None) -> tuple[str, ...]:
        """With a frame in place of the tool `on` or, by default, of the tool on the same joint."""
        if not self.other_tools:
            return (frame,)
        if on is None and frame in self.tools:
            return self.tools
        if on is None:
            joints = [own.parentJoint for own in self.model.frames if own.name == frame]
            carried = zip(self.tools, tool_joints(self, self.model), strict=True)
            beside = [tool for tool, joint in carried if joint in joints]
            if len(beside) != 1:
                raise refusal("tool", frame, f"a frame on the same joint as just one of {', '.join(self.tools)}")
            [on] = beside
        return tuple(frame if tool == on else tool for tool in self.tools)

    def _variant(self, tools: tuple[str, ...], base: str | None) -> "Robot":
        """Each is made once, from the source, so that the order of the changes does not give another object."""
        source = self._source or self
        if (tools, base) == (source.tools, source.base):
            return source
        if known := source._variants.get((tools, base)):
            return known
        if not len(set(tools)) == len(tools) == len(source.tools):
            raise refusal("tool", list(tools), f"a different frame for each of its tools, {', '.join(source.tools)}")
        for tool, joint in zip(tools, tool_joints(source, source.model), strict=True):
            check_tool(source.model, joint, tool, "tool")
        variant = replace(source, tool=tools[0], other_tools=tools[1:])
        if base != source.base:
            if base is not None:
                check_base(source.model, base, "base")
            variant = rebuilt(variant, base=base)
        vars(variant).update(read_from=source.read_from, _source=source)
        return source._variants.setdefault((tools, base), variant)

    def _link_poses(self, q: Any, links: Sequence[str]) -> list[Pose]:
        workspace = self._workspace()
        for link in links:
            if not isinstance(link, str) or link not in workspace.frames:
                valid = ", ".join(frame.name for frame in self.model.frames if frame.type == pin.BODY)
                raise refusal("link", link, f"one of {valid}")
        pin.forwardKinematics(self.model, workspace.data, self.configuration(*positions(q, "q", self)))
        placements = (pin.updateFramePlacement(self.model, workspace.data, workspace.frames[link]) for link in links)
        return [as_pose(placement, "the link's pose") for placement in placements]

    def _workspace(self) -> _Workspace:
        try:
            return self._per_thread.workspace
        except AttributeError:
            all_joints = np.zeros(self.model.nq)
            planned = all_joints[: len(self.joint_names)]
            frames = frame_ids(self.model)
            joints = tool_joints(self, self.model)
            tool_frames = {name: i for name, i in frames.items() if self.model.frames[i].parentJoint in joints}
            self._per_thread.workspace = _Workspace(self.model.createData(), all_joints, planned, frames, tool_frames)
            return self._per_thread.workspace

    def __repr__(self) -> str:
        tool = list(self.tools) if self.other_tools else self.tool
        base = "" if self.base is None else f", base={self.base!r}"
        mount = f", mounted at {self.mount.pose!r}" if self.mount else ""
        return f"Robot({self.name!r}, tool={tool!r}{base}{mount})"

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, but for its meshes. `loading` registers a shorter form for one that a folder holds."""
        _PICKLED[self._token] = self
        values = {own.name: getattr(self, own.name) for own in fields(Assembly)}
        return _unpickled, (self._token, values | {"model": None})


def _unpickled(token: int, values: dict[str, Any]) -> Robot:
    """While a process has the robot, it gets that same object again, and with it all that the planner has cached."""
    if known := _PICKLED.get(token):
        return known
    robot = rebuilt(Robot(**values))
    vars(robot)["_token"] = token
    return _PICKLED.setdefault(token, robot)


def combine(robots: Mapping[str, Robot]) -> Robot:
    """Several robots as one, each where it is mounted. Joints, links, tools and fixtures are named "<key>/..."."""
    if not isinstance(robots, Mapping) or not robots:
        raise refusal("robots", robots, 'a dict of robots by name, such as {"left": a, "right": b}')
    for key, robot in robots.items():
        if not isinstance(key, str) or not re.fullmatch(r"[\w.-]+", key):
            raise refusal("each key of robots", key, "a name of letters, digits, underscores, dots and hyphens")
        if not isinstance(robot, Robot):
            raise refusal(f"robots[{key!r}]", robot, "a Robot, as load_robot gives")
    return combined(robots)


def frame_ids(model: pin.Model) -> dict[str, int]:
    """Each frame's index by name. Where a joint and a link share a name, the link has it."""
    frames = sorted(enumerate(model.frames), key=lambda entry: entry[1].type == pin.BODY)
    return {frame.name: index for index, frame in frames}


def links_on(robot: Robot, joint: int) -> dict[str, Pose]:
    """The links that are fixed to a joint, and their poses in its frame. Joint 0 is the base."""
    links = [frame for frame in robot.model.frames if frame.parentJoint == joint and frame.type == pin.BODY]
    return {link.name: as_pose(link.placement, link.name) for link in links}


@lru_cache(maxsize=8)
def _joined(scene: Scene, fixtures: Scene) -> Scene:
    if scene.obstacles[-len(fixtures) :] == fixtures.obstacles:
        return scene
    # What may touch a fixture must not thereby be allowed to touch an obstacle of the same name.
    names = {name: f"{name} (of the robot)" for name in set(fixtures.names) & set(scene.names)}
    shapes = [renamed(shape, names[shape.name]) if shape.name in names else shape for shape in fixtures]
    allowed = [(names.get(first, first), names.get(second, second)) for first, second in fixtures.allowed]
    return Scene((*scene, *shapes), (*scene.allowed, *allowed))
