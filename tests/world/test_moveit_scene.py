"""MoveIt planning scenes in YAML."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from cnp_planner import Box, Cylinder, Mesh, Pose, Scene, Sphere

EXAMPLE = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/formats.md").read_text(), re.S)[0]
SCENE = """
robot_state:
  multi_dof_joint_state: {transforms: [{translation: [0, 0, 0], rotation: [0, 0, 0, 1]}]}
  attached_collision_objects: []
fixed_frame_transforms:
  - header: {frame_id: bench}
    child_frame_id: world
    transform: {translation: {x: 1, y: 0, z: 0}, rotation: &quarter {x: 0, y: 0, z: 0.7071068, w: 0.7071068}}
link_padding: [{link_name: panda_hand, padding: 0.0}]
link_scale: [{link_name: panda_hand, scale: 1.0}]
allowed_collision_matrix:
  entry_names: [panda_hand, panda_link7, rack]
  entry_values: [[false, true, True], {enabled: [true, false, false]}, [True, false, false]]
  default_entry_names: [panda_link7]
  default_entry_values: [true]
world:
  octomap: {octomap: {resolution: 0.0, data: []}}
  collision_objects:
    - id: rack
      header: {frame_id: /bench}
      pose: {position: [0.5, 0, 0], orientation: *quarter}
      operation: "\\0"
      primitives:
        - &plate {type: box, dimensions: [0.1, 0.2, 1e-3]}
        - {type: 2, dimensions: [0.05]}
        - {<<: *plate, type: CONE, dimensions: [0.4, 0.03]}
      primitive_poses: [{position: [0.1, 0, 0]}, {orientation: [0, 0, 0, 0]}, {position: {z: 0.2}}]
    - id: no
      header: {frame_id: panda_link0}
      meshes:
        - vertices: [{x: 0, y: 0, z: 0}, [1, 0, 0], [0, 1, 0], [0, 0, 1]]
          triangles: [{vertex_indices: [0, 1, 2]}, [0, 3, 1]]
      mesh_poses: [{position: [0, 0, 1], orientation: [0, 0, 0, 1]}]
      planes:
---
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "cell.YML").write_text(text)
        return Scene.load(tmp_path / "cell.YML")

    return load


def test_the_documented_example_has_moveits_order_of_dimensions(load):
    [can] = load(EXAMPLE)
    assert (type(can), can.name, can.radius, can.height) == (Cylinder, "can", 0.03, 0.12)
    assert can.pose == Pose((0.6, 0.1, 0.28))


