"""The importer, on a small arm with one link of each kind of shape."""

import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing.hulls import hull_around, primitive_hull, spread_directions
from cnp_planner.world.importing.spheres import fit_spheres

LIMIT = '<limit lower="-2" upper="2" velocity="1.5" effort="30"/>'
URDF = f"""<robot name="toy">
  <link name="base"><collision><geometry><box size="0.2 0.1 0.1"/></geometry></collision></link>
  <link name="column">
    <visual><geometry><mesh filename="package://absent/column.dae"/></geometry></visual>
    <collision>
      <origin xyz="0 0 0.2" rpy="1.5707963267948966 0 0"/><geometry><cylinder radius="0.04" length="0.2"/></geometry>
    </collision>
  </link>
  <link name="elbow">
    <collision><origin xyz="0.1 0 0"/><geometry><box size="0.2 0.04 0.04"/></geometry></collision>
    <collision><origin xyz="0.18 0 0.1"/><geometry><box size="0.04 0.04 0.2"/></geometry></collision>
  </link>
  <link name="tip">
    <collision><geometry><mesh filename="package://toy/wedge.obj" scale="0.001 0.001 0.002"/></geometry></collision>
  </link>
  <link name="finger"><collision><geometry><sphere radius="0.0025"/></geometry></collision></link>
  <joint name="turn" type="revolute"><parent link="base"/><child link="column"/><axis xyz="0 0 1"/>{LIMIT}</joint>
  <joint name="bend" type="revolute">
    <parent link="column"/><child link="elbow"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>{LIMIT}
  </joint>
  <joint name="mount" type="fixed">
    <parent link="elbow"/><child link="tip"/><origin xyz="0.18 0 0.2" rpy="0 0 1"/>
  </joint>
  <joint name="grip" type="prismatic"><parent link="tip"/><child link="finger"/><axis xyz="1 0 0"/>{LIMIT}</joint>
</robot>"""
SRDF = '<robot name="toy"><disable_collisions link1="column" link2="base" reason="Adjacent"/></robot>'
WEDGE = "v 0 0 0\nv 40 0 0\nv 0 40 0\nv 0 0 20\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
SETTINGS = {"tool": "tip", "home": [0, 1], "fingers": [0.01], "acceleration": [5, 6], "jerk": [50, 60]}


def import_toy(directory, urdf=URDF, **changes):
    (directory / "toy").mkdir()
    for name, text in {"toy.urdf": urdf, "toy.srdf": SRDF, "toy/wedge.obj": WEDGE}.items():
        (directory / name).write_text(text)
    return import_robot(directory / "toy.urdf", directory / "out", srdf=directory / "toy.srdf", **SETTINGS | changes)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return import_toy(tmp_path_factory.mktemp("toy"))


def in_hull(points, hull):
    planes = ConvexHull(hull).equations
    return (points @ planes[:, :3].T + planes[:, 3]).max(axis=1) < 1e-8


def in_spheres(points, spheres):
    return (cdist(points, spheres[:, :3]) <= spheres[:, 3]).any(axis=1)


def box_points(size, centre):
    """A grid through the solid, with its corners, edges and faces."""
    return (np.array(list(np.ndindex(21, 21, 21))) / 20 - 0.5) * size + centre


def test_chain_limits_and_pairs(toy):
    assert (toy.name, toy.joint_names, toy.finger_names, toy.fingers) == ("toy", ("turn", "bend"), ("grip",), (0.01,))
    assert [body.name for body in toy.bodies] == ["base", "column", "elbow", "tip", "finger"]
    assert toy.pairs == ((0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4))
    assert (toy.limits.velocity.tolist(), toy.limits.jerk.tolist()) == ([1.5, 1.5], [50, 60])
    np.testing.assert_allclose(toy.tool_pose([np.pi / 2, 0])[:3, 3], [0, 0.18, 0.5], atol=1e-12)


def test_every_shape_is_inside_its_hulls_and_spheres(toy):
    angle, along, radius = np.meshgrid(np.linspace(0, 7, 300), np.linspace(-0.1, 0.1, 21), [0.01, 0.03, 0.04])
    shapes = {
        "base": box_points([0.2, 0.1, 0.1], 0),
        "column": np.stack([radius * np.cos(angle), along, 0.2 + radius * np.sin(angle)], axis=-1).reshape(-1, 3),
        "elbow": np.vstack([box_points([0.2, 0.04, 0.04], [0.1, 0, 0]), box_points([0.04, 0.04, 0.2], [0.18, 0, 0.1])]),
        "tip": 0.04 * np.random.default_rng(0).dirichlet([0.3] * 4, 5000)[:, :3],
        "finger": 0.0025 * spread_directions(5000),
    }
    for body in toy.bodies:
        assert np.any([in_hull(shapes[body.name], hull) for hull in body.hulls], axis=0).all()
        assert in_spheres(shapes[body.name], body.spheres).all()
        assert body.overshoot < 0.03


def test_round_shapes_are_recorded_exactly(toy):
    assert [len(body.rounds) for body in toy.bodies] == [0, 1, 0, 0, 1]
    [cylinder], [sphere] = toy.bodies[1].rounds, toy.bodies[4].rounds
    assert (cylinder.kind, cylinder.radius, sphere.kind, sphere.radius) == ("cylinder", 0.04, "capsule", 0.0025)
    np.testing.assert_allclose(cylinder.ends, [[0, 0.1, 0.2], [0, -0.1, 0.2]], atol=1e-15)
    assert not sphere.ends.any()


