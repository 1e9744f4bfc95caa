# The ground graph on a ZED camera. Start the driver with:
#   ros2 launch zed_wrapper zed_camera.launch.py camera_model:=zed2i
# Before version 5.1 of the wrapper, the colour topic is /zed/zed_node/rgb/image_rect_color.

/**/stereo_capture:
  ros__parameters:
    left_topic: /zed/zed_node/rgb/color/rect/image
    depth_topic: /zed/zed_node/depth/depth_registered

/**/stereo_verifier:
  ros__parameters:
    odom_topic: odom
