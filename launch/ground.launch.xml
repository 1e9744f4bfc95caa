<?xml version="1.0"?>
<!-- The ground graph. An argument that is left empty keeps the value of the parameter file. -->
<launch>
  <arg name="left" default="" description="The left device, stream, video, folder or BAG#/topic; alone, a side-by-side source or a bag. Empty: listen on the topics."/>
  <arg name="right" default="" description="The right one."/>
  <arg name="depth" default="" description="In place of right: a folder or bag of depth images that are aligned to left."/>
  <arg name="calibration" default="" description="The calibration's file or folder. Empty: the cameras' camera_info."/>
  <arg name="second_calibration" default="" description="The right camera's file, or OpenCV's extrinsics."/>
  <arg name="left_topic" default="" description="The left camera's image topic."/>
  <arg name="right_topic" default="" description="The right camera's image topic."/>
  <arg name="depth_topic" default="" description="In place of right_topic: depth that is aligned to the images of left_topic."/>
  <arg name="rectified" default="" description="The images are rectified already."/>
  <arg name="fps" default="" description="The frame rate of folders of images."/>
  <arg name="loop" default="" description="Start a recording again when it ends."/>
  <arg name="namespace" default="" description="Sets this robot apart from others."/>
  <arg name="config" default="$(find-pkg-share crowd_nodes)/config/ground.yaml" description="The parameter file."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="lossless" default="" description="Process every frame, and not only the newest."/>
  <arg name="model" default="" description="ca-yolov5s, an ONNX file or a Hugging Face detector."/>
  <arg name="threshold" default="" description="The score from which a box is a person."/>
  <arg name="method" default="" description="relief or paper."/>
  <arg name="odom_topic" default="" description="The robot's odometry."/>
  <arg name="mounts" default="" description="Put stereo_left_optical on TF, unless TF has it already. True if not given."/>
  <arg name="mount_any_frame" default="" description="Do so for a driver's frame too."/>
  <arg name="base_frame" default="" description="The frame that the camera is mounted on; base_link if not given."/>
  <arg name="camera_x" default="" description="The left camera's place on the robot, in metres: forward."/>
  <arg name="camera_y" default="" description="To the left."/>
  <arg name="camera_z" default="" description="Up; 1 if not given."/>
  <arg name="camera_yaw" default="" description="Degrees that it is turned to the left."/>
  <arg name="camera_pitch" default="" description="Degrees that it is tilted up."/>

  <node pkg="crowd_nodes" exec="stereo_capture" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
    <param from="$(var config)"/>
    <param name="launch.config" value="$(var config)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch.lossless" value="$(var lossless)" type="str"/>
    <param name="launch.left" value="$(var left)" type="str"/>
    <param name="launch.right" value="$(var right)" type="str"/>
    <param name="launch.calibration" value="$(var calibration)" type="str"/>
    <param name="launch.second_calibration" value="$(var second_calibration)" type="str"/>
    <param name="launch.left_topic" value="$(var left_topic)" type="str"/>
    <param name="launch.right_topic" value="$(var right_topic)" type="str"/>
    <param name="launch.depth" value="$(var depth)" type="str"/>
    <param name="launch.depth_topic" value="$(var depth_topic)" type="str"/>
    <param name="launch.rectified" value="$(var rectified)" type="str"/>
    <param name="launch.fps" value="$(var fps)" type="str"/>
    <param name="launch.loop" value="$(var loop)" type="str"/>
  </node>

  <node pkg="crowd_nodes" exec="person_detector" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
    <param from="$(var config)"/>
    <param name="launch.config" value="$(var config)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch.lossless" value="$(var lossless)" type="str"/>
    <param name="launch.model" value="$(var model)" type="str"/>
    <param name="launch.threshold" value="$(var threshold)" type="str"/>
    <param name="launch.method" value="$(var method)" type="str"/>
  </node>

  <node pkg="crowd_nodes" exec="stereo_verifier" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
    <param from="$(var config)"/>
    <param name="launch.config" value="$(var config)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch.lossless" value="$(var lossless)" type="str"/>
    <param name="launch.method" value="$(var method)" type="str"/>
    <param name="launch.odom_topic" value="$(var odom_topic)" type="str"/>
    <param name="launch.mounts" value="$(var mounts)" type="str"/>
    <param name="launch.mount_any_frame" value="$(var mount_any_frame)" type="str"/>
    <param name="launch.base_frame" value="$(var base_frame)" type="str"/>
    <param name="launch.camera_x" value="$(var camera_x)" type="str"/>
    <param name="launch.camera_y" value="$(var camera_y)" type="str"/>
    <param name="launch.camera_z" value="$(var camera_z)" type="str"/>
    <param name="launch.camera_yaw" value="$(var camera_yaw)" type="str"/>
    <param name="launch.camera_pitch" value="$(var camera_pitch)" type="str"/>
  </node>
</launch>
