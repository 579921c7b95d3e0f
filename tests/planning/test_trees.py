"""Robots that branch: two arms, a head, and linkages. pinocchio and coal check the plans on the original URDF."""

import json

import coal
import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner.cli import main
from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing import bodies

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

X, Y, Z = "1 0 0", "0 1 0", "0 0 1"


def box(size, centre="0 0 0"):
    return f'<collision><origin xyz="{centre}"/><geometry><box size="{size}"/></geometry></collision>'


def rod(kind, radius, start, end):
    """A cylinder or a capsule along x."""
    origin = f'<origin xyz="{(start + end) / 2} 0 0" rpy="0 {np.pi / 2} 0"/>'
    return f'<collision>{origin}<geometry><{kind} radius="{radius}" length="{end - start}"/></geometry></collision>'


def ball(radius, centre):
    return f'<collision><origin xyz="{centre}"/><geometry><sphere radius="{radius}"/></geometry></collision>'


def joint(name, parent, child, at, axis=None, geometry="", travel=(-2, 2), kind="revolute", follows=None):
    """With no axis it is fixed. `follows` is a mimic's driver and multiplier."""
    motion = f'<axis xyz="{axis}"/><limit lower="{travel[0]}" upper="{travel[1]}" velocity="1.5" effort="100"/>'
    mimic = '<mimic joint="{}" multiplier="{}"/>'.format(*follows) if follows else ""
    return f"""<link name="{child}">{geometry}</link>
        <joint name="{name}" type="{kind if axis else "fixed"}"><parent link="{parent}"/><child link="{child}"/>
        <origin xyz="{at}"/>{motion if axis else ""}{mimic}</joint>"""


def planar_arm(side, y):
    return (
        joint(f"{side}_shoulder", "chest", f"{side}_upper", f"0 {y} 0", Z, rod("cylinder", 0.03, 0.04, 0.26))
        + joint(f"{side}_elbow", f"{side}_upper", f"{side}_lower", "0.3 0 0", Z, rod("cylinder", 0.02, 0.04, 0.26))
        + joint(f"{side}_mount", f"{side}_lower", f"{side}_tcp", "0.3 0 0")
        + joint(f"{side}_grip", f"{side}_tcp", f"{side}_jaw", "0 0 0", Y, ball(0.01, "0 0 0"), (0, 0.03), "prismatic")
    )


# The head's beak reaches down to the height of the arms.
TORSO = (
    joint("waist", "base", "chest", "0 0 0.5", Z, box("0.1 0.2 0.1"))
    + joint("pan", "chest", "head", "0 0 0.2", Z, ball(0.04, "0.45 0 -0.2"), (-3, 3))
    + planar_arm("left", 0.25)
    + planar_arm("right", -0.25)
)
TOOLS = ["left_tcp", "right_tcp"]

# A rod on the upper arm follows the elbow. Were the elbow to turn far, the rod would come down on the turret.
ROD = (
    joint("turn", "base", "turret", "0 0 0.2", Z, box("0.8 0.2 0.1"))
    + joint("shoulder", "turret", "upper", "0 0 0.22", Y, box("0.06 0.06 0.5", "0 0 0.25"), (-0.3, 0.3))
    + joint("elbow", "upper", "lower", "0 0 0.55", Y, box("0.3 0.05 0.05", "0.2 0 0"))
    + joint("crank", "upper", "rod", "0.05 0 0", Y, rod("cylinder", 0.02, 0, 0.3), follows=("elbow", 1))
)

