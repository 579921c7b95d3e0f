"""What the user is asking for now, and planning it in the background. Nothing here knows of the page."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.planning.errors import NoPathFound, PlanningError
from cnp_planner.planning.planner import plan
from cnp_planner.planning.proposals import proposed_paths
from cnp_planner.planning.trajectory import Trajectory
from cnp_planner.world.joint_values import by_joint
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

HASTY, PATIENT = 0.02, 1.0  # Timeouts in seconds: for every question, and for one that the user rests on.
REST = 0.15  # Seconds without a newer question that count as resting.
PATH_POINTS = 64

Goal = Pose | dict[str, Pose]  # By tool, where there are several.


def as_start(robot: Robot, q: np.ndarray) -> dict[str, float]:
    """The planned joints and then the fingers, as the planner takes them."""
    return by_joint(q[: len(robot.home)], q[len(robot.home) :], robot)


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A scene with an obstacle moved. Moving a cloud is slow, so it is done once, and only if it is planned in."""

    before: Scene
    move: tuple[str, Pose] | None = None

    @cached_property
    def scene(self) -> Scene:
        return self.before.move(*self.move) if self.move else self.before


class Answer(NamedTuple):
    """A trajectory or the error in its place. The paths are the tools', as (paths, points, 3)."""

    trajectory: Trajectory | None
    error: Exception | None
    seconds: float
    path: np.ndarray
    proposals: np.ndarray


@dataclass(eq=False)
class Question:
    """It holds its own answer, so an answer cannot be taken for that of a later question."""

    start: np.ndarray  # The planned joints, then the fingers.
    goal: Goal
    arrangement: Arrangement
    answer: Answer | None = field(default=None, init=False)


class Session:
    """Plans the latest question and skips the rest. A long search has its own thread, so it delays no new question."""

    def __init__(self, robot: Robot, start: np.ndarray, goal: Goal, scene: Scene) -> None:
        self.robot = robot
        self.answered = threading.Event()
        self._closed = threading.Event()
        self._hasty, self._patient = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.question = Question(start, goal, Arrangement(scene))
        self.ask()

    def ask(self, **changes: Any) -> None:
        """Change the question's `start`, `goal` or `arrangement`. Returns at once; call it from one thread."""
        self.question = question = replace(self.question, **changes)
        self._hasty.submit(self._try_hastily, question).add_done_callback(Future.result)  # That logs any error.

    def goal_of(self, tool: str) -> Pose:
        goal = self.question.goal
        return goal[tool] if isinstance(goal, dict) else goal

    def move_goal(self, tool: str, pose: Pose) -> None:
        """The other tools keep theirs."""
        goal = self.question.goal
        self.ask(goal=goal | {tool: pose} if isinstance(goal, dict) else pose)

    def take_goal_as_start(self) -> None:
        if (answer := self.question.answer) and (trajectory := answer.trajectory):
            self.ask(start=np.append(trajectory.at(trajectory.duration).q, trajectory.fingers))

    def close(self) -> None:
        self._closed.set()
        self._hasty.shutdown()
        self._patient.shutdown()

    def _try_hastily(self, question: Question) -> None:
        if question is self.question:
            answer = answer_to(question, self.robot, HASTY)
            if isinstance(answer.error, NoPathFound):
                self._patient.submit(self._try_patiently, question).add_done_callback(Future.result)
            else:
                self._give(question, answer)

    def _try_patiently(self, question: Question) -> None:
        if question is self.question and not self._closed.wait(REST) and question is self.question:
            self._give(question, answer_to(question, self.robot, PATIENT))

    def _give(self, question: Question, answer: Answer) -> None:
        question.answer = answer
        self.answered.set()


def answer_to(question: Question, robot: Robot, timeout: float) -> Answer:
    path = proposals = np.empty((0, 2, 3))
    began = perf_counter()
    try:
        scene = question.arrangement.scene
        proposals = _tool_paths(robot, proposed_paths(as_start(robot, question.start), question.goal, scene, robot))
        began = perf_counter()
        trajectory = plan(as_start(robot, question.start), question.goal, scene=scene, robot=robot, timeout=timeout)
    except (PlanningError, ValueError) as error:
        return Answer(None, error.with_traceback(None), perf_counter() - began, path, proposals)
    seconds = perf_counter() - began
    path = _tool_paths(robot, trajectory.sample(trajectory.duration / PATH_POINTS).q[None])
    return Answer(trajectory, None, seconds, path, proposals)


def _tool_paths(robot: Robot, paths: np.ndarray) -> np.ndarray:
    points = [robot.tool_pose(q, tool)[:3, 3] for tool in robot.tools for path in paths for q in path]
    return np.reshape(points, (-1, paths.shape[1], 3))
