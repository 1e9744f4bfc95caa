# Parameters of the ground graph, for `ros2 launch crowd_nodes ground.launch.xml` and `crowd-nodes run ground` alike.
# `crowd-nodes run ground --list` describes every parameter. The /** lets a section hold under any namespace.

# The most seconds between the stamps of a pair, for all three nodes.
/**:
  ros__parameters:
    max_skew: 0.05

/**/stereo_capture:
  ros__parameters:
    left_topic: left/image_raw
    right_topic: right/image_raw
    # calibration: /path/to/left.yaml
    # second_calibration: /path/to/right.yaml

# The detector and the verifier must agree on the method.
/**/person_detector:
  ros__parameters:
    method: relief
    model: ca-yolov5s
    engine: auto
    # threshold: 0.3

/**/stereo_verifier:
  ros__parameters:
    method: relief
    odom_topic: odom
    # The left camera's place on the robot, unless TF gives it.
    # camera_x: 0.2
    # camera_z: 0.6
