"""The checker on two arms, mounted arms, linkages and round links, in motions that are made to have each fault."""

import composed
import numpy as np
import pinocchio as pin
import pytest
from checker import check_motion, missed_ends
from demands import Demands
from problem_file import Obstacle, Placement
from specs import FR3, PANDA, UR5, Linkage, Spec
from torques import needed_torques

READY = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])
BOTH = np.tile(READY, 2)
LEFT, RIGHT = "left/panda_hand_tcp", "right/panda_hand_tcp"
REACH = PANDA.arm.pose(PANDA.tool, PANDA.path(READY[None])[0]).translation


def pose(position=(0, 0, 0), rpy=(0, 0, 0)):
    return pin.SE3(pin.rpy.rpyToMatrix(*rpy), np.array(position, float))


def facing(metres, other=PANDA):
    return composed.combined({"left": PANDA, "right": composed.mounted(other, pose((metres, 0, 0), (0, 0, np.pi)))})


def ball(name, radius, position=(0, 0, 0)):
    return Obstacle(name, "sphere", {"radius": radius}, Placement(tuple(position), (0, 0, 0, 1)))


def swing(middle, direction, seconds=2.0):
    u = np.linspace(0, 1, round(1000 * seconds) + 1)
    return middle + np.outer(2 * u**3 * (10 - 15 * u + 6 * u**2) - 1, direction)


def verdict_of(q, spec, obstacles=(), fingers=None, **demands):
    fingers = list(spec.fingers.values()) if fingers is None else fingers
    return check_motion(q, obstacles, fingers, demands=Demands(spec=spec, **demands))


def kinds(notes):
    return [note.partition(":")[0] for note in notes]


APART = facing(1.0)
RIGHT_SWINGS = swing(BOTH, np.eye(14)[7])


def test_arms_meet_each_other():
    assert verdict_of(RIGHT_SWINGS, APART)[:2] == ([], [])
    [fault] = verdict_of(RIGHT_SWINGS, facing(0.68)).faults
    assert fault.startswith("collision: right/") and "from left/" in fault


@pytest.mark.parametrize(("gap", "faults", "lapses"), [(0.003, [], []), (0.001, [], [1]), (-0.001, ["collision"], [1])])
def test_loads_meet_each_other_even_under_one_name(gap, faults, lapses):
    """Each has a second shape, on an outstretched x axis."""
    ahead = 0.5 - REACH[0] - 0.02 - gap / 2
    load = [ball("part", 0.01), ball("tip", 0.02, (ahead, 0, 0))]
    verdict = verdict_of(RIGHT_SWINGS, APART, held={LEFT: load, RIGHT: load})
    assert (kinds(verdict.faults), kinds(verdict.lapses)) == (faults, ["self clearance"] * len(lapses))
    assert verdict.least_self_gap == pytest.approx(gap, abs=1e-5)


def test_the_first_arm_s_load_meets_the_second_arm():
    load = ball("part", 0.02, (1.0 - 2 * REACH[0], 0, -0.07))
    assert kinds(verdict_of(RIGHT_SWINGS, APART, held={LEFT: load}).faults) == ["collision"]


def test_a_tight_end_excuses_two_arms_only_while_both_are_near_it():
    """The balls are on the left arm's first axis, so turning that arm changes no gap."""
    load = {LEFT: [ball("left", 0.02, (-REACH[0], 0, -0.8))], RIGHT: [ball("right", 0.02, (1 - REACH[0], 0, -0.841))]}
    load[LEFT].append(ball("far from the axis", 0.01))
    for turn, lapses in ((0.05, []), (0.3, ["self clearance"])):
        q = swing(BOTH, turn * np.eye(14)[0])
        assert kinds(verdict_of(q, APART, held=load).lapses) == lapses


def test_each_tool_has_its_own_payload_speed_limit_tilt_and_goal():
    assert kinds(verdict_of(RIGHT_SWINGS, APART, payload={RIGHT: 15.0}).faults) == ["torque"]
    assert verdict_of(RIGHT_SWINGS, APART, payload={LEFT: 3.0, RIGHT: 3.0}).faults == []
    assert kinds(verdict_of(RIGHT_SWINGS, APART, max_tool_speed=0.57).lapses) == ["tool speed"]
    nod = swing(BOTH, 0.1 * np.eye(14)[12])
    assert kinds(verdict_of(nod, APART, max_tilt=0.1).faults) == ["tilt"]
    assert verdict_of(nod, APART, max_tilt=0.1, guided=[LEFT]).faults == []
    goals = {LEFT: REACH, RIGHT: np.array([1, 0, 0]) + REACH * (-1, -1, 1)}
    assert list(missed_ends(BOTH[None], BOTH, goals, Demands(spec=APART))) == []
    [miss] = missed_ends(RIGHT_SWINGS, RIGHT_SWINGS[0], goals, Demands(spec=APART))
    assert RIGHT in miss
    with pytest.raises(ValueError, match="no tool 'hand'"):
        verdict_of(nod, APART, payload={"hand": 1.0})


