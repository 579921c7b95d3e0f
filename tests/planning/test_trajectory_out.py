"""Trajectories as CSV, plots and ROS messages, and the examples that stream them."""

import csv
import json
import re
import sys
from contextlib import chdir
from dataclasses import asdict, replace
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pinocchio as pin
import pytest
from matplotlib import pyplot
from rosbags.typesys import Stores, get_typestore
from scipy.interpolate import BPoly, BSpline

import cnp_planner as cnp
from cnp_planner.learning.recordings import read_recording
from cnp_planner.world.robot import Mimic

MESSAGE = "trajectory_msgs/msg/JointTrajectory"


@pytest.fixture
def trajectory(detour):
    return cnp.plan(**detour)


def with_robot(trajectory, **changes):
    return replace(trajectory, robot=replace(trajectory.robot, **changes))


def nanoseconds(message):
    return np.array([10**9 * p["time_from_start"]["sec"] + p["time_from_start"]["nanosec"] for p in message["points"]])


def test_csv_holds_the_samples_exactly_and_reads_back_as_a_recording(trajectory, tmp_path):
    trajectory.to_csv(path := tmp_path / "new folder" / "é.csv", dt=0.007)
    np.testing.assert_array_equal(
        np.loadtxt(path, delimiter=",", skiprows=1), np.column_stack(trajectory.sample(0.007))
    )
    trajectory.save(path := tmp_path / "motion.CSV")
    assert path.read_text().split(",")[:9] == ["time", *trajectory.joint_names, "panda_joint1/velocity"]
    np.testing.assert_array_equal(read_recording(path, trajectory.robot), trajectory.sample().q)
    with pytest.raises(ValueError, match=r"motion.CSV: a CSV file holds only samples.*\.json"):
        cnp.Trajectory.load(path)


def test_json_under_a_csv_name_still_loads(trajectory, tmp_path):
    trajectory.save(tmp_path / "motion.json")
    assert cnp.Trajectory.load((tmp_path / "motion.json").rename(tmp_path / "old.csv")).duration == trajectory.duration


def test_joint_names_stay_text_in_a_spreadsheet(trajectory, tmp_path):
    odd = with_robot(trajectory, joint_names=("=1+1", "+a", "-b", "@SUM(A1)", 'say "x"', "c,=d", "épaule"))
    odd.to_csv(path := tmp_path / "motion.csv", 0.1)
    header = next(csv.reader(path.read_text(encoding="utf-8").splitlines()))
    assert len(header) == 22 and not any(cell[0] in "=+-@" for cell in header)
    np.testing.assert_array_equal(read_recording(path, odd.robot), odd.sample(0.1).q)


@pytest.mark.parametrize("dt", [0, -1, np.nan, "fast", 1e-6])
def test_a_bad_step_is_refused_and_loses_nothing(trajectory, tmp_path, dt):
    (path := tmp_path / "motion.csv").write_text("mine")
    for export in (trajectory.to_ros, lambda dt: trajectory.to_csv(path, dt)):
        with pytest.raises(ValueError, match="dt must be"):
            export(dt)
    assert path.read_text() == "mine"


def test_the_ros_message_survives_a_real_serialiser(trajectory):
    store, fields = get_typestore(Stores.ROS2_JAZZY), trajectory.to_ros(0.01)
    time, duration = (store.types[f"builtin_interfaces/msg/{name}"] for name in ("Time", "Duration"))
    header, point = store.types["std_msgs/msg/Header"], store.types[f"{MESSAGE}Point"]
    points = [
        point(**{key: duration(**value) if key == "time_from_start" else np.array(value) for key, value in one.items()})
        for one in fields["points"]
    ]
    head = header(**fields["header"] | {"stamp": time(**fields["header"]["stamp"])})
    wire = store.serialize_cdr(store.types[MESSAGE](**fields | {"header": head, "points": points}), MESSAGE)
    back = asdict(store.deserialize_cdr(wire, MESSAGE), dict_factory=lambda f: {k: v for k, v in f if k[0] != "_"})
    assert json.loads(json.dumps(back, default=np.ndarray.tolist)) == json.loads(json.dumps(fields)) == fields
    t, *states = trajectory.sample(0.01)
    np.testing.assert_allclose(nanoseconds(back) / 1e9, t, rtol=0, atol=1e-9)
    for key, state in zip(("positions", "velocities", "accelerations"), states, strict=True):
        np.testing.assert_array_equal([one[key] for one in back["points"]], state)


