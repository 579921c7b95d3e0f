"""The side panel: the outcome in words, the time slider and the buttons."""

import html
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import viser

from cnp_planner.viewer.session import Answer, Session

GREEN, ORANGE, RED, GREY = "#0c8a48", "#d9780a", "#d02f2f", "#666"
HINT = "Drag a goal, or click an obstacle."
PAUSE = 0.7  # Seconds that playback rests at each end.


class Panel:
    def __init__(self, gui: viser.GuiApi, session: Session) -> None:
        self._session = session
        self.status = gui.add_html(status(None))
        self.time: Any = gui.add_slider("Time (s)", 0.0, 1.0, 0.001, 0.0, marks=())
        self.playing: Any = gui.add_checkbox("Play", True)  # Mypy takes viser's values for read-only.
        self.proposals = gui.add_checkbox("Proposals", True)
        self.selection = gui.add_html(_paragraph(HINT, GREY))
        self.release = gui.add_button("Deselect", visible=False)
        self.restart = gui.add_button("Start from the goal")
        self.save_trajectory = gui.add_button("Download the trajectory")
        self.save_scene = gui.add_button("Download the scene")
        self.restart.on_click(self._restart)
        self.save_trajectory.on_click(self._send_trajectory)
        self.save_scene.on_click(self._send_scene)
        self._duration = self._clock = self._shown_time = 0.0

    def show(self, answer: Answer | None) -> None:
        """Playback begins at the end, so that the arm follows the goal during a drag."""
        trajectory = answer and answer.trajectory
        self.status.content = status(answer)
        self.time.disabled = self.restart.disabled = self.save_trajectory.disabled = not trajectory
        self._duration = self._clock = trajectory.duration if trajectory else 0.0
        self.time.max = self._duration or 1.0
        self.time.value = self._shown_time = round(self._duration, 3)

    def show_selection(self, name: str | None) -> None:
        self.selection.content = _paragraph(HINT if name is None else f"Selected: {name!r:.200}", GREY)
        self.release.visible = name is not None

    def advance(self, seconds: float) -> float:
        """The time to show the arm at, this much later. Moving the slider stops playback."""
        if self.time.value != self._shown_time:
            self.playing.value = False
            self._clock = self._shown_time = self.time.value
        if self.playing.value:
            self._clock = (self._clock + PAUSE + seconds) % (self._duration + 2 * PAUSE) - PAUSE
            self.time.value = self._shown_time = round(min(max(self._clock, 0.0), self._duration), 3)
        return max(self._shown_time, 0.0)

    async def _restart(self, _: viser.GuiEvent) -> None:
        self._session.take_goal_as_start()

    def _send_trajectory(self, event: viser.GuiEvent) -> None:
        if (answer := self._session.question.answer) and answer.trajectory:
            _send(event, "trajectory.json", answer.trajectory.save)

    def _send_scene(self, event: viser.GuiEvent) -> None:
        _send(event, "scene.json", self._session.question.arrangement.scene.save)


def status(answer: Answer | None) -> str:
    """The outcome as HTML, of a steady height so that the controls below it stay put."""
    if answer is None:
        lines = [_paragraph("Planning…", GREY, bold=True)]
    elif trajectory := answer.trajectory:
        lines = [
            _paragraph(f"Proved plan of {trajectory.duration:.3f} s", GREEN, bold=True),
            _paragraph(f"Origin {trajectory.origin}, planned in {1000 * answer.seconds:.1f} ms"),
        ]
    else:
        lines = [_paragraph(f"No plan: {type(answer.error).__name__}", RED, bold=True), _paragraph(str(answer.error))]
    if answer and len(answer.proposals):
        lines.append(_paragraph(f"In orange: {len(answer.proposals)} raw proposals, not proved", ORANGE))
    return f'<div role="status" style="min-height: 5.5em">{"".join(lines)}</div>'


def _paragraph(text: str, colour: str = "inherit", bold: bool = False) -> str:
    """All text goes through here. Viser's markdown is never used, as it would run what is between braces."""
    size = "font-weight: 600" if bold else "font-size: 0.8em"
    style = f"margin: 0 0.7rem 0.4rem; overflow-wrap: anywhere; color: {colour}; {size}"
    return f'<p style="{style}">{html.escape(text)}</p>'


def _send(event: viser.GuiEvent, name: str, save: Callable[[Path], None]) -> None:
    if client := event.client:
        with TemporaryDirectory() as folder:
            try:
                save(Path(folder, name))
                client.send_file_download(name, Path(folder, name).read_bytes(), save_immediately=True)
            except (ValueError, OSError) as error:
                client.add_notification(f"Cannot download {name}", str(error))
