"""Generated problems for each feature of `plan`. The checker, not the planner, decides that their ends are valid."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import checker
import numpy as np
import pinocchio as pin
import surfaces
from demands import Demands
from franka import CYCLE
from generated import obstacles_of
from mesh_or_cloud import MeshOrCloud
from problem_file import Obstacle
from specs import PANDA, SHIPPED, Spec
from torques import needed_torques, torque_share

import cnp_planner as cnp
from cnp_planner.learning.problems import Case, cases

PAYLOAD, LINE, GRASPS, TILT, ITEMS, BALL = 3.0, 0.1, 32, 0.1, 100_000, 0.002
SUPPORTS = ("first support", "second support")
_LEAST_GAP, _MOST_TORQUE = 3e-4, 0.93  # At a valid end.

Rng = np.random.Generator


class Trial(NamedTuple):
    """The plain problem, and the goal and the keywords of `plan` that ask for the feature in it."""

    case: Case
    goal: Any
    options: dict[str, Any]
    surface: MeshOrCloud | None = None  # The checker's copy of a scene in `options`.
    scene_seconds: float = 0.0  # To make that scene.
    spec: Spec | None = None  # Of a robot that is not shipped.

    @property
    def obstacles(self) -> Sequence[Obstacle | MeshOrCloud]:
        return [self.surface] if self.surface else obstacles_of(self.case.scene)

    @property
    def demands(self) -> Demands:
        fields = {key: value for key, value in self.options.items() if key in Demands._fields}
        if "tool" in fields:
            fields["tool"] = pin.SE3(fields["tool"].matrix)
        if "holding" in self.options:
            fields["held"] = _by_tool(_held_obstacles, self.options["holding"])
        return Demands(**fields, spec=self.spec or SHIPPED.get(self.case.robot.name, PANDA))


def _by_tool(convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert one tool's value, or each in a dict by tool."""
    return {tool: convert(own) for tool, own in value.items()} if isinstance(value, Mapping) else convert(value)


def _held_obstacles(held: Any) -> Sequence[Obstacle]:
    return obstacles_of(cnp.Scene(held if isinstance(held, Sequence) else [held]))


def _target(goal: cnp.Pose | cnp.PositionGoal) -> checker.Target:
    return np.asarray(goal.position) if isinstance(goal, cnp.PositionGoal) else pin.SE3(goal.matrix)


def trials(feature: str, seed: int, spec: Spec = PANDA) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    return filter(None, (FEATURES[feature](case, rng) for case in cases(cnp.load_robot(spec.name), seed)))


def judged(trial: Trial, trajectory: cnp.Trajectory, spec: Spec | None = None) -> tuple[list[str], list[str]]:
    """The faults and the lapses. `spec` is for an arm that is not shipped."""
    q = trajectory.sample(CYCLE).q
    demands = trial._replace(spec=spec or trial.spec).demands
    demands = demands._replace(least_gap=trajectory.least_gap, least_self_gap=trajectory.least_self_gap)
    if "qd0" in trial.options:  # A moving start may lack the headway that is asked for.
        demands = demands._replace(headway=trajectory.headway)
    goal = trial.goal[trajectory.goal_index] if isinstance(trial.goal, list) else trial.goal
    if isinstance(goal, Mapping):
        demands = demands._replace(guided=list(goal))
    clearance = trial.options.get("clearance", checker.CLEARANCE)
    verdict = checker.check_motion(q, trial.obstacles, trajectory.fingers, clearance, demands)
    missed = checker.missed_ends(q, trial.case.q0, _by_tool(_target, goal), demands)
    return [*missed, *verdict.faults], verdict.lapses


def timed(trial: Trial, timeout: float) -> tuple[cnp.Trajectory | str, float]:
    """The plan or the error, and the seconds taken."""
    options, began = {"scene": trial.case.scene, "robot": trial.case.robot, **trial.options}, perf_counter()
    try:
        return cnp.plan(trial.case.q0, trial.goal, timeout=timeout, **options), perf_counter() - began
    except cnp.PlanningError as error:
        return f"{type(error).__name__}: {error}", perf_counter() - began


