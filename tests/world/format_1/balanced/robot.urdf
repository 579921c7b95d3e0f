<robot name="balanced">
  <!-- Written by cnp_planner's importer from the robot's own URDF. -->
  <link name="base">
    <visual>
      <origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.1 0.1 0.1" />
      </geometry>
      <material name="body">
        <color rgba="0.9 0.9 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.1 0.1 0.1" />
      </geometry>
    </collision>
  </link>
  <link name="upper">
    <visual>
      <origin xyz="0.15 0.0 0.0" rpy="0.0 1.570796326794896 0.0" />
      <geometry>
        <cylinder radius="0.03" length="0.2" />
      </geometry>
      <material name="body">
        <color rgba="0.9 0.9 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.15 0.0 0.0" rpy="0.0 1.570796326794896 0.0" />
      <geometry>
        <cylinder radius="0.03" length="0.2" />
      </geometry>
    </collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base" />
    <child link="upper" />
    <origin xyz="0.0 0.0 0.1" rpy="0.0 0.0 0.0" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-2.0" upper="2.0" velocity="1.5" effort="30.0" />
    <dynamics damping="0.0" friction="0.0" />
  </joint>
  <link name="head">
    <visual>
      <origin xyz="0.1 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.05 0.05 0.05" />
      </geometry>
      <material name="body">
        <color rgba="0.9 0.9 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.1 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.05 0.05 0.05" />
      </geometry>
    </collision>
  </link>
  <joint name="pan" type="fixed">
    <parent link="base" />
    <child link="head" />
    <origin xyz="0.0 0.0 0.5" rpy="0.0 0.0 1.5" />
  </joint>
  <link name="lower">
    <visual>
      <origin xyz="0.15 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.1 0.04 0.04" />
      </geometry>
      <material name="body">
        <color rgba="0.9 0.9 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.15 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <box size="0.1 0.04 0.04" />
      </geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper" />
    <child link="lower" />
    <origin xyz="0.3 0.0 0.0" rpy="0.0 0.0 0.0" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-1.0" upper="1.0" velocity="1.5" effort="30.0" />
    <dynamics damping="0.0" friction="0.0" />
  </joint>
  <link name="rod">
    <visual>
      <origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <mesh filename="meshes/0_rod.stl" />
      </geometry>
      <material name="body">
        <color rgba="0.9 0.9 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0" />
      <geometry>
        <mesh filename="meshes/0_rod.stl" />
      </geometry>
    </collision>
  </link>
  <joint name="crank" type="fixed">
    <parent link="upper" />
    <child link="rod" />
    <origin xyz="0.1 0.0 0.15" rpy="0.0 0.0 0.0" />
  </joint>
</robot>
