"""Serving the page, to this machine alone unless told otherwise."""

import io
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from typing import Any

import numpy as np
import viser

from cnp_planner.planning.ranges import check_limits
from cnp_planner.viewer.opening import example_scene, first_goal
from cnp_planner.viewer.page import Page
from cnp_planner.viewer.session import Session
from cnp_planner.world.checks import whole
from cnp_planner.world.joint_values import positions
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

HOST, PORT = "127.0.0.1", 8080


class _Server(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Viser would open a public tunnel for any client that asks, even with its share button hidden."""


@contextmanager
def serve(
    robot: Robot, scene: Scene | None = None, start: Any = None, host: str = HOST, port: int = PORT
) -> Iterator[tuple[Page, str]]:
    """The page and its address. It shows plans only while its `run` or `refresh` is called."""
    _check_address(host, port)
    joints, fingers = positions(robot.home if start is None else start, "start", robot)
    check_limits(joints, "start", robot)  # A start in collision is shown, as the obstacle can be dragged away.
    q0 = np.append(joints, fingers)
    scene = example_scene(robot, q0) if scene is None else scene
    goal = first_goal(robot, q0, scene)
    with closing(Session(robot, q0, goal, scene)) as session:
        with redirect_stdout(io.StringIO()):  # Viser's banner.
            server = _Server(host, port, label="cnp-planner", verbose=False)
        try:
            yield Page(server, session), f"http://{f'[{host}]' if ':' in host else host}:{server.get_port()}"
        finally:
            with redirect_stdout(io.StringIO()):
                server.stop()


def _check_address(host: str, port: int) -> None:
    """Viser would move to another port unasked, and would hang on a host that is not this machine's."""
    whole(port, "the port", 0, 65535)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        hint = "Give another --host or --port; --port 0 takes any free one."
        raise ValueError(f"cannot listen on {host!r}, port {port}: {error.strerror}. {hint}") from None
