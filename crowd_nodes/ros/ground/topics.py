"""The names by which the ground graph's nodes find each other."""

PAIR_TOPIC = "stereo/pair"
RECTIFIED_TOPICS = ("stereo/left/image_rect", "stereo/right/image_rect")
INFO_TOPICS = ("stereo/left/camera_info", "stereo/right/camera_info")
DEPTH_TOPIC = "stereo/depth/image_rect"
DETAILS_TOPIC = "stereo/details"
ACK_TOPIC = "stereo/ack"
DETECTION_TOPICS = ("people/detections", "people/detections_right")

# The frame of images that come from files and devices, which name none.
OWN_FRAME_ID = "stereo_left_optical"
