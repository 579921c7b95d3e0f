"""Whatever a URDF says of geometry or limits is honoured or refused, and never read as absent."""

import json
import re
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import cnp_planner as cnp
from cnp_planner.cli import main
from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing.report import AssumptionWarning
from cnp_planner.world.importing.urdf import read_urdf

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

BALL = '<collision><origin xyz="0.1 0 0"/><geometry><sphere radius="0.03"/></geometry></collision>'
ORIGIN = '<origin xyz="0 0 0.1"/>'
ARM = f"""<robot name="toy"><link name="base"/><link name="arm">{BALL}</link>
  <joint name="turn" type="revolute"><parent link="base"/><child link="arm"/>{ORIGIN}<axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" velocity="1.5" effort="30"/></joint>
</robot>"""
WRIST = """<link name="hand">{}</link><joint name="twist" type="revolute"><parent link="arm"/><child link="hand"/>
  <origin xyz="0.3 0 0"/><limit lower="-2" upper="2" velocity="1.5" effort="30"/></joint></robot>"""


@pytest.fixture
def urdf(tmp_path):
    def write(old="", new="", text=ARM):
        assert old in text
        (tmp_path / "arm.urdf").write_text(text.replace(old, new))
        return tmp_path / "arm.urdf"

    return write


def soft(attributes):
    return "</joint>", f'<safety_controller k_velocity="2" {attributes}/></joint>'


@pytest.mark.parametrize(
    ("attributes", "ends"),
    [
        ('soft_lower_limit="-1.85" soft_upper_limit="1.5"', (-1.85, 1.5)),
        ('soft_lower_limit="-3" soft_upper_limit="0"', (-2, 0)),
        ('soft_upper_limit="1"', (-2, 1)),
        ('soft_lower_limit="-inf" soft_upper_limit="inf"', (-2, 2)),
        ('soft_lower_limit="0" soft_upper_limit="0"', (-2, 2)),
        ("", (-2, 2)),
    ],
)
def test_soft_limits_narrow_the_range(urdf, attributes, ends):
    joint = read_urdf(urdf(*soft(attributes))).joints["turn"]
    assert (joint.lower, joint.upper) == ends


def test_soft_limits_give_way_to_an_option_and_leave_a_continuous_joint_free(urdf):
    edit = soft('soft_lower_limit="-1" soft_upper_limit="1"')
    limits = cnp.load_robot(urdf(*edit), upper=1.5).limits
    assert (limits.lower[0], limits.upper[0]) == (-1, 1.5)
    robot = cnp.load_robot(urdf(*edit, ARM.replace("revolute", "continuous")))
    assert robot.limits.upper[0] == np.inf
    assert "soft limits do not bound them: turn" in robot.notes[0]


@pytest.mark.parametrize("version", ["", 'version="1.1"', 'version="1.2"'])
def test_a_quaternion_turns_joints_shapes_and_inertias(urdf, version):
    inertial = '<inertial><origin xyz="0 0 0"/><mass value="1"/><inertia ixx="1" iyy="2" izz="3"/></inertial>'
    text = ARM.replace('name="toy"', version).replace(BALL, BALL + inertial)
    tree = read_urdf(urdf("<origin ", '<origin quat_xyzw="0.2 -0.4 0.6 1.4" ', text))
    turn, link = Rotation.from_quat([0.2, -0.4, 0.6, 1.4]).as_matrix(), tree.links["arm"]
    np.testing.assert_allclose([link.joint.origin.rotation, link.pieces[0].pose.rotation], [turn, turn], atol=1e-12)
    np.testing.assert_allclose(link.inertia.inertia, turn @ np.diag([1, 2, 3]) @ turn.T, atol=1e-12)


