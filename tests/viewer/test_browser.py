import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import cnp_planner as cnp

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")

FLAGS = [
    *("--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"),
    *("--disable-sync", "--enable-unsafe-swiftshader"),
]
PATIENCE_MS = 60_000
# Viser leaves its three.js objects in `__viserMutable` for tests. The node "" is the base frame.
PIXEL = """point => {
    const {camera, canvas, nodeRefFromName} = __viserMutable, box = canvas.getBoundingClientRect();
    const {x, y} = nodeRefFromName[""].localToWorld(camera.position.clone().fromArray(point)).project(camera);
    return [box.x + box.width * (1 + x) / 2, box.y + box.height * (1 - y) / 2];
}"""
DRAWN_AT = """([name, point]) => {
    const {camera, canvas, nodeRefFromName: nodes} = __viserMutable, vector = () => camera.position.clone();
    const at = nodes[name] && nodes[""].worldToLocal(vector().setFromMatrixPosition(nodes[name].matrixWorld));
    const {width, height} = canvas.getBoundingClientRect();
    const docked = width < innerWidth && Math.abs(camera.aspect - width / height) < 0.01;
    return docked && at && at.distanceTo(vector().fromArray(point)) < 1e-3;
}"""


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        # Few pixels, as WebGL runs in software.
        tab = browser.new_page(viewport={"width": 800, "height": 480}, device_scale_factor=0.5)
        tab.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield tab
        browser.close()


def drag(tab, gizmo, shift):
    """By the arrow along the gizmo's y axis, which lies across the view."""
    tab.wait_for_function(DRAWN_AT, arg=[gizmo.name, list(gizmo.position)])
    grip = (cnp.Pose(gizmo.position, quat_wxyz=gizmo.wxyz) @ cnp.Pose((0, 0.9 * gizmo.scale, 0))).position
    tab.mouse.move(*tab.evaluate(PIXEL, list(grip)))
    tab.mouse.down()
    tab.mouse.move(*tab.evaluate(PIXEL, list(grip + shift)))
    tab.mouse.up()


def downloaded(tab, button, path):
    with tab.expect_download() as download:
        tab.get_by_role("button", name=button).dispatch_event("click")
    download.value.save_as(path)
    return path


def test_dragging_in_a_browser(served, tab, until, hostile, tmp_path):
    table = cnp.Box((1.0, 1.3, 0.04), pose=cnp.Pose((0.25, 0.0, -0.022)), name="table")
    screen = cnp.Box((0.35, 0.02, 0.42), pose=cnp.Pose((0.5, 0.23, 0.21)), name=hostile)
    can = cnp.Cylinder(0.05, 0.16, pose=cnp.Pose((0.6, -0.25, 0.08)), name="can " + hostile)
    page, url = served(cnp.Scene([table, screen, can]), live=True)
    page.panel.playing.value = False  # This and shadows are slow in software.
    page.server.scene.configure_default_lights(cast_shadow=False)
    addresses, faults = [], []
    tab.context.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    tab.on("websocket", lambda socket: addresses.append(socket.url))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    tab.goto(url)
    tab.add_style_tag(content=".mantine-Notifications-root { display: none }")  # The warning about software WebGL.
    status, first = tab.get_by_role("status").filter(has_text="lan"), until(lambda: page.answer)
    expect(status).to_contain_text(f"Proved plan of {first.trajectory.duration:.3f} s")
    expect(status).to_contain_text("8 raw proposals, not proved")
    assert tab.locator(".tabler-icon-share").count() == 0

    moved = first.path[0, -1] + (0, 0.1, 0)
    drag(tab, page.goals[page.session.robot.tool], (0, 0.1, 0))
    until(lambda: page.answer and page.answer.trajectory and np.allclose(page.answer.path[0, -1], moved, atol=0.02))
    expect(status).to_contain_text(f"Proved plan of {page.answer.trajectory.duration:.3f} s")
    saved = cnp.Trajectory.load(downloaded(tab, "Download the trajectory", tmp_path / "trajectory.json"))
    assert saved.robot.tool_pose(saved.sample().q[-1])[:3, 3] == pytest.approx(
        page.goals[page.session.robot.tool].position, abs=1e-3
    )

    drag(
        tab,
        page.goals[page.session.robot.tool],
        (0, screen.pose.position[1] - page.goals[page.session.robot.tool].position[1], 0),
    )
    expect(status).to_contain_text("No plan: GoalInCollision")
    expect(status).to_contain_text(repr(hostile))
    expect(tab.get_by_role("button", name="Download the trajectory")).to_be_disabled()

    tab.mouse.click(*tab.evaluate(PIXEL, list(can.pose.position)))
    expect(tab.get_by_text(f"Selected: {can.name!r}")).to_be_visible()
    drag(tab, until(lambda: page.obstacles.gizmo), (0, 0.1, 0))
    until(lambda: page.session.question.arrangement.move)
    edited = cnp.Scene.load(downloaded(tab, "Download the scene", tmp_path / "scene.json"))
    assert edited[can.name].pose.position == pytest.approx((0.6, -0.15, 0.08), abs=0.02)

    assert faults == []
    assert {urlsplit(address).netloc for address in addresses} == {urlsplit(url).netloc}
