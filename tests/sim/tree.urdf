<!-- Two arms on a waist, a rod that mimics the left elbow, and a head and a mast that lead to no tool. -->
<robot name="tree">
  <link name="base"/>
  <link name="torso">
    <inertial><origin xyz="0 0 0.3"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.3" rpy="0 0 0"/><geometry><cylinder radius="0.08" length="0.5"/></geometry></collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/><child link="torso"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="left_arm">
    <inertial><origin xyz="0.15 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0" rpy="0 1.5707963267948966 0"/><geometry><capsule radius="0.03" length="0.2"/></geometry></collision>
  </link>
  <joint name="left_shoulder" type="revolute">
    <parent link="torso"/><child link="left_arm"/><origin xyz="0 0.2 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="left_forearm">
    <inertial><origin xyz="0.15 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0" rpy="0 0 0"/><geometry><box size="0.2 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="left_elbow" type="revolute">
    <parent link="left_arm"/><child link="left_forearm"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="left"/>
  <joint name="left_wrist" type="fixed"><parent link="left_forearm"/><child link="left"/><origin xyz="0.3 0 0"/></joint>
  <link name="right_arm">
    <inertial><origin xyz="0.15 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0" rpy="0 1.5707963267948966 0"/><geometry><capsule radius="0.03" length="0.2"/></geometry></collision>
  </link>
  <joint name="right_shoulder" type="revolute">
    <parent link="torso"/><child link="right_arm"/><origin xyz="0 -0.2 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="right_forearm">
    <inertial><origin xyz="0.15 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0" rpy="0 0 0"/><geometry><box size="0.2 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="right_elbow" type="revolute">
    <parent link="right_arm"/><child link="right_forearm"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="right"/>
  <joint name="right_wrist" type="fixed"><parent link="right_forearm"/><child link="right"/><origin xyz="0.3 0 0"/></joint>
  <link name="rod">
    <inertial><origin xyz="-0.2 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="-0.2 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.02" length="0.3"/></geometry></collision>
  </link>
  <joint name="lever" type="revolute">
    <parent link="torso"/><child link="rod"/><origin xyz="-0.1 0 0.3"/><axis xyz="0 1 0"/><mimic joint="left_elbow" multiplier="-0.5" offset="0.1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="head">
    <inertial><origin xyz="0.1 0 0.1"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.1 0 0.1" rpy="0 0 0"/><geometry><sphere radius="0.07"/></geometry></collision>
  </link>
  <joint name="neck" type="revolute">
    <parent link="torso"/><child link="head"/><origin xyz="0 0 0.6"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
  <link name="mast">
    <inertial><origin xyz="0.1 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.1 0 0" rpy="0 0 0"/><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="mast"/><origin xyz="0 -0.9 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="2" effort="80"/>
  </joint>
</robot>
