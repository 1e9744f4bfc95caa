<?xml version="1.0"?>
<!-- The UAV graph. An argument that is left empty keeps the value of the parameter file. -->
<launch>
  <arg name="source" default="" description="A video, folder, bag, device or stream. Empty: listen on camera/image_raw."/>
  <arg name="namespace" default="" description="Sets this vehicle apart from others."/>
  <arg name="config" default="$(find-pkg-share crowd_nodes)/config/uav.yaml" description="The parameter file."/>
  <arg name="camera" default="$(eval 'len(&quot;&quot;&quot;$(var source) &quot;&quot;&quot;) > 1')" description="Start drone_camera. By default, if source is given."/>
  <arg name="processing" default="true" description="Start the localizer and the mapper; false on a drone that only sends."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="transport" default="" description="auto, raw or compressed."/>
  <arg name="loop" default="" description="Start a recording again when it ends."/>
  <arg name="fps" default="" description="The frame rate of a folder of images."/>
  <arg name="calibration" default="" description="The camera's calibration file."/>
  <arg name="telemetry" default="" description="A DJI .SRT file."/>
  <arg name="model" default="" description="lite, paper or an ONNX file."/>
  <arg name="threshold" default="" description="The score from which a point is a person."/>
  <arg name="altitude" default="" description="The camera's height above the ground, in metres."/>
  <arg name="pitch" default="" description="Degrees; -90 looks straight down."/>
  <arg name="heading" default="" description="Degrees clockwise from north."/>
  <arg name="hfov" default="" description="The horizontal field of view in degrees."/>
  <arg name="zones" default="" description="A YAML or GeoJSON file of zones and counting lines."/>

  <node if="$(var camera)" pkg="crowd_nodes" exec="drone_camera" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
    <param from="$(var config)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch.source" value="$(var source)"/>
    <param name="launch.transport" value="$(var transport)"/>
    <param name="launch.loop" value="$(var loop)"/>
    <param name="launch.fps" value="$(var fps)"/>
    <param name="launch.calibration" value="$(var calibration)"/>
    <param name="launch.telemetry" value="$(var telemetry)"/>
    <param name="launch.altitude" value="$(var altitude)"/>
    <param name="launch.pitch" value="$(var pitch)"/>
    <param name="launch.heading" value="$(var heading)"/>
    <param name="launch.hfov" value="$(var hfov)"/>
  </node>

  <group if="$(var processing)">
    <node pkg="crowd_nodes" exec="crowd_localizer" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
      <param from="$(var config)"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="launch.transport" value="$(var transport)"/>
      <param name="launch.model" value="$(var model)"/>
      <param name="launch.threshold" value="$(var threshold)"/>
    </node>

    <node pkg="crowd_nodes" exec="crowd_mapper" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
      <param from="$(var config)"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="launch.altitude" value="$(var altitude)"/>
      <param name="launch.pitch" value="$(var pitch)"/>
      <param name="launch.heading" value="$(var heading)"/>
      <param name="launch.hfov" value="$(var hfov)"/>
      <param name="launch.zones" value="$(var zones)"/>
    </node>

    <!-- crowd/image_cloud needs no pose: its plane stands upright over the map's origin, like a screen seen from the south. -->
    <node pkg="tf2_ros" exec="static_transform_publisher" name="image_plane_mount" namespace="$(var namespace)" respawn="true" respawn_delay="1.0"
          args="--frame-id map --child-frame-id image_plane --z 15 --roll -1.5707963"/>
  </group>
</launch>
