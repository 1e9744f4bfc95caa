# The UAV graph on a vehicle that runs MAVROS. Set the mount and the pitch to those of your camera, in both sections.
# MAVROS's local frame is east, north, up from where the autopilot started, which is taken for the ground.
/**/crowd_mapper:
  ros__parameters:
    pose_topic: mavros/local_position/pose
    fix_topic: mavros/global_position/global
    mount: gimbal  # or fixed, if the camera rolls and pitches with the airframe
    pitch: -90.0

# The pose tells the localizer how large people should look.
/**/crowd_localizer:
  ros__parameters:
    pose_topic: mavros/local_position/pose
    mount: gimbal
    pitch: -90.0