def test_the_second_arm_keeps_its_own_capsules_and_ramps():
    folded = np.array([0, -0.3, 0, -3.0, 0, 1.2, 0.785])
    q = swing(np.append(READY, (READY + folded) / 2), np.append(np.zeros(7), (folded - READY) / 2))
    assert any(fault.startswith("capsules") and "on right/" in fault for fault in verdict_of(q, APART).faults)
    mixed = facing(2.0, FR3)
    speeds = mixed.top_speeds(np.full((1, 14), 2.7), np.ones((1, 14)))[0]
    assert (speeds[0], speeds[7]) == (2.175, pytest.approx(0.4754, abs=1e-4))


def test_a_mounted_tool_has_its_place_its_shapes_and_its_weight():
    mount, tcp, home = pose((1, 2, 3), (np.pi / 2, 0, 0)), pose((0, 0, 0.2), (0.3, 0, 0)), np.zeros((3, 6))
    bare = composed.mounted(UR5, mount)
    spec = composed.with_tool(bare, tcp, [ball("", 0.03, (0, 0, 0.1))], 2.0, np.array([0, 0, 0.1]))
    flange = mount * UR5.arm.pose(UR5.tool, home[0])
    assert spec.arm.pose(spec.tool, home[0]).isApprox(flange * tcp, 1e-9)
    centre = flange.act(np.array([0, 0, 0.1]))
    speck = ball("speck", 0.0, flange.act(np.array([0, 0, 0.134])))
    assert verdict_of(home, spec, [speck]).least_gap == pytest.approx(0.004, abs=1e-6)
    loaded, empty = (needed_torques(one.arm.model, home, Demands(spec=one))[0, 0] for one in (spec, bare))
    moment = np.cross(centre - mount.translation, (0, 0, 2.0 * 9.81))
    assert loaded - empty == pytest.approx(moment @ mount.rotation[:, 2])


def crane(geometry):
    """A bare boom, a rod of 2 kg that mimics it, and a head that no plan moves."""
    inertia = '<mass value="2"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>'
    shape = f'<collision><origin xyz="0.5 0 0"/><geometry>{geometry}</geometry></collision>'
    links = {"boom": "", "rod": f'<inertial><origin xyz="0.5 0 0"/>{inertia}</inertial>{shape}', "head": shape}
    parts = [
        f'<link name="{name}">{contents}</link><joint name="{name}" type="continuous"><parent link="base"/>'
        f'<child link="{name}"/><axis xyz="0 1 0"/></joint>'
        for name, contents in links.items()
    ]
    urdf = f'<robot name="crane"><link name="base"/>{"".join(parts)}</robot>'
    limits = np.array([[-2], [2], [3], [20], [400], [40]])
    linkages = {"rod": Linkage(0, -2.0, 0.1)}
    return Spec("crane", urdf, "boom", ("boom",), {"head": 3.0}, *limits, frozenset(), linkages=linkages)


@pytest.mark.parametrize(
    ("geometry", "gap"),
    [
        ('<sphere radius="0.05"/>', np.hypot(0.053, 0.002) - 0.05),
        ('<cylinder radius="0.05" length="0.002"/>', np.hypot(0.003, 0.001)),
        ('<capsule radius="0.05" length="0.002"/>', np.hypot(0.053, 0.001) - 0.05),
    ],
)
def test_a_round_linkage_is_exactly_where_its_driver_puts_it(geometry, gap):
    speck = ball("speck", 0.0, (0.5 + 0.053 * np.cos(0.1), 0.053 * np.sin(0.1), 0.002))
    assert verdict_of(np.full((3, 1), 0.05), crane(geometry), [speck]).least_gap == pytest.approx(gap, abs=2e-6)


def test_a_linkage_loads_its_driver_and_meets_an_unplanned_joint_s_link():
    spec, q = crane('<sphere radius="0.05"/>'), swing([0.05], [0.3])
    torque = needed_torques(spec.arm.model, spec.path(np.full((3, 1), 0.05)), Demands(spec=spec))
    assert torque[0, 0] == pytest.approx(2 * 2 * 9.81 * 0.5)
    assert verdict_of(q, spec, [ball("on the head", 0.1, (-0.5, 0, 0))]).faults == []
    assert kinds(verdict_of(q, spec, fingers=[0.0]).faults) == ["collision"]