@pytest.mark.parametrize(
    ("attributes", "options", "limits", "assumed"),
    [
        ('acceleration="2" deceleration="1" jerk="7"', {}, (1, 7), set()),
        ('acceleration="2" deceleration="9" jerk="7"', {"jerk": 8}, (2, 8), set()),
        ('drake:acceleration="2"', {}, (2, 40), {"jerk"}),
        ('acceleration="0" jerk="inf"', {}, (3, 60), {"acceleration", "jerk"}),
    ],
)
def test_acceleration_and_jerk_are_read(urdf, attributes, options, limits, assumed):
    robot = cnp.load_robot(urdf("<limit", f"<limit {attributes}"), **options)
    assert (robot.limits.acceleration[0], robot.limits.jerk[0]) == limits
    assert robot.assumed.keys() == assumed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name="toy"', 'version="1.3"', "version must be one of .*1.2, got '1.3'"),
        ("collision>", "colision>", "link 'arm': <colision> is not understood"),
        ("collision>", "Collision>", "<Collision>"),
        ("</link>", '<guard><geometry><box size="1 1 1"/></geometry></guard></link>', "<guard>"),
        ("</robot>", '<lnk name="wall"/></robot>', "<lnk>"),
        ("</robot>", f"{BALL}</robot>", "the robot: <collision>"),
        ("</robot>", '<include filename="hand.urdf"/></robot>', "<include>"),
        ("<limit", "<limits", "joint 'turn': <limits>"),
        ("</joint>", '<max_speed value="0.1"/></joint>', "<max_speed>"),
        ("</joint>", '<drake:mimic joint="other"/></joint>', "<drake:mimic>"),
        ('type="revolute"', 'type="revolute" origin="0 0 1"', "<joint>'s origin"),
        ("<limit", '<limit accel="1"', "<limit>'s accel"),
        ("<limit", '<limit vendor:jerk="1"', "<limit>'s vendor:jerk"),
        ("<limit", '<limit deceleration="-1"', "deceleration must be positive"),
        ('velocity="1.5"', 'velocity="-0.5"', "velocity must be positive"),
        ("</joint>", '<limit velocity="0.1"/></joint>', "two <limit> that differ"),
        ("</joint>", '<mimic joint="turn" multipler="2"/></joint>', "<mimic>'s multipler"),
        (*soft('soft_upper="1"'), "<safety_controller>'s soft_upper"),
        (*soft('soft_lower_limit="2.5"'), "no position is within both"),
        (ORIGIN, '<origin quat="0 0 1 0"/>', "<origin>'s quat is not"),
        (ORIGIN, '<origin quat_xyzw="0 0 1 0" rpy="0 0 0"/>', "both rpy and quat_xyzw"),
        (ORIGIN, '<origin quat_xyzw="0 0 0 0"/>', "quat_xyzw is zero"),
        (ORIGIN, "<origin>0 0 0.1</origin>", "numbers as its text"),
        (ORIGIN, "<origin><xyz>0 0 0.1</xyz></origin>", "<xyz>"),
        ("</link>", f"{ORIGIN}</link>", "an <origin> of its own"),
        ("<geometry>", '<geometry scale="2">', "<geometry>'s scale"),
        ("<sphere", '<sphere scale="2"', "<sphere>'s scale"),
        ('sphere radius="0.03"', 'mesh filename="a.stl" scal="2 2 2"', "<mesh>'s scal"),
        (BALL, BALL.replace("collision", "visual").replace("xyz", "xzy"), "<origin>'s xzy"),
    ],
)
def test_what_could_change_geometry_or_limits_is_refused(urdf, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_urdf(urdf(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('name="toy"', 'xmlns="urn:a" xmlns:xacro="urn:b" xsi:schemaLocation="a 1" revision="7"'),
        ("</robot>", '<gazebo><limit rate="1"/></gazebo><camera fov="60"/><drake:proximity/></robot>'),
        ("</link>", '<visual><origin xzy="1"/></visual><origin xyz="0 0 0"/><note by="Ann"/></link>'),
        ("</collision>", '<drake:proximity_properties><drake:mu value="1"/></drake:proximity_properties></collision>'),
        ("</joint>", f'<dynamics damping="0" K="7000"/>{ORIGIN}</joint>'),
        ("</robot>", WRIST.format("").replace("revolute", "fixed").replace("lower", "junk")),
    ],
)
def test_what_cannot_is_accepted(urdf, old, new):
    tree = read_urdf(urdf(old, new))
    assert (len(tree.links["arm"].pieces), tree.joints["turn"].upper) == (1, 2)


@pytest.mark.parametrize("tag", ["visual", "collision"])
def test_a_missing_mesh_is_refused_unless_its_link_is_left_unchecked(urdf, tag):
    path = urdf("</robot>", WRIST.format(f'<{tag}><geometry><mesh filename="lost.stl"/></geometry></{tag}>'))
    with pytest.raises(ValueError, match=r"link 'hand'.*lost\.stl.*package_dirs.*unchecked_links"):
        cnp.load_robot(path)
    with pytest.raises(ValueError, match="names 'hnad'; valid links: base, arm, hand"):
        cnp.load_robot(path, unchecked_links=["hnad"])
    with pytest.warns(AssumptionWarning, match="NOT CHECKED.*: hand"):
        robot = cnp.load_robot(path, unchecked_links="hand")
    assert [body.name for body in robot.bodies] == ["arm"]


def test_a_folder_repeats_its_assumptions_once(urdf, tmp_path):
    import_robot(urdf(), tmp_path / "saved")
    with warnings.catch_warnings(record=True, action="always") as caught:
        for robot in (urdf(), tmp_path / "saved", tmp_path / "saved", "ur5", cnp.load_robot("ur5").folder):
            cnp.load_robot(robot)
    from_urdf, from_folder = (str(warning.message).splitlines() for warning in caught)
    assert from_urdf[1:] == from_folder[1:]
    assert "Assumed acceleration" in from_folder[1]
    assert (caught[1].category, caught[1].filename) == (AssumptionWarning, __file__)


def test_tool_speed_and_torque_rate_need_format_2(urdf, tmp_path):
    path = urdf("</robot>", WRIST.format(""))
    limits = ["--max-tool-speed", "0.25", "--torque-rate", "twist=500", "--unchecked-links", "base"]
    path.write_text(path.read_text().replace('sphere radius="0.03"', 'box size="0.06 0.06 0.06"'))  # No rounds.
    main(["add-robot", str(path), "--out", str(tmp_path / "saved"), *limits])
    robot = cnp.load_robot(tmp_path / "saved")
    assert (robot.max_tool_speed, robot.torque_rate.tolist()) == (0.25, [np.inf, 500])
    file = robot.folder / "robot.json"
    file.write_text(file.read_text().replace('"format": 2', '"format": 1'))
    with pytest.raises(ValueError, match="max_tool_speed is not an entry of format 1"):
        cnp.load_robot(robot.folder)
    free = cnp.load_robot(path, max_tool_speed=np.inf, torque_rate=np.inf)
    assert (free.max_tool_speed, free.torque_rate) == (np.inf, None)
    assert json.loads((free.folder / "robot.json").read_text())["format"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_tool_speed": 250}, "If that is in mm/s"),
        ({"max_tool_speed": np.nan}, "one positive number"),
        ({"max_tool_speed": [1]}, "one positive number"),
        ({"torque_rate": 0}, "torque_rate of 'turn' must be positive"),
        ({"unchecked_links": 1}, "a link's name"),
    ],
)
def test_a_wrong_option_is_named(urdf, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        cnp.load_robot(urdf(), **options)