# A gas spring from the turret to a lever on the upper arm. Its two mimics only approximate the closed loop, so the
# piston meets the lever at zero and drifts off it elsewhere.
UPPER_ARM = box("0.12 0.12 1.0", "0 0 0.5") + box("0.22 0.1 0.08", "-0.11 0 0")
PISTON = rod("cylinder", 0.03, 0.2, 0.68)
BALANCED = (
    joint("axis_1", "base", "turret", "0 0 0.25", Z, box("1.1 0.4 0.3", "-0.1 0 0"), (-2.9, 2.9))
    + joint("axis_2", "turret", "upper", "0.32 0 0.55", Y, UPPER_ARM, (-1.1, 1.4))
    + joint("axis_3", "upper", "forearm", "0 0 1.07", Y, box("1.2 0.1 0.1", "0.6 0 0"), (-2, 1.2))
    + joint("swing", "turret", "tube", "-0.55 0 0.55", Y, rod("cylinder", 0.08, 0, 0.3), follows=("axis_2", -0.25))
    + joint("stroke", "tube", "piston", "0 0 0", X, PISTON, kind="prismatic", follows=("axis_2", 0.08))
)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Gives the robot, whose URDF as it was written is `source.urdf`, beside its folder."""

    def make(joints, tool, **options):
        folder = tmp_path_factory.mktemp("tree")
        base = f'<link name="base">{box("0.2 0.2 0.1")}</link>'
        (folder / "source.urdf").write_text(f'<robot name="tree">{base}{joints}</robot>')
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(bodies, "TRIALS", 0)
            return import_robot(folder / "source.urdf", folder / "robot", tool=tool, **options)

    return make


@pytest.fixture(scope="module")
def two_arms(imported):
    return imported(TORSO, TOOLS, fingers={"pan": 3})


@pytest.fixture(scope="module")
def one_arm(imported):
    return imported(TORSO, "left_tcp", fingers={"pan": 3})


@pytest.fixture(scope="module")
def with_rod(imported):
    return imported(ROD, "lower")


@pytest.fixture(scope="module")
def balanced(imported):
    return imported(BALANCED, "forearm")


class Source:
    """The robot as pinocchio reads the URDF that it was imported from."""

    def __init__(self, robot):
        self.robot = robot
        urdf = str(robot.folder.with_name("source.urdf"))
        self.model = pin.buildModelFromUrdf(urdf, mimic=False)
        self.data = self.model.createData()
        self.geometry = pin.buildGeomFromUrdf(self.model, urdf, pin.COLLISION)

    def place(self, q, fingers=None):
        positions = dict(zip(self.robot.model.names[1:], self.robot.configuration(q, fingers), strict=True))
        pin.framesForwardKinematics(self.model, self.data, np.array([positions[name] for name in self.model.names[1:]]))

    def pose(self, link):
        return self.data.oMf[self.model.getBodyId(link)].homogeneous

    def shapes(self, link):
        for part in self.geometry.geometryObjects:
            if self.model.frames[part.parentFrame].name == link:
                pose = self.data.oMi[part.parentJoint] * part.placement
                yield part.geometry, coal.Transform3s(pose.rotation, pose.translation)

    def gap(self, first, second):
        pairs = ((*a, *b) for a in self.shapes(first) for b in self.shapes(second))
        return min(coal.distance(*pair, coal.DistanceRequest(), coal.DistanceResult()) for pair in pairs)

    def least_gap(self, trajectory, fingers=None):
        gaps = []
        for q in trajectory.sample(0.01).q:
            self.place(q, fingers)
            gaps += [self.gap(*pair) for pair in checked_pairs(self.robot)]
        return min(gaps)


def checked_pairs(robot):
    return {frozenset((robot.bodies[i].name, robot.bodies[j].name)) for i, j in robot.pairs}


def is_checked(robot, first, second):
    return {first, second} in checked_pairs(robot)


def test_every_joint_that_leads_to_a_tool_is_planned(two_arms):
    assert two_arms.tools == tuple(TOOLS)
    assert two_arms.joint_names == ("waist", "left_shoulder", "left_elbow", "right_shoulder", "right_elbow")
    assert (two_arms.finger_names, two_arms.fingers) == (("left_grip", "right_grip", "pan"), (0.03, 0.03, 3))


def test_each_link_is_where_its_urdf_puts_it(two_arms, one_arm, balanced):
    rng = np.random.default_rng(0)
    for robot in (two_arms, one_arm, balanced):
        q = rng.uniform(robot.limits.lower, robot.limits.upper)
        fingers = rng.uniform(0, 0.03, len(robot.fingers))
        data = robot.model.createData()
        pin.framesForwardKinematics(robot.model, data, robot.configuration(q, fingers))
        source = Source(robot)
        source.place(q, fingers)
        for body in robot.bodies:
            ours = data.oMf[robot.model.getBodyId(body.name)].homogeneous
            np.testing.assert_allclose(ours, source.pose(body.name), atol=1e-12)


def test_pairs_follow_parents(two_arms):
    assert not is_checked(two_arms, "chest", "right_upper")
    assert not is_checked(two_arms, "chest", "head")
    for first, second in [("left_upper", "right_upper"), ("left_lower", "right_upper"), ("head", "right_upper")]:
        assert is_checked(two_arms, first, second)


def test_two_tools_may_share_a_link(imported):
    robot = imported(ROD + joint("lens", "lower", "camera", "0.1 0 0.1"), ["lower", "camera"])
    assert robot.joint_names == ("turn", "shoulder", "elbow")
    np.testing.assert_allclose(robot.tool_pose([0, 0, 0], "camera")[:3, 3], [0.1, 0, 1.07])


def test_the_command_takes_several_tools(two_arms, tmp_path, capsys):
    main(["add-robot", str(two_arms.urdf), "--out", str(tmp_path / "both"), "--tool", *TOOLS])
    assert "5 joints to left_tcp and right_tcp" in capsys.readouterr().out
    assert json.loads((tmp_path / "both/robot.json").read_text())["other_tools"] == ["right_tcp"]


def test_the_arm_that_is_not_planned_stays_movable(one_arm):
    assert one_arm.finger_names == ("left_grip", "pan", "right_shoulder", "right_elbow", "right_grip")
    assert one_arm.fingers == (0.03, 3, 0, 0, 0)
    assert is_checked(one_arm, "left_lower", "right_lower")
    assert not is_checked(one_arm, "head", "right_lower")


def test_a_pair_that_touches_only_where_the_head_rests_is_still_checked(imported):
    """At rest, the head's beak is inside the arm's hub however the arm turns."""
    arm = joint("turn", "base", "post", "0 0 0.2", Z) + joint("tilt", "post", "arm", "0 0 0", X, ball(0.05, "0 0 0"))
    head = joint("pan", "base", "head", "0.3 0 0.2", Z, ball(0.02, "-0.3 0 0"))
    robot = imported(arm + head, "arm", home=0)
    assert is_checked(robot, "arm", "head")
    assert "No plan can start at home: arm touches head" in robot.notes


def test_a_fixture_that_a_finger_touches_only_at_rest_is_still_checked(imported):
    arm = joint("turn", "base", "arm", "0 0 0.5", Z, ball(0.02, "0.3 0 0"))
    probe = joint("reach", "arm", "probe", "0.3 0 0", "0 0 -1", ball(0.02, "0 0 0"), (0, 0.3), "prismatic")
    table = joint("bolts", "base", "table", "0 0 0.15", geometry=box("2 2 0.1"))
    robot = imported(arm + probe + table, "arm", home=0)
    assert robot.fixtures.names == ("table",)
    assert ("table", "probe") not in robot.fixtures.allowed


def test_joints_outside_the_hand_are_locked_when_the_bodies_would_not_fit(imported, monkeypatch):
    monkeypatch.setattr("cnp_planner.world.importing.budget.BODIES", 9)
    robot = imported(TORSO, "left_tcp", fingers={"pan": 3, "right_grip": 0.01})
    assert robot.locked == {"right_grip": 0.01}
    assert robot.finger_names == ("left_grip", "pan", "right_shoulder", "right_elbow")
    assert len(robot.bodies) == 8


def test_a_linkage_keeps_its_own_shape(with_rod):
    assert (with_rod.linkage_names, with_rod.finger_names) == (("crank",), ())
    assert with_rod.configuration([0.1, 0.2, 0.3]).tolist() == [0.1, 0.2, 0.3, 0.3]
    [hull] = next(body.hulls for body in with_rod.bodies if body.name == "rod")
    np.testing.assert_allclose(np.ptp(hull, axis=0), [0.3, 0.04, 0.04], atol=1e-3)
    assert is_checked(with_rod, "turret", "rod")
    assert is_checked(with_rod, "lower", "rod")


def test_only_the_pin_of_a_balancer_goes_unchecked(balanced):
    assert balanced.linkage_names == ("swing", "stroke")
    assert "close the loop of a linkage: upper and piston" in " ".join(balanced.notes)
    for first, second in [("upper", "tube"), ("turret", "piston"), ("forearm", "tube"), ("forearm", "piston")]:
        assert is_checked(balanced, first, second)


def test_a_joint_on_a_linkage_is_locked(imported):
    robot = imported(ROD + joint("wave", "rod", "flag", "0.3 0 0", Z), "lower", fingers={"wave": 0.5})
    assert (robot.finger_names, robot.locked) == ((), {"wave": 0.5})


@pytest.mark.parametrize(("multiplier", "upper"), [(-2, np.inf), (0.5, 4 * np.pi)])
def test_a_joint_is_continuous_only_if_a_turn_brings_its_linkage_back(imported, multiplier, upper):
    arm = joint("turn", "base", "arm", "0 0 0.2", Z, ball(0.02, "0.3 0 0"), kind="continuous")
    gear = joint("gear", "base", "cam", "0 0 0.4", Z, ball(0.02, "0.1 0 0"), follows=("turn", multiplier))
    assert imported(arm + gear, "arm").limits.upper.tolist() == [upper]


def test_a_driver_must_hold_up_its_linkage(imported):
    weight = '<inertial><origin xyz="0.3 0 0"/><mass value="100"/></inertial>'
    arm = joint("lift", "base", "arm", "0 0 0.5", Y, ball(0.02, "0.3 0 0"), (-0.5, 0.5))
    lever = joint("lever", "base", "counterweight", "0 0.3 0.5", Y, weight, follows=("lift", 1))
    with pytest.raises(ValueError, match="'lift' has 100 and needs 28"):
        imported(arm + lever, "arm")


def test_plans_take_both_tools_to_their_goals(two_arms):
    source = Source(two_arms)
    source.place([0.3, -0.4, 0.2, 0.2, -0.6])
    goals = {tool: source.pose(tool) for tool in TOOLS}
    trajectory = cnp.plan(two_arms.home, goals, robot=two_arms, timeout=10)
    assert source.least_gap(trajectory) > 0
    for tool, goal in goals.items():
        np.testing.assert_allclose(source.pose(tool), goal, atol=2e-3)


def test_plans_keep_the_arms_apart(two_arms):
    with pytest.raises(cnp.GoalInCollision, match=r"left_.*right_|right_.*left_"):
        cnp.plan(two_arms.home, cnp.JointGoal([0, -0.7, 0, 0.7, 0]), robot=two_arms)


@pytest.mark.parametrize(("blocking", "link"), [({"pan": 0}, "head"), ({"right_shoulder": 0.7}, "right_")])
def test_plans_take_the_other_joints_from_the_start(one_arm, blocking, link):
    start = dict.fromkeys(one_arm.joint_names, 0.0)
    goal = cnp.JointGoal([0, -0.55, 0])
    assert Source(one_arm).least_gap(cnp.plan(start, goal, robot=one_arm)) > 0
    with pytest.raises(cnp.GoalInCollision, match=link):
        cnp.plan(start | blocking, goal, robot=one_arm)


def test_plans_see_a_rod_where_it_is(with_rod):
    trajectory = cnp.plan([0, 0, 0], cnp.JointGoal([1, 0, 0]), robot=with_rod)
    assert trajectory.joint_names == with_rod.joint_names
    source = Source(with_rod)
    assert source.least_gap(trajectory) > 0
    assert source.gap("turret", "rod") == pytest.approx(0.15)
    with pytest.raises(cnp.GoalInCollision, match="rod"):
        cnp.plan([0, 0, 0], cnp.JointGoal([0, 0, 0.7]), robot=with_rod)


def test_plans_move_a_balanced_arm_through_its_range(balanced):
    for goal in ([1, 1.3, -1], [-2, -1, 0.5]):
        assert Source(balanced).least_gap(cnp.plan([0, 0, 0], cnp.JointGoal(goal), robot=balanced, timeout=10)) > 0


def test_plans_do_not_sweep_a_balancer_through_an_obstacle(balanced):
    """The tube rises as the arm leans forward, and nothing else comes near this ball."""
    scene = cnp.Scene([cnp.Sphere(0.02, pose=cnp.Pose((-0.3, 0, 0.95)), name="lamp")])
    assert cnp.plan([0, 0, 0], cnp.JointGoal([0, 0.2, 0]), robot=balanced, scene=scene).duration > 0
    with pytest.raises(cnp.GoalInCollision, match=r"tube.*lamp|lamp.*tube"):
        cnp.plan([0, 0, 0], cnp.JointGoal([0, 1.2, 0]), robot=balanced, scene=scene)


@pytest.mark.parametrize(
    "geometry", [ball(0.2, "0.5 0 0"), rod("capsule", 0.2, 0.4, 0.6), rod("cylinder", 0.2, 0.4, 0.6)]
)
def test_plans_measure_a_round_link_exactly(imported, geometry):
    robot = imported(joint("turn", "base", "arm", "0 0 0.5", Z, geometry), "arm")
    for angle in np.linspace(0, 1, 7):
        pin_head = cnp.Sphere(0.01, pose=cnp.Pose((0.5, 0.215 * np.cos(angle), 0.5 + 0.215 * np.sin(angle))))
        assert cnp.nearest([0], scene=cnp.Scene([pin_head]), robot=robot).distance == pytest.approx(0.005, abs=5e-5)
