"""The whole page, kept in step with a session."""

from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from cnp_planner.viewer.arm import Arm
from cnp_planner.viewer.obstacles import Obstacles, add_gizmo
from cnp_planner.viewer.opening import reach_of
from cnp_planner.viewer.panel import GREEN, ORANGE, Panel
from cnp_planner.viewer.session import Answer, Session
from cnp_planner.viewer.solids import draw, placing, pose_of
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot

FRAME = 1 / 30
GRACE = 0.1  # Seconds that a plan outlives its question, so that it does not flicker during a drag.
ARM_COLOUR, START_COLOUR, FIXTURE_COLOUR = (200, 205, 215), (90, 110, 150), (140, 145, 155)
EYE, TARGET, FIELD = (1.9, 0.75, 1.15), (0.25, 0.03, 0.2), 0.56  # In reaches, and radians from top to bottom.
GRID: dict[str, Any] = {"cell_size": 0.1, "cell_color": (230,) * 3, "section_size": 0.5, "section_color": (200,) * 3}
_NO_SEGMENTS = np.empty((0, 2, 3), np.float32)


class Page:
    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self.server = server
        self.session = session
        scene = server.scene
        robot = session.robot
        reach = reach_of(robot)
        _set_stage(server, _upright(robot), reach)
        self.panel = Panel(server.gui, session)
        self.arm = Arm(scene, "/arm", robot, ARM_COLOUR)
        self.start = Arm(scene, "/start", robot, START_COLOUR, opacity=0.2)
        self.path = _add_lines(scene, "/path", GREEN, 5)
        self.proposals = _add_lines(scene, "/proposals", ORANGE, 1.2)
        draw(scene, "/fixtures", dict(enumerate(robot.fixtures)), FIXTURE_COLOUR)
        self.obstacles = Obstacles(scene, session, 0.15 * reach, self.panel.show_selection)
        self.goals = {
            tool: add_gizmo(scene, f"/goal {number}", 0.15 * reach, **placing(session.goal_of(tool)))
            for number, tool in enumerate(robot.tools)
        }
        for tool, handle in self.goals.items():
            handle.on_update(partial(self._move_goal, tool))
        self.panel.release.on_click(self._deselect)
        self.answer: Answer | None = None
        self._refreshed = self._last_valid = perf_counter()

    def run(self) -> None:
        """Until interrupted."""
        while True:
            self.session.answered.wait(FRAME)
            self.session.answered.clear()
            self.refresh()

    def refresh(self) -> None:
        now = perf_counter()
        question = self.session.question
        if answer := question.answer:
            self._last_valid = now
        elif now - self._last_valid < GRACE:
            return
        with self.server.atomic():
            if changed := answer is not self.answer:
                self._show(answer)
            time = self.panel.advance(0.0 if changed else now - self._refreshed)
            trajectory = answer and answer.trajectory
            self.arm.show(np.append(trajectory.at(time).q, trajectory.fingers) if trajectory else question.start)
            self.start.show(question.start)
            self.proposals.visible = self.panel.proposals.value
        self._refreshed = now
        self.server.flush()

    def _show(self, answer: Answer | None) -> None:
        self.answer = answer
        self.panel.show(answer)
        self.path.points = _segments(answer.path) if answer else _NO_SEGMENTS
        self.proposals.points = _segments(answer.proposals) if answer else _NO_SEGMENTS

    async def _move_goal(self, tool: str, event: viser.TransformControlsEvent) -> None:
        """Viser runs coroutines in the order of their events, which it does not promise for functions."""
        if event.phase == "update":
            self.session.move_goal(tool, pose_of(self.goals[tool]))

    async def _deselect(self, _: viser.GuiEvent) -> None:
        await self.obstacles.select(None)


def _upright(robot: Robot) -> Pose:
    """The URDF's root, turned until its z axis points against gravity. That turns only a robot that is mounted."""
    turn, _ = Rotation.align_vectors(-robot.model.gravity.linear, robot.root.rotation[:, 2])
    return Pose(robot.root.position, quat_xyzw=(turn * Rotation.from_matrix(robot.root.rotation)).as_quat())


def _set_stage(server: viser.ViserServer, root: Pose, reach: float) -> None:
    """The view and the floor go by `root`, so they are the same whichever link is the base."""
    server.gui.configure_theme(control_width="small", show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    server.scene.configure_environment_map("city", environment_intensity=0.5)  # It comes with viser.
    server.scene.set_up_direction(root.rotation[:, 2])
    camera = server.initial_camera
    camera.position, camera.look_at = ((root @ Pose(reach * np.array(point))).position for point in (EYE, TARGET))
    camera.fov = FIELD
    server.scene.add_grid("/grid", 4 * reach, 4 * reach, **placing(root @ Pose((0, 0, -0.003))), **GRID)


def _add_lines(scene: viser.SceneApi, path: str, colour: str, pixels: float) -> viser.LineSegmentsHandle:
    rgb = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
    return scene.add_line_segments(path, _NO_SEGMENTS, rgb, thickness=pixels, thickness_units="screen")


def _segments(paths: np.ndarray) -> np.ndarray:
    return np.stack([paths[:, :-1], paths[:, 1:]], axis=2).reshape(-1, 2, 3)
