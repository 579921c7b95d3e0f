"""The schemas of moveit_msgs and shape_msgs. A field of type Any has no effect, or is refused if it is not empty."""

from typing import Annotated, Any

from msgspec import Meta, field

from cnp_planner.formats.ros_fields import (
    ZERO,
    Flag,
    JointState,
    MultiDofJointState,
    PoseMessage,
    Quaternion,
    Real,
    Stamped,
    TransformStamped,
    Vector,
)
from cnp_planner.formats.schema import Entry

Indices = Annotated[tuple[Real, Real, Real], Meta(description="3 indices")]
Coefficients = Annotated[tuple[Real, Real, Real, Real], Meta(description="4 numbers")]


class SolidPrimitive(Entry):
    type: str
    dimensions: tuple[Real, ...]
    polygon: Any = None


class MeshTriangle(Entry):
    vertex_indices: Indices


class MeshMessage(Entry):
    vertices: list[Vector]
    triangles: list[MeshTriangle | Indices]


class Plane(Entry):
    coef: Coefficients


class BoundingVolume(Entry):
    primitives: tuple[SolidPrimitive, ...] = ()
    primitive_poses: tuple[PoseMessage, ...] = ()
    meshes: tuple[MeshMessage, ...] = ()
    mesh_poses: tuple[PoseMessage, ...] = ()


class CollisionObject(Stamped):
    id: str
    pose: PoseMessage | None = None
    type: Any = None
    primitives: tuple[SolidPrimitive, ...] = ()
    primitive_poses: tuple[PoseMessage, ...] = ()
    meshes: tuple[MeshMessage, ...] = ()
    mesh_poses: tuple[PoseMessage, ...] = ()
    planes: tuple[Plane | Coefficients, ...] = ()
    plane_poses: tuple[PoseMessage, ...] = ()
    subframe_names: Any = None
    subframe_poses: Any = None
    operation: str = "0"


class Octomap(Stamped):
    binary: Any = None
    id: Any = None
    resolution: Any = None
    data: Any = None


class OctomapWithPose(Stamped):
    origin: Any = None
    octomap: Octomap = field(default_factory=Octomap)


class PlanningSceneWorld(Entry):
    collision_objects: tuple[CollisionObject, ...] = ()
    octomap: OctomapWithPose = field(default_factory=OctomapWithPose)


class RobotState(Entry):
    joint_state: JointState = field(default_factory=JointState)
    multi_dof_joint_state: MultiDofJointState = field(default_factory=MultiDofJointState)
    attached_collision_objects: tuple[Any, ...] = ()
    is_diff: Any = None


class AllowedCollisionEntry(Entry):
    enabled: list[Flag]


class AllowedCollisionMatrix(Entry):
    entry_names: tuple[str, ...] = ()
    entry_values: tuple[AllowedCollisionEntry | list[Flag], ...] = ()
    default_entry_names: tuple[str, ...] = ()
    default_entry_values: tuple[Flag, ...] = ()


class LinkPadding(Entry):
    link_name: str
    padding: Real


class LinkScale(Entry):
    link_name: str
    scale: Real


class PlanningScene(Entry):
    world: PlanningSceneWorld
    name: Any = None
    robot_state: RobotState = field(default_factory=RobotState)
    robot_model_name: Any = None
    fixed_frame_transforms: tuple[TransformStamped, ...] = ()
    allowed_collision_matrix: AllowedCollisionMatrix = field(default_factory=AllowedCollisionMatrix)
    link_padding: tuple[LinkPadding, ...] = ()
    link_scale: tuple[LinkScale, ...] = ()
    object_colors: Any = None
    is_diff: Any = None


class JointConstraint(Entry):
    joint_name: str
    position: Real
    tolerance_above: Real = ZERO
    tolerance_below: Real = ZERO
    weight: Any = None


class PositionConstraint(Stamped):
    link_name: str
    constraint_region: BoundingVolume
    target_point_offset: Vector = (ZERO, ZERO, ZERO)
    weight: Any = None


class OrientationConstraint(Stamped):
    link_name: str
    orientation: Quaternion
    absolute_x_axis_tolerance: Real = ZERO
    absolute_y_axis_tolerance: Real = ZERO
    absolute_z_axis_tolerance: Real = ZERO
    parameterization: Any = None
    weight: Any = None


class Constraints(Entry):
    name: Any = None
    joint_constraints: tuple[JointConstraint, ...] = ()
    position_constraints: tuple[PositionConstraint, ...] = ()
    orientation_constraints: tuple[OrientationConstraint, ...] = ()
    visibility_constraints: tuple[Any, ...] = ()

    def counts(self) -> dict[str, int]:
        """How many it has of each kind that it has."""
        kinds = (kind for kind in self.__struct_fields__ if kind != "name")
        return {kind: len(getattr(self, kind)) for kind in kinds if getattr(self, kind)}


class TrajectoryConstraints(Entry):
    constraints: tuple[Any, ...] = ()


class MotionPlanRequest(Entry):
    goal_constraints: tuple[Constraints, ...]
    start_state: RobotState = field(default_factory=RobotState)
    path_constraints: Constraints = field(default_factory=Constraints)
    trajectory_constraints: TrajectoryConstraints = field(default_factory=TrajectoryConstraints)
    planner_id: str = ""
    allowed_planning_time: Real = ZERO
    max_cartesian_speed: Real = ZERO
    max_velocity_scaling_factor: Real = ZERO
    max_acceleration_scaling_factor: Real = ZERO
    workspace_parameters: Any = None
    reference_trajectories: Any = None
    pipeline_id: Any = None
    group_name: Any = None
    num_planning_attempts: Any = None
    smoothness_level: Any = None
    cartesian_speed_limited_link: Any = None
    cartesian_speed_end_effector_link: Any = None