def test_quintics_through_the_default_points_are_the_proved_curve(trajectory):
    message, (t, q, _, _) = trajectory.to_ros(), trajectory.sample()
    states = [[point[key] for key in ("positions", "velocities", "accelerations")] for point in message["points"]]
    np.testing.assert_allclose(BPoly.from_derivatives(nanoseconds(message) / 1e9, states)(t), q, rtol=0, atol=1e-8)


def test_ros_times_rise_strictly_to_the_end(trajectory):
    random = np.random.default_rng(0)
    for dt, steps, extra in zip(
        10 ** random.uniform(-10, 1, 100), random.integers(2, 30, 100), [0, 2e-6] * 50, strict=True
    ):
        motion = replace(trajectory, duration=dt * (steps + extra))
        times, last = nanoseconds(message := motion.to_ros(dt)), message["points"][-1]
        assert times[0] == 0 and (np.diff(times) > 0).all() and times[-1] == round(motion.duration * 1e9)
        assert last["positions"] == motion.control_points[:, -1].tolist() and not any(last["velocities"])
        assert all(0 <= point["time_from_start"]["nanosec"] < 10**9 for point in message["points"])


def test_a_mimic_joint_is_not_commanded(trajectory):
    message = with_robot(trajectory, mimics=(Mimic("panda_joint5", "panda_joint3", 1.0, 0.0),)).to_ros(0.1)
    assert message["joint_names"] == [f"panda_joint{joint}" for joint in (1, 2, 3, 4, 6, 7)]
    assert [point["positions"] for point in message["points"]] == np.delete(trajectory.sample(0.1).q, 4, 1).tolist()


def test_the_plot_has_each_derivative_between_its_limits(trajectory, tmp_path):
    limits, names = trajectory.robot.limits, (r"$\frac$", *trajectory.joint_names[1:])
    limits = replace(limits, lower=np.append(-np.inf, limits.lower[1:]), upper=np.append(np.inf, limits.upper[1:]))
    figure = with_robot(trajectory, name=r"$\bad$", joint_names=names, limits=limits).plot(path := tmp_path / "a.svg")
    assert r"$\frac$" in path.read_text() and not pyplot.get_fignums()
    points = trajectory.control_points.T
    curve = BSpline(np.arange(-3, len(points) + 1) * trajectory.duration / (len(points) - 3), points, 3)
    for (joint, order), axes in np.ndenumerate(np.reshape(figure.axes, (7, 4))):
        (t, drawn), (_, low), (_, high) = (line.get_data() for line in axes.lines)
        expected = curve(t[:-1] + 1e-12, order)[:, joint]
        np.testing.assert_allclose(drawn[:-1], expected, atol=1e-6)
        most = (limits.upper, limits.velocity, limits.acceleration, limits.jerk)[order][joint]
        assert set(high) == {most} and set(low) == {-most if order else limits.lower[joint]}


def test_the_plot_follows_the_speed_limit_of_the_fr3():
    robot = cnp.load_robot("fr3")
    figure = cnp.plan(robot.home, cnp.JointGoal([2.6, *robot.home[1:]]), robot=robot, proposals=0).plot()
    assert pyplot.get_fignums() == [figure.number]
    pyplot.close(figure)
    q, (_, low, high) = figure.axes[0].lines[0].get_ydata(), (line.get_ydata() for line in figure.axes[1].lines)
    tighter = np.minimum(np.sqrt(12 * (2.9007 - q)) - 0.6599, np.sqrt(12 * (2.7501 - q)) - 0.3).clip(max=2.62)
    assert (high <= tighter).all() and (high > tighter - 0.08).all()
    assert high[-1] < 1.3 and set(low) == {-2.62}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The names that the page's code defines."""
    page = (Path(__file__).parents[2] / "docs/trajectories.md").read_text(encoding="utf-8")
    with chdir(tmp_path_factory.mktemp("examples")):
        exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
        assert Path("reach.png").read_bytes().startswith(b"\x89PNG")
    return SimpleNamespace(**names)


