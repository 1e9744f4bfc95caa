<?xml version="1.0"?>
<!-- The UAV graph. An argument that is left empty keeps the value of the parameter file. -->
<launch>
  <arg name="source" default="" description="A video, folder, bag, device or stream. Empty: listen on camera/image_raw."/>
  <arg name="namespace" default="" description="Sets this vehicle apart from others."/>
  <arg name="config" default="$(find-pkg-share crowd_nodes)/config/uav.yaml" description="The parameter file."/>
  <arg name="camera" default="true" description="Start drone_camera; false at a ground station. With no source it stays idle."/>
  <arg name="processing" default="true" description="Start the localizer and the mapper; false on a drone that only sends."/>
  <arg name="mounts" default="$(eval '__import__(&quot;importlib.util&quot;).util.find_spec(&quot;tf2_ros&quot;) is not None')" description="Publish the fixed frames. By default, if tf2 is installed."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="lossless" default="" description="Process every frame, and not only the newest."/>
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
  <arg name="console" default="" description="Serve the operator's page."/>
  <arg name="console_host" default="" description="Its address. Any but loopback, such as 0.0.0.0, takes a token."/>
  <arg name="console_port" default="" description="Its port."/>
  <arg name="alerts" default="" description="A file with an Apprise URL on each line."/>
  <arg name="alert_log" default="" description="The file to which alerts are appended."/>

  <node if="$(var camera)" pkg="crowd_nodes" exec="drone_camera" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
    <param from="$(var config)"/>
    <param name="launch.config" value="$(var config)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch.lossless" value="$(var lossless)" type="str"/>
    <param name="launch.source" value="$(var source)" type="str"/>
    <param name="launch.transport" value="$(var transport)" type="str"/>
    <param name="launch.loop" value="$(var loop)" type="str"/>
    <param name="launch.fps" value="$(var fps)" type="str"/>
    <param name="launch.calibration" value="$(var calibration)" type="str"/>
    <param name="launch.telemetry" value="$(var telemetry)" type="str"/>
    <param name="launch.altitude" value="$(var altitude)" type="str"/>
    <param name="launch.pitch" value="$(var pitch)" type="str"/>
    <param name="launch.heading" value="$(var heading)" type="str"/>
    <param name="launch.hfov" value="$(var hfov)" type="str"/>
  </node>

  <group if="$(var processing)">
    <node pkg="crowd_nodes" exec="crowd_localizer" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
      <param from="$(var config)"/>
      <param name="launch.config" value="$(var config)" type="str"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="launch.lossless" value="$(var lossless)" type="str"/>
      <param name="launch.transport" value="$(var transport)" type="str"/>
      <param name="launch.model" value="$(var model)" type="str"/>
      <param name="launch.threshold" value="$(var threshold)" type="str"/>
      <param name="launch.pitch" value="$(var pitch)" type="str"/>
      <param name="launch.hfov" value="$(var hfov)" type="str"/>
    </node>

    <node pkg="crowd_nodes" exec="crowd_mapper" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
      <param from="$(var config)"/>
      <param name="launch.config" value="$(var config)" type="str"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="launch.lossless" value="$(var lossless)" type="str"/>
      <param name="launch.altitude" value="$(var altitude)" type="str"/>
      <param name="launch.pitch" value="$(var pitch)" type="str"/>
      <param name="launch.heading" value="$(var heading)" type="str"/>
      <param name="launch.hfov" value="$(var hfov)" type="str"/>
      <param name="launch.zones" value="$(var zones)" type="str"/>
    </node>

    <!-- It stays idle unless console, alerts or alert_log is given, here or in the parameter file. -->
    <node pkg="crowd_nodes" exec="crowd_operator" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0">
      <param from="$(var config)"/>
      <param name="launch.config" value="$(var config)" type="str"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="launch.console" value="$(var console)" type="str"/>
      <param name="launch.console_host" value="$(var console_host)" type="str"/>
      <param name="launch.console_port" value="$(var console_port)" type="str"/>
      <param name="launch.alerts" value="$(var alerts)" type="str"/>
      <param name="launch.alert_log" value="$(var alert_log)" type="str"/>
    </node>

    <!-- crowd/image_cloud needs no pose: its plane stands upright beside the map, like a screen seen from the south. -->
    <node if="$(var mounts)" pkg="tf2_ros" exec="static_transform_publisher" name="image_plane_mount" namespace="$(var namespace)" respawn="true" respawn_delay="1.0"
          args="--frame-id map --child-frame-id image_plane --x -32 --y 38 --z 8 --roll -1.5707963"/>
  </group>
</launch>
