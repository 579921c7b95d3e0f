"""A robot as the importer edits it: links with their geometry, joined in a tree."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pinocchio as pin

from cnp_planner.world.description import Mimic


@dataclass(eq=False)
class Piece:
    """One <collision> element."""

    kind: str  # box, sphere, cylinder, capsule or mesh
    pose: pin.SE3  # in the link's frame
    size: dict[str, list[float]]  # the element's attributes, such as radius and length, or a mesh's scale
    file: Path | None = None
    triangles: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 3)))  # a mesh's, once read and scaled
    hulls: list[np.ndarray] = field(default_factory=list)  # that enclose it, in its own frame
    excess: float = 0.0  # about how far the hulls stand out of it
    shallow: bool = False  # whether its concavities are too slight to be worth reaching into
    fixture: bool = False


@dataclass(eq=False, kw_only=True)
class StatedLimits:
    """NaN where the URDF does not say. Exporters write zero for what nobody filled in, and some write infinity."""

    lower: float
    upper: float
    velocity: float
    acceleration: float
    jerk: float
    effort: float


@dataclass(eq=False)
class Joint(StatedLimits):
    name: str
    kind: str  # fixed, revolute, continuous or prismatic
    parent: str
    child: str
    origin: pin.SE3
    axis: np.ndarray
    mimic: Mimic | None
    dynamics: dict[str, list[float]]

    @property
    def moves(self) -> bool:
        return self.kind != "fixed"

    def motion(self, position: float) -> pin.SE3:
        if self.kind == "prismatic":
            return pin.SE3(np.eye(3), position * self.axis)
        return pin.SE3(pin.exp3(position * self.axis), np.zeros(3))

    def hold(self, position: float) -> None:
        self.origin, self.kind, self.mimic = self.origin * self.motion(position), "fixed", None


@dataclass(eq=False)
class Link:
    name: str
    pieces: list[Piece]
    inertia: pin.Inertia | None
    joint: Joint | None = None  # to its parent
    children: list[Joint] = field(default_factory=list)
    guests: list[str] = field(default_factory=list)  # links whose pieces it has taken over

    @property
    def own_pieces(self) -> list[Piece]:
        """Those that make up its body."""
        return [piece for piece in self.pieces if not piece.fixture]


@dataclass(eq=False)
class Tree:
    name: str
    links: dict[str, Link]  # each after its parent
    joints: dict[str, Joint]  # in the same order
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, list[str]] = field(default_factory=dict)  # by limit, the joints where it is a guess

    def path(self, link: str) -> list[Joint]:
        """The joints from the root to a link."""
        joints = []
        while joint := self.links[link].joint:
            joints.append(joint)
            link = joint.parent
        return joints[::-1]

    def movable_path(self, link: str) -> list[Joint]:
        """Those of them that move."""
        return [joint for joint in self.path(link) if joint.moves]

    def driver(self, joint: Joint) -> Joint:
        """The joint itself, unless it is a mimic."""
        return self.joints[joint.mimic.driver] if joint.mimic else joint

    def below(self, link: str, rigid: bool = False) -> list[Link]:
        """A link and those beyond it, each after its parent. With `rigid`, only those that are fixed to it."""
        links = [self.links[link]]
        for parent in links:
            links += [self.links[joint.child] for joint in parent.children if not (rigid and joint.moves)]
        return links

    def pose(self, link: str, ancestor: str | None = None) -> pin.SE3:
        """In the frame of an ancestor, or of the root, with the joints at zero."""
        pose = pin.SE3.Identity()
        for joint in self.path(link)[len(self.path(ancestor)) if ancestor else 0 :]:
            pose = pose * joint.origin
        return pose

    @property
    def root(self) -> str:
        return next(iter(self.links))

    def note(self, names: list[str], text: str) -> None:
        """Record a decision about some links or joints, if there are any."""
        if names:
            self.notes.append(f"{text}: {', '.join(dict.fromkeys(names))}")


def moved(points: np.ndarray, pose: pin.SE3) -> np.ndarray:
    return points @ pose.rotation.T + pose.translation
