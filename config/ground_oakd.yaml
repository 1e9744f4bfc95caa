# The ground graph on an OAK-D camera. Start the driver with:
#   ros2 launch depthai_ros_driver camera.launch.py
# That launch file rectifies the colour image, and the driver aligns its depth to it.

/**/stereo_capture:
  ros__parameters:
    left_topic: /oak/rgb/image_rect
    depth_topic: /oak/stereo/image_raw

/**/stereo_verifier:
  ros__parameters:
    odom_topic: odom