@pytest.mark.parametrize("text", [SCENE, "\ufeff" + SCENE.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_shapes_frames_and_pairs(load, text):
    plate, ball, cone, mesh = scene = load(text)
    assert [type(shape) for shape in scene] == [Box, Sphere, Cylinder, Mesh]
    assert [shape.name for shape in scene] == ["rack", "rack", "rack", "no"]
    assert (plate.size, ball.radius, cone.radius, cone.height) == ((0.1, 0.2, 0.001), 0.05, 0.03, 0.4)
    positions = [(0.9, 0.5, 0), (1, 0.5, 0), (1, 0.5, 0.2), (0, 0, 1)]
    np.testing.assert_allclose([shape.pose.position for shape in scene], positions, atol=1e-12)
    np.testing.assert_allclose(plate.pose.rotation, np.diag([-1, -1, 1]), atol=1e-12)
    assert np.sort(mesh.faces).tolist() == [[0, 1, 2], [0, 1, 3]]
    assert sorted(map(sorted, scene.allowed)) == [["no", "panda_link7"], ["panda_hand", "rack"]]


def plane_box(load, coef, pose):
    poses = [{"position": pose.position.tolist(), "orientation": pose.quat_xyzw.tolist()}]
    entry = {"id": "wall", "planes": [{"coef": coef}], "plane_poses": poses}
    return load(yaml.safe_dump({"world": {"collision_objects": [entry]}})).obstacles[0]


def test_a_plane_is_the_near_face_of_a_box(load):
    rng = np.random.default_rng(0)
    for _ in range(20):
        coef, pose = rng.normal(size=4), Pose(rng.normal(size=3), rpy=rng.uniform(-3, 3, 3))
        box = plane_box(load, coef.tolist(), pose)
        corners = [(x, y, box.size[2] / 2, 1) for x in (-10, 10) for y in (-10, 10)]
        np.testing.assert_allclose(coef @ (pose.inverse() @ box.pose).matrix @ np.transpose(corners), 0, atol=1e-9)
        assert (box.pose.inverse() @ Pose((0, 0, 0.1))).position[2] > box.size[2] / 2


@pytest.mark.parametrize("normal", [1, -2])
def test_a_floor_is_under_the_robot_whichever_way_it_faces(load, normal):
    assert plane_box(load, [0, 0, normal, 0], Pose()).pose.position == pytest.approx([0, 0, -0.5])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("data: []", "data: [1, 2]", "octomap has data"),
        ("objects: []", "objects: [{link_name: panda_hand}]", "attached_collision_objects.*holding="),
        ("translation: [0, 0, 0]", "translation: [0, 0, 0.5]", "moves the robot's base"),
        ("frame_id: bench", "frame_id: panda_link0", "moves 'panda_link0'"),
        ("padding: 0.0", "padding: 0.01", "link_padding of 'panda_hand' must be 0"),
        ("scale: 1.0", "scale: 1.1", "link_scale of 'panda_hand' must be 1"),
        ("/bench", "camera", r"\('rack'\): frame_id must be one of bench, world, .*panda_link0.*got 'camera'"),
        ("CONE", "5", r"primitives\[2\]: type must be .*got 'prism'"),
        ("[0.05]", "[0.05, 1]", r"a sphere's dimensions must be \[radius\]"),
        ("1e-3", ".nan", r"objects\[0\].primitives\[0\].dimensions\[2\] must be a finite number"),
        ("1e-3", "700", "millimetres"),
        (", {position: {z: 0.2}}", "", "3 primitives but 2 primitive_poses"),
        ("[0, 3, 1]", "[0, 4, 1]", "vertex_indices must be a whole number from 0 to 3"),
        ("- vertices", "- resource", "unknown key 'resource'"),
        ("planes:", "planes: [[0, 0, 0, 1]]\n      plane_poses: [{}]", "normal"),
        ('"\\0"', "remove", "operation must be add"),
        ("id: no", "id: rack", "same id"),
        ("id: no", "id: a\n      id: b", "'id' is repeated"),
        ("[[false, true, True]", "[[false, true, false]", "'panda_hand' and 'rack' differ"),
        ("[[false, true, True], ", "[", "a row and a column"),
        ("names: [panda_link7]", "names: [rack]", "'rack' touch everything"),
        ("world:", "goal_constraints:", "unknown key 'goal_constraints'"),
        ("---", "---\nworld: {}", "one YAML document, and holds 2"),
        ("---", "]", "not valid YAML"),
        ("id: no", "id: !!python/name:len", "line 28: tags are not read"),
        ("[[false, true, True]", "[[false, true, maybe]", r"entry_values\[0\]\[2\] must be true or false"),
        ("{z: 0.2}", "{q: 0.2}", r"primitive_poses\[2\].position has the unknown key 'q'; valid keys: x, y, z"),
        ("id: no", "id: no\n      [a]: b", "line 28: a key is not a name"),
        ("id: no", "id: &me [*me]", "alias"),
        ("id: no", "id: " + "[" * 40 + "]" * 40, "nested more than 32"),
        pytest.param("id: no", "id: " + "[" * 10**6, "nest(ed more than 32|ing depth)", id="deeper than the C stack"),
    ],
)
def test_what_cannot_be_honoured_is_named(load, old, new, message):
    with pytest.raises(ValueError, match=f"cell.YML: .*{message}"):
        load(SCENE.replace(old, new))


def test_numbers_as_people_type_them(load):
    [can] = load(EXAMPLE.replace("[0.6, 0.1, 0.28]", "[.5, +1., '-2E-1']"))
    assert can.pose == Pose((0.5, 1, -0.2))


def test_a_key_overrides_what_is_merged_and_the_first_merge_wins(load):
    objects = """
    - &a {id: a, pose: {position: [1, 0, 0]}, primitives: [{type: sphere, dimensions: [0.1]}]}
    - &b {<<: *a, id: b, pose: {position: [2, 0, 0]}}
    - {<<: [*b, *a], id: c}"""
    scene = load("world:\n  collision_objects:" + objects)
    assert [(shape.name, shape.pose.position[0]) for shape in scene] == [("a", 1), ("b", 2), ("c", 2)]


def test_aliases_count_towards_the_limit(load):
    levels = [f"k{i}: &k{i} [{', '.join([f'*k{i - 1}'] * 9)}]" for i in range(1, 10)]
    with pytest.raises(ValueError, match="more than 5,000,000 values"):
        load("\n".join(["k0: &k0 0", *levels]))


def test_any_wrong_value_loads_or_is_a_value_error(load):
    for match in re.finditer(r"\[[^\[\]{}]*\]|\{[^\[\]{}]*\}|(?<=: )[\w./]+", SCENE):
        for value in ("x", "[]", "{}", "[[x]]", "{x: [1]}", "~"):
            try:
                load(SCENE[: match.start()] + value + SCENE[match.end() :])
            except ValueError as error:
                assert "cell.YML" in str(error)


def test_scenes_are_not_saved_as_yaml(tmp_path):
    with pytest.raises(ValueError, match="saved as JSON"):
        Scene().save(tmp_path / "cell.yaml")
