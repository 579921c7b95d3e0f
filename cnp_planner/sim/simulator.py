"""A robot among obstacles, in pybullet."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.planning.loads import Load, checked_hands
from cnp_planner.planning.request import checked_scene
from cnp_planner.sim.arm import add_arm
from cnp_planner.sim.camera import Camera
from cnp_planner.sim.client import Client, pybullet
from cnp_planner.sim.solids import BASE, NO_SHAPE, add_obstacle
from cnp_planner.world.checks import numbers, refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape

STEP = 0.001  # Seconds.
CONTACT_RANGE, DEFAULT_CONTACT_RANGE = 5e-4, 0.02
"""The share of a shape's size within which pybullet keeps a contact point. At the default, a near miss at speed is
taken for a blow. All of a process's engines share the setting, so it is changed only during a step."""
SOLVER_RESIDUAL = 1e-12  # At the default, torques are off by tenths of a newton metre.
MARK_RADIUS, MARK_RGBA = 0.025, (0.9, 0.15, 0.1, 1.0)

Pair = tuple[str, str]
Held = Shape | Sequence[Shape] | None


class Contact(NamedTuple):
    """A link or a load, an obstacle or another of those, and the metres between: negative in an overlap."""

    link: str
    other: str
    gap: float


class Simulator:
    """A robot with a fixed base, at home in a scene, in an engine of its own. Use it in a `with` block, or `close` it.

    As in the planner, links meet each other only in `robot.pairs`, and those that no plan moves meet no obstacle.
    `tool`, `holding` and `payload` are as in `plan`. Without `drawn`, large meshes and clouds are built much sooner,
    but pictures may lack obstacles.

    `client`, `arm`, `obstacles` (a list of body numbers for each, in the order of `scene`, which ends with the robot's
    fixtures) and `names` (by body and link) give access to the rest of pybullet.
    """

    def __init__(
        self,
        robot: Robot,
        scene: Scene | None = None,
        *,
        tool: str | Pose | None = None,
        holding: Held | Mapping[str, Held] = None,
        payload: float | Mapping[str, float] = 0.0,
        gui: bool = False,
        drawn: bool = True,
    ) -> None:
        if not isinstance(robot, Robot):
            raise refusal("robot", robot, "a Robot, from load_robot")
        self.robot, hands = checked_hands(robot, tool, holding, payload)
        self._loads = hands.loads or (Load(),) * len(self.robot.tools)
        self._offset = hands.offset
        scene = checked_scene(scene)
        self.client = Client(gui)
        self._drawn = drawn
        self.reset(scene)

    def reset(self, scene: Scene | None = None) -> None:
        """Start again in another scene, with the arm at home. Nothing that happened before has any effect.

        The arm is built anew: pybullet frees no shape otherwise, and its order of solving contacts has a memory.
        """
        robot = self.robot
        self.scene = robot.among(checked_scene(scene))
        self.client.resetSimulation()
        self.client.setGravity(*robot.model.gravity.linear)
        self.client.setPhysicsEngineParameter(fixedTimeStep=STEP, solverResidualThreshold=SOLVER_RESIDUAL)
        self.arm = add_arm(self.client, robot, self._loads, self._offset)
        self.obstacles = [add_obstacle(self.client, shape, self._drawn) for shape in self.scene]
        self._joints = self.arm.joints[: len(robot.joint_names)]
        self.names = {(self.arm.body, piece): name for piece, name in self.arm.pieces.items()}
        for bodies, name in zip(self.obstacles, self.scene.names, strict=True):
            self.names |= {(body, BASE): name for body in bodies}
        self._at_zero = robot.configuration(np.zeros(len(self._joints)))
        self._allowed: set[frozenset[str]] = set()
        self.allow(())
        self.place(robot.home, robot.fingers)

    def place(self, q: ArrayLike, fingers: Sequence[float], qd: ArrayLike | None = None) -> None:
        """Put the arm at `q` and the fingers at `fingers`, with the motors holding them. It is at rest, or has `qd`."""
        count = len(self._joints)
        positions = self.robot.configuration(
            numbers(q, count, "q"), numbers(fingers, len(self.robot.fingers), "fingers")
        )
        velocities = self._velocities(np.zeros(count) if qd is None else numbers(qd, count, "qd"))
        for joint, position, velocity in zip(self.arm.joints, positions, velocities, strict=True):
            self.client.resetJointState(self.arm.body, joint, position, velocity)
        self._fingers = list(fingers)
        self._drive(positions, velocities)

    def move(self, name: str, pose: Pose | ArrayLike) -> None:
        """Put an obstacle at another pose, as `Scene.move` does."""
        self.scene = self.scene.move(name, pose)
        for own, shape, bodies in zip(self.scene.names, self.scene, self.obstacles, strict=True):
            for body in bodies if own == name else ():
                self.client.resetBasePositionAndOrientation(body, shape.pose.position, shape.pose.quat_xyzw)

    def allow(self, pairs: Iterable[Pair]) -> None:
        """Until the next call, these pairs and the scene's own pass through each other and are not reported."""
        allowed = {frozenset(pair) for pair in (*self.scene.allowed, *pairs)}
        if changed := allowed ^ self._allowed:
            body, others = self.arm.body, chain(*self.obstacles)
            candidates = [((body, first), (body, second)) for first, second in self.arm.pairs]
            candidates += [((body, piece), (other, BASE)) for piece, other in product(self.arm.pieces, others)]
            for first, second in candidates:
                if (names := frozenset((self.names[first], self.names[second]))) in changed:
                    self.client.setCollisionFilterPair(body, second[0], first[1], second[1], names not in allowed)
        self._allowed = allowed

    def step(self, q: ArrayLike, qd: ArrayLike) -> None:
        """Simulate `STEP` seconds, in which the arm should leave `q` at the velocity `qd`.

        Each motor applies the torque, up to its effort limit, that gives `qd` and takes a tenth off the error in `q`.
        """
        count = len(self._joints)
        positions = self.robot.configuration(numbers(q, count, "q"), self._fingers)
        self._drive(positions, self._velocities(numbers(qd, count, "qd")))
        self.client.setPhysicsEngineParameter(contactBreakingThreshold=CONTACT_RANGE)
        self.client.stepSimulation()
        self.client.setPhysicsEngineParameter(contactBreakingThreshold=DEFAULT_CONTACT_RANGE)

    def state(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arm's positions and velocities, and the torques that its motors applied in the last step."""
        q, qd, _, torque = zip(*self.client.getJointStates(self.arm.body, self._joints), strict=True)
        return np.array(q), np.array(qd), np.array(torque)

    def tool_pose(self, tool: str | None = None) -> Pose:
        """Of one of the robot's tools, by default the first."""
        if tool not in (None, *self.arm.tools):
            raise refusal("tool", tool, f"one of {', '.join(self.arm.tools)}")
        link = self.arm.tools[tool or self.robot.tool]
        state = self.client.getLinkState(self.arm.body, link, computeForwardKinematics=True)
        return Pose(state[4], quat_xyzw=state[5])

    def within(self, reach: float) -> list[Contact]:
        """The pairs that are now at most `reach` metres apart. A link of several pieces may give several."""
        closest = self.client.getClosestPoints
        points = [point for body in chain(*self.obstacles) for point in closest(self.arm.body, body, reach)]
        points += [point for pair in self.arm.pairs for point in closest(self.arm.body, self.arm.body, reach, *pair)]
        return self._contacts(points, reach)

    def touching(self) -> list[Contact]:
        """The pairs that overlapped as the last step began."""
        return self._contacts(self.client.getContactPoints(self.arm.body), 0.0)

    def paint(self, name: str, rgb: tuple[float, float, float]) -> None:
        """Colour the links and obstacles that have this name. Each of red, green and blue runs from 0 to 1."""
        if not (parts := [part for part, called in self.names.items() if called == name]):
            raise refusal("name", name, f"one of {', '.join(dict.fromkeys(self.names.values()))}")
        for body, link in parts:
            self.client.changeVisualShape(body, link, rgbaColor=(*rgb, 1.0))

    def mark(self, position: ArrayLike) -> None:
        """Show a small red ball there, which nothing can touch."""
        ball = self.client.createVisualShape(pybullet.GEOM_SPHERE, radius=MARK_RADIUS, rgbaColor=MARK_RGBA)
        self.client.createMultiBody(0.0, NO_SHAPE, ball, numbers(position, 3, "position"))

    def render(self, camera: Camera) -> np.ndarray:
        """A uint8 (height, width, 3) picture, drawn on the processor. It needs no display."""
        return camera.picture(self.client)

    def points(self, camera: Camera) -> np.ndarray:
        """A depth camera's (height, width, 3) points in the base frame, the arm's too. NaN where it sees nothing."""
        return camera.points(self.client)

    def close(self) -> None:
        self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _velocities(self, qd: ArrayLike) -> np.ndarray:
        """Those of all the joints, whose positions are an affine function of the planned ones'."""
        return self.robot.configuration(qd) - self._at_zero

    def _drive(self, q: np.ndarray, qd: np.ndarray) -> None:
        targets = {"targetPositions": q.tolist(), "targetVelocities": qd.tolist(), "forces": self.arm.efforts}
        self.client.setJointMotorControlArray(self.arm.body, self.arm.joints, pybullet.POSITION_CONTROL, **targets)

    def _contacts(self, points: list[tuple[Any, ...]], reach: float) -> list[Contact]:
        contacts = []
        for _, body, other_body, link, other_link, _, _, _, gap, *_ in points:
            if other_body == body:
                link, other_link = (other_link, link) if (other_link, link) in self.arm.pairs else (link, other_link)
            elif link in self.arm.fixed:
                continue
            names = self.names[body, link], self.names[other_body, other_link]
            if gap <= reach and frozenset(names) not in self._allowed:
                contacts.append(Contact(*names, gap))
        return contacts
