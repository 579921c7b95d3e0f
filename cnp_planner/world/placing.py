"""Restating a robot's model, or a scene, in another frame. `shift` is the pose of the old frame in the new one."""

from copy import copy

import pinocchio as pin

from cnp_planner.world.pose import Pose
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN, Shape


class SceneAtRoot(Scene):
    """One that is known to be in the frame of a robot's root link, and so is wrong for one that is placed elsewhere."""

    __slots__ = ()


def shifted_model(model: pin.Model, shift: Pose) -> pin.Model:
    """A copy, with all that hangs from joint 0 moved, and gravity turned with it. Frame 0 stays the origin."""
    model = model.copy()
    motion = pin.SE3(shift.matrix)
    for joint in range(1, model.njoints):
        if model.parents[joint] == 0:
            model.jointPlacements[joint] = motion * model.jointPlacements[joint]
    for index in range(1, model.nframes):
        if (frame := model.frames[index]).parentJoint == 0:
            frame.placement = motion * frame.placement
    model.inertias[0] = motion.act(model.inertias[0])
    model.gravity = motion.act(model.gravity)
    return model


def shifted_scene(scene: Scene, shift: Pose) -> Scene:
    if shift == ORIGIN:
        return scene
    return Scene((shape.moved(shift @ shape.pose) for shape in scene), scene.allowed)


def renamed(shape: Shape, name: str) -> Shape:
    shape = copy(shape)
    shape._name = name
    return shape
