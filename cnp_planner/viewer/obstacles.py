"""The obstacles on the page, and selecting and dragging one."""

from collections.abc import Callable

import viser

from cnp_planner.viewer.session import Arrangement, Session
from cnp_planner.viewer.solids import draw, grip_of, placing, pose_of
from cnp_planner.world.bvh import BvhShape
from cnp_planner.world.checks import MAX_LENGTH
from cnp_planner.world.shapes import Shape

COLOUR, SELECTED = (205, 170, 120), (70, 140, 235)
FARTHEST = 0.99 * MAX_LENGTH  # A pose beyond that is refused.


class Obstacles:
    """The selected ones hang from the gizmo, so the browser moves them without waiting for the server."""

    def __init__(self, scene: viser.SceneApi, session: Session, size: float, tell: Callable[[str | None], None]):
        """`tell` is given the name of what is selected, whenever that changes."""
        self._scene = scene
        self._session = session
        self._size = size
        self._tell = tell
        self._drawn: dict[str, tuple[dict[int, Shape], viser.FrameHandle]] = {}
        self.gizmo: viser.TransformControlsHandle | None = None
        self._draw_resting(dict(enumerate(session.question.arrangement.scene)))

    async def select(self, number: int | None) -> None:
        """Obstacles that share a name are one object, as in `Scene.move`."""
        scene = self._session.question.arrangement.scene
        names, shapes = scene.names, dict(enumerate(scene))
        name = None if number is None else names[number]
        selected = {index: shapes.pop(index) for index, own in enumerate(names) if own == name}
        if self.gizmo:
            self.gizmo.remove()
            self.gizmo = None
        self._draw_resting(shapes)
        self._tell(name)
        if name is None:
            return
        grip = grip_of(scene[name])
        offset = grip.inverse() @ scene[name].pose
        self.gizmo = gizmo = add_gizmo(self._scene, f"/selected {number}", self._size, **placing(grip))
        back = self._scene.add_frame(f"{gizmo.name}/base", show_axes=False, **placing(grip.inverse()))
        draw(self._scene, f"{back.name}/shapes", selected, SELECTED)

        @gizmo.on_update
        async def _(event: viser.TransformControlsEvent) -> None:
            if event.phase == "update" and gizmo is self.gizmo:
                self._session.ask(arrangement=Arrangement(scene, (name, pose_of(gizmo) @ offset)))

    def _draw_resting(self, shapes: dict[int, Shape]) -> None:
        """Each mesh and cloud is a group of its own, which is sent again only if it has changed."""
        groups: dict[str, dict[int, Shape]]
        groups = {str(index): {index: shape} for index, shape in shapes.items() if isinstance(shape, BvhShape)}
        groups["primitives"] = {index: shape for index, shape in shapes.items() if not isinstance(shape, BvhShape)}
        for key, (group, node) in list(self._drawn.items()):
            if groups.get(key) != group:
                node.remove()
                del self._drawn[key]
        for key in groups.keys() - self._drawn.keys():
            self._drawn[key] = groups[key], draw(self._scene, f"/obstacles/{key}", groups[key], COLOUR, self.select)


def add_gizmo(
    scene: viser.SceneApi, path: str, size: float, wxyz: tuple, position: tuple
) -> viser.TransformControlsHandle:
    """It is drawn over everything, so that it can be pulled back out of an obstacle."""
    limits = ((-FARTHEST, FARTHEST),) * 3
    return scene.add_transform_controls(
        path, size, line_width=3, depth_test=False, translation_limits=limits, wxyz=wxyz, position=position
    )