def plain(case: Case) -> Trial:
    return Trial(case, case.goal, {})


def _held(case: Case, rng: Rng) -> Trial | None:
    radius, height = rng.uniform(0.015, 0.035), rng.uniform(0.04, 0.12)
    label: dict[str, Any] = {"pose": cnp.Pose((0, 0, height / 2 - 0.02)), "name": "part"}
    shapes = [
        cnp.Box((rng.uniform(0.03, 0.15), 2 * radius, height), **label),
        cnp.Cylinder(radius, height, **label),
        cnp.Capsule(radius, height / 2, **label),
        cnp.Sphere(radius, **label),
    ]
    return if_valid(Trial(case, case.goal, {"holding": shapes[rng.integers(len(shapes))], "payload": 0.0}))


def _placed(case: Case, rng: Rng) -> Trial | None:
    """The part rests on a plate at each end."""
    height, pose = rng.uniform(0.04, 0.08), cnp.Pose((0, 0, 0.015))
    parts = cnp.Cylinder(0.025, height, pose=pose, name="part"), cnp.Box((0.05, 0.05, height), pose=pose, name="part")
    below, ends = (
        pose @ cnp.Pose((0, 0, height / 2 + 0.005)),
        (cnp.forward_kinematics(case.q0, robot=case.robot), case.goal),
    )
    plates = [
        cnp.Box((0.15, 0.15, 0.01), pose=end @ below, name=name) for end, name in zip(ends, SUPPORTS, strict=True)
    ]
    options = {"holding": parts[rng.integers(2)], "payload": 0.0}
    return if_valid(Trial(case._replace(scene=case.scene.add(*plates)), case.goal, options))


def _payload(case: Case, rng: Rng) -> Trial | None:
    return if_valid(Trial(case, case.goal, {"payload": PAYLOAD}))


def _approach(case: Case, rng: Rng) -> Trial | None:
    return Trial(case, case.goal, {"approach": LINE}) if _has_line(case, case.q_goal) else None


def _retreat(case: Case, rng: Rng) -> Trial | None:
    return Trial(case, case.goal, {"retreat": LINE}) if _has_line(case, case.q0) else None


def _goals(case: Case, rng: Rng) -> Trial:
    turns = 2 * np.pi / GRASPS * rng.permutation(GRASPS)
    return Trial(case, [case.goal @ cnp.Pose(rpy=(0, 0, turn)) for turn in turns], {})


def _position(case: Case, rng: Rng) -> Trial:
    return Trial(case, cnp.PositionGoal(case.goal.position), {})


def _tool(case: Case, rng: Rng) -> Trial:
    offset = cnp.Pose(rng.uniform((-0.05, -0.05, 0), (0.05, 0.05, 0.15)), rpy=rng.uniform(-1, 1, 3))
    return Trial(case, case.goal @ offset, {"tool": offset})


def _tilt(case: Case, rng: Rng) -> Trial | None:
    """A cube is carried to a goal that points down, from the start's place with the hand as upright as there."""
    place = cnp.forward_kinematics(case.q0, robot=case.robot).position
    if case.goal.rotation[2, 2] > -0.98 or np.linalg.norm(place - case.goal.position) < 0.2:
        return None
    start = cnp.Pose(place, quat_xyzw=case.goal.quat_xyzw) @ cnp.Pose(rpy=(0, 0, rng.uniform(-1.5, 1.5)))
    cube = cnp.Box((0.04, 0.04, 0.04), name="part")
    try:
        q0 = cnp.inverse_kinematics(start, scene=case.scene, robot=case.robot, holding=cube)
    except cnp.PlanningError:
        return None
    return if_valid(Trial(case._replace(q0=q0), case.goal, {"holding": cube, "payload": 0.0, "max_tilt": TILT}))


