from typing import NamedTuple

import checker
import numpy as np
import pinocchio as pin
import pytest
from gaps import Arm, disabled_pairs
from generated import obstacles_of

import cnp_planner as cnp
from cnp_planner.kernels.scene import WorldArrays
from cnp_planner.planning.loads import Hands, Load
from cnp_planner.planning.packing import Packed, packed
from cnp_planner.planning.ranges import with_linkages
from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing import bodies


class Rig(NamedTuple):
    """A robot as the planner has it, as the kernels have it, and as pinocchio and coal read its original URDF.

    A path has a row for each configuration, and a column for each planned joint.
    """

    robot: cnp.Robot
    packed: Packed
    arm: Arm

    @property
    def record(self):
        return self.packed.robots

    def world(self, shapes=()):
        return WorldArrays(*self.packed, *cnp.Scene(shapes)._layout)

    def anywhere(self, rng, count):
        limits = self.robot.limits
        return self.coupled(rng.uniform(limits.lower, limits.upper, (count, len(limits.lower))))

    def coupled(self, path):
        """With each planned mimic where its driver puts it."""
        return self.whole(path)[:, [self.arm.model.getJointId(name) - 1 for name in self.robot.joint_names]]

    def whole(self, path):
        """For all the joints of the URDF."""
        robot = self.robot
        columns = dict(zip(robot.joint_names, path.T, strict=True))
        columns |= {name: np.full(len(path), q) for name, q in zip(robot.finger_names, robot.fingers, strict=True)}
        columns |= {mimic.joint: mimic.position(columns[mimic.driver]) for mimic in robot.mimics}
        return np.column_stack([columns[name] for name in self.arm.model.names[1:]])

    def coupling(self):
        """The speed of each of the URDF's joints (rows), per unit of each planned joint's."""
        steps = np.eye(len(self.robot.joint_names))
        return (self.whole(steps) - self.whole(0 * steps)).T

    def for_kernels(self, path, dtype=np.float64, *, as_rates=False):
        """A row for each planned joint and each linkage."""
        return np.ascontiguousarray(with_linkages(self.robot, path.T, as_rates), dtype)

    def with_pairs(self, *, links=False, capsules=False):
        """Keeping apart only the links, only the controller's capsules, or neither."""
        result = self.packed.copy()
        record = result.robots[0]
        pairs = record["pair"][: record["pairs"]]
        kept = pairs[np.where(pairs["body"] < record["first_link"], capsules, links)]
        record["pair"][: len(kept)] = kept
        record["pairs"] = len(kept)
        return self._replace(packed=result)

    def holding(self, shapes):
        """With these in every tool, as links that are named "held by" it."""
        arm, robot = self.arm, self.robot
        for tool in robot.tools:
            arm = arm.holding(f"held by {tool}", obstacles_of(cnp.Scene(shapes)), tool, pin.SE3.Identity())
        hands = Hands((Load(tuple(shapes)),) * len(robot.tools))
        return Rig(robot, packed(robot, robot.fingers, hands), arm).with_pairs(links=True)


class Joint(NamedTuple):
    """With the link that it carries, which is named after it."""

    name: str
    parent: str
    kind: str
    origin: str
    rpy: str
    axis: str
    travel: tuple[float, float]
    shape: str
    centre: str
    mimic: str = ""


def box(size):
    return f'<box size="{size}"/>'


def rod(kind, radius, length):
    return f'<{kind} radius="{radius}" length="{length}"/>'


