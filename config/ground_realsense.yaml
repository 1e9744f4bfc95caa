# The ground graph on a RealSense D400 camera. Start the driver with:
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true
# Leave its hole filling off, as it is by default: a person whom the sensor misses would take the wall's depth.

/**/stereo_capture:
  ros__parameters:
    left_topic: /camera/camera/color/image_raw
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw

/**/stereo_verifier:
  ros__parameters:
    odom_topic: odom