def _moving(case: Case, rng: Rng) -> Trial | None:
    """The start is part of the way along a plan, so the rest of that plan shows that there is a motion."""
    try:
        trajectory = cnp.plan(case.q0, case.goal, scene=case.scene, robot=case.robot, timeout=0.25)
    except cnp.PlanningError:
        return None
    state = trajectory.at(rng.uniform(0.1, 0.9) * trajectory.duration)
    return Trial(case._replace(q0=state.q), case.goal, {"qd0": state.qd})


def _mesh(case: Case, rng: Rng) -> Trial | None:
    if not len(case.scene):
        return None
    vertices, faces = surfaces.triangles(obstacles_of(case.scene), ITEMS)
    return _in_place_of_scene(
        case, MeshOrCloud("mesh", vertices[faces]), lambda: cnp.Mesh.from_triangles(vertices, faces)
    )


def _cloud(case: Case, rng: Rng) -> Trial | None:
    if not len(case.scene):
        return None
    points = surfaces.points(obstacles_of(case.scene), ITEMS, BALL, rng)
    return if_valid(
        _in_place_of_scene(case, MeshOrCloud("cloud", points[:, None], BALL), lambda: cnp.PointCloud(points, BALL))
    )


def _in_place_of_scene(case: Case, surface: MeshOrCloud, shape: Callable[[], cnp.Mesh | cnp.PointCloud]) -> Trial:
    began = perf_counter()
    scene = cnp.Scene([shape()])
    return Trial(case, case.goal, {"scene": scene}, surface, perf_counter() - began)


def if_valid(trial: Trial) -> Trial | None:
    demands, obstacles = trial.demands, trial.obstacles
    arm = checker.loaded(demands)
    ends = demands.spec.path(np.array([trial.case.q0, trial.case.q_goal]))
    for gap in arm.gaps(obstacles, ends, _LEAST_GAP):
        if (gap.link, gap.other) != ("part", SUPPORTS[gap.sample]):
            return None
    holding = np.vstack([needed_torques(arm.model, np.tile(end, (3, 1)), demands) for end in ends])
    return trial if torque_share(holding, demands.spec) < _MOST_TORQUE else None


def _has_line(case: Case, q: np.ndarray) -> bool:
    """Whether the tool can draw back from `q` with room to spare, for the line and a little more to turn in."""
    arm = (spec := SHIPPED[case.robot.name]).arm
    data, frame, line = arm.model.createData(), arm.model.getFrameId(spec.tool, pin.BODY), list(spec.path(q[None]))
    end = arm.pose(spec.tool, line[0])
    for back in np.arange(0.005, LINE + 0.021, 0.005):
        target, at = end * pin.SE3(np.eye(3), np.array([0, 0, -back])), line[-1].copy()
        for _ in range(3):
            jacobian = pin.computeFrameJacobian(arm.model, data, at, frame)
            error = pin.log6(arm.pose(spec.tool, at).actInv(target)).vector
            at += np.linalg.lstsq(jacobian, error)[0]
        if np.abs(error).max() > 1e-5 or (at[: len(q)] < spec.lower).any() or (at[: len(q)] > spec.upper).any():
            return False
        line.append(at)
    path = np.array(line[1:])
    folded = any(capsules.gaps((), path, 0.0) for capsules in spec.capsules)
    return not (folded or arm.gaps(obstacles_of(case.scene), path, checker.CLEARANCE))


FEATURES: dict[str, Callable[[Case, Rng], Trial | None]] = {
    "held": _held,
    "placed": _placed,
    "payload": _payload,
    "approach": _approach,
    "retreat": _retreat,
    "goals": _goals,
    "position": _position,
    "tool": _tool,
    "tilt": _tilt,
    "moving": _moving,
    "mesh": _mesh,
    "cloud": _cloud,
}
