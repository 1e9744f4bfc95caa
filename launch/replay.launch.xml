<?xml version="1.0"?>
<!-- Either graph on `ros2 bag play` and its clock. The arguments of that graph's own launch file hold here too. -->
<launch>
  <arg name="bag" description="An MCAP or SQLite bag."/>
  <arg name="graph" default="uav" description="The graph to run.">
    <choice value="uav"/>
    <choice value="ground"/>
  </arg>
  <arg name="namespace" default="replay" description="Keeps the new results apart from those that the bag holds."/>
  <arg name="rate" default="1.0" description="The speed of the replay."/>
  <arg name="loop" default="false" description="Start the bag again when it ends."/>
  <arg name="delay" default="5.0" description="Seconds that the nodes get to load their models and connect."/>
  <arg name="lossless" default="true" description="Queue frames for a slow model. False drops them, as in the field."/>
  <arg name="image_topic" default="/camera/image_raw" description="uav: the images, without /compressed."/>
  <arg name="info_topic" default="/camera/camera_info" description="uav: their calibration."/>
  <arg name="camera_pose_topic" default="/camera/pose" description="uav: the pose of the camera's optical frame."/>
  <arg name="left_topic" default="/left/image_raw" description="ground: the left images; camera_info stands beside them."/>
  <arg name="right_topic" default="/right/image_raw" description="ground: the right images."/>
  <arg name="odom_topic" default="/odom" description="ground: the robot's odometry."/>
  <arg name="mount_any_frame" default="true" description="ground: put the images' frame on TF for RViz, if the bag does not."/>

  <group>
    <set_remap from="camera/image_raw" to="$(var image_topic)"/>
    <set_remap from="camera/camera_info" to="$(var info_topic)"/>
    <set_remap from="camera/pose" to="$(var camera_pose_topic)"/>
    <set_remap from="camera/fix" to="/camera/fix"/>
    <include file="$(find-pkg-share crowd_nodes)/launch/$(var graph).launch.xml">
      <arg name="use_sim_time" value="true"/>
      <arg name="camera" value="false"/>
    </include>
  </group>

  <executable unless="$(var loop)" cmd="ros2 bag play $(var bag) --rate $(var rate) --delay $(var delay) --clock" output="screen"/>
  <executable if="$(var loop)" cmd="ros2 bag play $(var bag) --rate $(var rate) --delay $(var delay) --loop --clock" output="screen"/>
</launch>
