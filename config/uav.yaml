# Parameters of the UAV graph, for `ros2 launch crowd_nodes uav.launch.xml` and `crowd-nodes run uav` alike.
# `crowd-nodes run uav --list` describes every parameter. The /** lets a section hold under any namespace.

/**/drone_camera:
  ros__parameters:
    frame_id: camera_optical
    transport: auto
    jpeg_quality: 90
    # calibration: /path/to/camera.yaml

/**/crowd_localizer:
  ros__parameters:
    model: lite
    engine: auto
    track: true
    # threshold: 0.4

/**/crowd_mapper:
  ros__parameters:
    stale_timeout_s: 3.0
    # zones: /path/to/zones.yaml