# fmt: off
CROOKED = [
    Joint("turn", "base", "revolute", "0 0 0.15", "0.2 0 0", "0 0.6 0.8", (-3, 3), box("0.08 0.06 0.2"), "0 0 0.12"),
    Joint("bend", "turn", "revolute", "0.05 0 0.3", "0 0.3 1", "0 -1 0", (-2.6, 2.6), box("0.3 0.05 0.04"), "0.17 0 0"),
    Joint("slide", "bend", "prismatic", "0.3 0 0.02", "0.5 0 0", "0.8 0 -0.6", (-0.1, 0.35),
          box("0.2 0.03 0.03"), "0.1 0 0"),
    Joint("roll", "slide", "revolute", "0.2 0.03 0", "0 0 -0.4", "0 0 -1", (-7, 7),
          box("0.15 0.005 0.02"), "0.08 0 0.02"),
]
TREE = [
    Joint("waist", "base", "revolute", "0 0 0.1", "0.1 0 0", "0 0.28 0.96", (-3, 3), box("0.06 0.08 0.2"), "0 0 0.12"),
    Joint("left", "waist", "revolute", "0 0.12 0.3", "0 0.2 0.3", "0.8 0.6 0", (-1.5, 1.5),
          rod("cylinder", 0.03, 0.2), "0 0 0.14"),
    Joint("slide", "left", "prismatic", "0 0 0.28", "0.3 0 0", "0 0.6 0.8", (-0.05, 0.2),
          rod("capsule", 0.02, 0.12), "0 0 0.06"),
    Joint("swing", "slide", "revolute", "0 0 0.15", "0 0 0.5", "1 0 0", (-2, 2), '<sphere radius="0.05"/>', "0 0 0.1"),
    Joint("right", "waist", "revolute", "0 -0.12 0.3", "0 0.1 0", "-1 0 0", (-1.5, 1.5),
          rod("capsule", 0.03, 0.2), "0 0 0.15"),
    Joint("elbow", "right", "revolute", "0 0 0.32", "0 0 0.4", "0.96 0 0.28", (-2, 2),
          rod("cylinder", 0.04, 0.2), "0 0 0.14"),
    Joint("wrist", "elbow", "revolute", "0 0 0.28", "0.2 0 0", "0 1 0", (-2, 2), rod("capsule", 0.015, 0.1), "0 0 0.07",
          '<mimic joint="elbow" multiplier="-0.5"/>'),
    Joint("crank", "right", "revolute", "0.1 0 0.1", "0 1.2 0", "0.6 0.8 0", (-2, 2),
          rod("cylinder", 0.015, 0.4), "0 0 0.22", '<mimic joint="elbow" multiplier="0.7" offset="0.2"/>'),
]
# fmt: on


def _link(name, shape, centre):
    collision = f'<collision><origin xyz="{centre}"/><geometry>{shape}</geometry></collision>'
    inertia = '<inertia ixx="0.003" iyy="0.004" izz="0.002" ixy="0.0005" ixz="-0.0003" iyz="0.0002"/>'
    mass = f'<inertial><origin xyz="{centre}" rpy="0.3 0.2 0.1"/><mass value="0.4"/>{inertia}</inertial>'
    return f'<link name="{name}_link">{mass}{collision}</link>'


def _joint(joint):
    return f"""{_link(joint.name, joint.shape, joint.centre)}
        <joint name="{joint.name}" type="{joint.kind}">
        <parent link="{joint.parent}_link"/><child link="{joint.name}_link"/>
        <origin xyz="{joint.origin}" rpy="{joint.rpy}"/><axis xyz="{joint.axis}"/>{joint.mimic}
        <limit lower="{joint.travel[0]}" upper="{joint.travel[1]}" velocity="1.5" effort="30"/></joint>"""


def _imported(folder, joints, **options):
    base = _link("base", box("0.3 0.3 0.1"), "0 0 0")
    adjacent = '<disable_collisions link1="{0.parent}_link" link2="{0.name}_link" reason="Adjacent"/>'
    urdf, srdf = folder / "rig.urdf", folder / "rig.srdf"
    urdf.write_text(f'<robot name="rig">{base}{"".join(map(_joint, joints))}</robot>')
    srdf.write_text(f'<robot name="rig">{"".join(map(adjacent.format, joints))}</robot>')
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "TRIALS", 0)  # They take most of the time.
        robot = import_robot(urdf, folder / "out", srdf=srdf, **options)
    return Rig(robot, packed(robot, ()), Arm(urdf, disabled_pairs(srdf), [folder]))


@pytest.fixture(scope="session")
def panda():
    """Without its controller's capsules."""
    robot = cnp.load_robot()
    return Rig(robot, packed(robot, robot.fingers), checker.panda()).with_pairs(links=True)


@pytest.fixture(scope="session")
def panda_capsules():
    """The Panda as its controller sees it."""
    robot = cnp.load_robot()
    return Rig(robot, packed(robot, robot.fingers), checker.PANDA.capsules[0]).with_pairs(capsules=True)


@pytest.fixture(scope="session")
def crooked(tmp_path_factory):
    """Four joints with tilted axes, one of them prismatic."""
    limits = {"acceleration": [5, 8, 2, 30], "jerk": [40, 900, 60, 200]}
    return _imported(tmp_path_factory.mktemp("crooked"), CROOKED, tool="roll_link", home=[0] * 4, **limits)


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """Two arms of round links on a waist. One slides, and the other's elbow drives its wrist and a linkage."""
    tools, limits = ["swing_link", "wrist_link"], {"acceleration": 6, "jerk": 200}
    return _imported(tmp_path_factory.mktemp("tree"), TREE, tool=tools, home=[0] * 7, **limits)


@pytest.fixture(params=["panda", "crooked", "tree"])
def rig(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