def test_a_capsule_is_exact_in_both_files(tmp_path):
    robot = import_toy(tmp_path, URDF.replace("<cylinder", "<capsule"))
    [capsule] = robot.bodies[1].rounds
    assert (capsule.kind, capsule.radius) == ("capsule", 0.04)
    parts = pin.buildGeomFromUrdf(robot.model, str(robot.urdf), pin.COLLISION, package_dirs=[str(robot.folder)])
    column = [part for part in parts.geometryObjects if part.name.startswith("column")]
    assert [type(part.geometry).__name__ for part in column] == ["Cylinder", "Sphere", "Sphere"]
    np.testing.assert_allclose([part.placement.translation for part in column[1:]], capsule.ends, atol=1e-12)


def test_a_pair_is_judged_by_its_exact_shapes(tmp_path):
    """Two spheres are 2.5 mm apart however they turn, which their polytopes are not."""
    sphere = '<collision><origin xyz="0 0 {}"/><geometry><sphere radius="0.2"/></geometry></collision>'
    (tmp_path / "pair.urdf").write_text(f"""<robot name="pair">
      <link name="base"/><link name="low">{sphere.format(0)}</link>
      <link name="high">{sphere.format(0.4025)}</link>
      <joint name="a" type="revolute"><parent link="base"/><child link="low"/><axis xyz="0 0 1"/>{LIMIT}</joint>
      <joint name="b" type="revolute"><parent link="base"/><child link="high"/><axis xyz="0 0 1"/>{LIMIT}</joint>
    </robot>""")
    robot = import_robot(tmp_path / "pair.urdf", tmp_path / "out", tool=["low", "high"])
    assert robot.pairs == ((0, 1),)
    assert not any(note.startswith("Often touching") for note in robot.notes)


def shell_urdf(directory, links):
    body = "".join(
        f'<link name="{link}"><collision><origin xyz="0 0 {z}"/><geometry><{shape}/></geometry></collision></link>'
        for link, z, shape in links
    )
    (directory / "shells.urdf").write_text(f'<robot name="toy">{body}</robot>')
    return directory / "shells.urdf"


def test_controller_capsules_and_their_pairs(tmp_path):
    shapes = [("column", 0.2, 'cylinder radius="0.05" length="0.2"'), ("base", -0.1, 'sphere radius="0.1"')]
    robot = import_toy(tmp_path, shell_urdf=shell_urdf(tmp_path, shapes), shell_links=[("base", "column")])
    assert [(shell.link, shell.radius) for shell in robot.shells] == [("base", 0.1), ("column", 0.05)]
    np.testing.assert_allclose([shell.ends[:, 2] for shell in robot.shells], [[-0.1, -0.1], [0.1, 0.3]])
    assert robot.shell_pairs == ((0, 1),)


@pytest.mark.parametrize(
    ("link", "shape", "message"),
    [
        ("base", 'box size="1 1 1"', "'base' has a controller capsule that is neither"),
        ("wing", 'sphere radius="1"', "link 'wing' is not"),
        ("base", "sphere", "<sphere> needs a radius"),
        ("base", 'sphere radius="1"', "'tip', which has no capsule"),
    ],
)
def test_wrong_controller_capsules_are_named(tmp_path, link, shape, message):
    with pytest.raises(ValueError, match=message):
        import_toy(tmp_path, shell_urdf=shell_urdf(tmp_path, [(link, 0, shape)]), shell_links=[("base", "tip")])


def test_the_inside_of_the_l_stays_free(toy):
    assert not in_spheres(np.array([[0.11, 0, 0.07]]), toy.bodies[2].spheres).any()


def test_the_folder_needs_nothing_outside_it(toy):
    assert "package://" not in toy.urdf.read_text()
    for kind in (pin.COLLISION, pin.VISUAL):
        wedge = pin.buildGeomFromUrdf(toy.model, str(toy.urdf), kind, package_dirs=[str(toy.folder)]).geometryObjects[4]
        np.testing.assert_allclose(wedge.geometry.vertices().max(axis=0), 0.04, atol=1e-8)


def test_a_capsule_is_circumscribed_closely():
    hull = primitive_hull("capsule", 0.05, 0.2)
    directions = spread_directions(3000)
    excess = (directions @ hull.T).max(axis=1) - (0.05 + 0.1 * np.abs(directions[:, 2]))
    assert 0 <= excess.min() <= excess.max() < 0.03 * 0.05


def test_a_flat_mesh_is_enclosed():
    corners = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0]])
    spheres, _ = fit_spheres((hull_around(corners, 64),), 0.02)
    assert in_spheres(np.random.default_rng(0).dirichlet([0.5] * 3, 5000) @ corners, spheres).all()


def test_a_cube_gets_its_circumscribed_sphere():
    spheres, overshoot = fit_spheres((primitive_hull("box", 0.1, 0.1, 0.1),), 0.04)
    np.testing.assert_allclose(spheres, [[0, 0, 0, 0.05 * np.sqrt(3)]], atol=2e-4)
    assert overshoot == pytest.approx(0.05 * (np.sqrt(3) - 1), abs=3e-4)


def test_the_fit_is_repeatable(toy):
    first, second = (fit_spheres(toy.bodies[2].hulls, 0.02)[0] for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tool": "top"}, "tool 'top'.*valid tools.*tip"),
        ({"jerk": [50]}, "jerk must be one number, a dict or 2 numbers"),
        ({"urdf": URDF[:300]}, r"toy\.urdf"),
        ({"urdf": URDF.replace("wedge.obj", "lost.obj")}, r"lost\.obj"),
        ({"urdf": URDF.replace('<sphere radius="0.0025"/>', "<torus/>")}, "'finger': <torus> is not understood"),
    ],
)
def test_what_cannot_be_imported_is_named_and_nothing_is_written(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        import_toy(tmp_path, **changes)
    assert not (tmp_path / "out").exists()