def short_move(robot, start=None, **options):
    start = robot.home if start is None else start
    return cnp.plan(start, cnp.JointGoal(start + 0.2), robot=robot, proposals=0, **options)


FR3, UR5 = cnp.load_robot("fr3"), cnp.load_robot("ur5", base="base")
UR_START = np.array([0.3, -1.4, 1.3, -1.5, -1.6, 0.2])
# Universal Robots' Denavit-Hartenberg tables: d, a and alpha of each joint.
ALPHAS = np.pi / 2 * np.array([1, 0, 0, 1, -1, 0])
CB3 = (0.089159, 0, 0, 0.10915, 0.09465, 0.0823), (0, -0.425, -0.39225, 0, 0, 0), ALPHAS
E_SERIES = (0.1625, 0, 0, 0.1333, 0.0997, 0.0996), (0, -0.425, -0.3922, 0, 0, 0), ALPHAS


@pytest.fixture
def franka(monkeypatch):
    """A stand-in for a pylibfranka.Robot at home, which loses two packets. `sent` has its commands."""
    monkeypatch.setitem(sys.modules, "pylibfranka", Mock(JointPositions=lambda q: SimpleNamespace(q=q)))
    sent, milliseconds = [], chain([0, 1, 3], repeat(1))
    loop = SimpleNamespace(
        readOnce=lambda: (None, SimpleNamespace(to_sec=lambda: next(milliseconds) / 1000)), writeOnce=sent.append
    )
    measured = FR3.home + 2e-4
    state = SimpleNamespace(q_d=list(FR3.home), q=list(measured), O_T_EE=list(FR3.tool_pose(measured).T.flat))
    return SimpleNamespace(read_once=lambda: state, start_joint_position_control=lambda _: loop, sent=sent)


def test_the_fr3_gets_the_planned_curve_on_time(examples, franka):
    examples.run_on_fr3(franka, trajectory := short_move(FR3))
    np.testing.assert_array_equal([command.q for command in franka.sent], np.delete(trajectory.sample().q, [2, 3], 0))
    assert [command.motion_finished for command in franka.sent] == [False] * (len(franka.sent) - 1) + [True]


@pytest.mark.parametrize(
    ("planned", "cause"),
    [
        (lambda: short_move(cnp.load_robot("panda"), FR3.home), "only the FR3"),
        (lambda: short_move(FR3, FR3.home + 2e-4), "where the arm is"),
        (lambda: short_move(FR3, qd0=np.full(7, 0.1)), "at rest"),
        (lambda: short_move(FR3, tool="fr3_link8"), "tool pose"),
    ],
    ids=["a Panda's plan", "from the measured position", "a moving start", "another tool"],
)
def test_the_fr3_is_not_moved_by_a_plan_that_does_not_fit(examples, franka, planned, cause):
    with pytest.raises(RuntimeError, match=cause):
        examples.run_on_fr3(franka, planned())
    assert not franka.sent


class Ur:
    """A stand-in for both of ur_rtde's interfaces. `fault` begins after ten commands, and `sent` has times and rows."""

    def __init__(self, monkeypatch, table=CB3, own_rate=125, tcp=None, fault=None):
        self.table, self.own_rate, self.tcp, self.fault = table, own_rate, tcp or cnp.Pose(), fault
        self.sent, self.clock = [], 0.0
        self.servoStop, self.stopScript = Mock(), Mock()
        monkeypatch.setitem(sys.modules, "rtde_control", SimpleNamespace(RTDEControlInterface=self.connect))
        monkeypatch.setitem(sys.modules, "rtde_receive", SimpleNamespace(RTDEReceiveInterface=lambda *_: self))

    def connect(self, hostname, frequency=-1.0):
        assert frequency <= self.own_rate
        self.period = 1 / (self.own_rate if frequency < 0 else frequency)
        return self

    def has(self, fault):
        return self.fault == fault and len(self.sent) >= 10

    def getActualQ(self):
        return UR_START.tolist()

    def getActualTCPPose(self):
        pose = cnp.Pose()
        for q, d, a, alpha in zip(UR_START, *self.table, strict=True):
            pose = pose @ cnp.Pose((0, 0, d), rpy=(0, 0, q)) @ cnp.Pose((a, 0, 0), rpy=(alpha, 0, 0))
        pose = pose @ self.tcp
        return [*pose.position, *pin.log3(pose.rotation)]

    def isProtectiveStopped(self):
        return self.has("protective stop")

    def isEmergencyStopped(self):
        return self.has("emergency stop")

    def getSpeedScalingCombined(self):
        return 0.5 if self.has("speed slider") else 1.0

    def initPeriod(self):
        return self.clock

    def waitPeriod(self, began):
        self.clock = began + self.period

    def servoJ(self, q, speed, acceleration, time, lookahead_time, gain, /):
        assert time == self.period and 0.03 <= lookahead_time <= 0.2 and 100 <= gain <= 2000
        if self.has("script ended"):
            return False
        self.sent.append((self.clock, q))
        return True


@pytest.mark.parametrize("own_rate", [125, 500])
@pytest.mark.parametrize("tcp", [None, cnp.Pose((0.01, 0, 0.15), rpy=(0, 0.3, 0))])
def test_a_ur_of_either_rate_gets_the_planned_curve_on_time(examples, monkeypatch, own_rate, tcp):
    ur = Ur(monkeypatch, own_rate=own_rate, tcp=tcp)
    examples.run_on_ur("stand-in", trajectory := short_move(UR5, UR_START, tool=tcp))
    times, rows = zip(*ur.sent, strict=True)
    np.testing.assert_allclose(rows, [trajectory.at(min(t, trajectory.duration)).q for t in times], rtol=0, atol=1e-9)
    assert times[-1] > trajectory.duration + 0.15 and ur.servoStop.called


@pytest.mark.parametrize(
    ("robot", "start", "controller", "cause"),
    [
        (UR5.with_base(None), UR_START, {}, "tool pose"),
        (UR5, UR_START, {"table": E_SERIES, "own_rate": 500}, "tool pose"),
        (UR5, UR_START, {"tcp": cnp.Pose((0, 0, 0.01))}, "tool pose"),
        (UR5, UR_START, {"tcp": cnp.Pose(rpy=(0, 0, 0.1))}, "tool pose"),
        (UR5, UR_START + 0.01, {}, "where the arm is"),
        (UR5, UR_START - 2 * np.pi * np.eye(6)[5], {}, "where the arm is"),
    ],
    ids=["base_link", "a UR5e", "a longer tool", "a turned tool", "another start", "a whole turn of the wrist"],
)
def test_a_ur_is_not_moved_by_a_plan_that_does_not_fit(examples, monkeypatch, robot, start, controller, cause):
    ur = Ur(monkeypatch, **controller)
    with pytest.raises(RuntimeError, match=cause):
        examples.run_on_ur("stand-in", short_move(robot, start))
    assert not ur.sent


@pytest.mark.parametrize("fault", ["protective stop", "emergency stop", "speed slider", "script ended"])
def test_a_ur_that_stops_or_slows_is_sent_nothing_more(examples, monkeypatch, fault):
    ur = Ur(monkeypatch, fault=fault)
    with pytest.raises(RuntimeError, match="stopped or slowed"):
        examples.run_on_ur("stand-in", short_move(UR5, UR_START))
    assert len(ur.sent) == 10 and ur.servoStop.called and ur.stopScript.called


def test_ros_gets_the_message_only_from_the_start(examples, monkeypatch):
    trajectory, ros = examples.again, Mock()
    for name in ("rosidl_runtime_py", "trajectory_msgs.msg"):
        monkeypatch.setitem(sys.modules, name, ros)
    names, start = trajectory.joint_names[::-1], trajectory.at(0.0).q[::-1]
    with pytest.raises(RuntimeError, match="where the arm is"):
        examples.run_on_ros(ros.publisher, trajectory, SimpleNamespace(name=names, position=start + 0.01))
    assert not ros.publisher.publish.called
    examples.run_on_ros(ros.publisher, trajectory, SimpleNamespace(name=names, position=start))
    ros.set_message_fields.assert_called_once_with(ros.publisher.publish.call_args.args[0], examples.message)
