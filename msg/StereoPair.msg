# One synchronised and rectified pair, with all that is known of it. The header is the left image's.
std_msgs/Header header

uint32 width
uint32 height

# Pixels as bgr8, row after row. `right` is empty if the image is missing, and for a depth camera.
uint8[] left
uint8[] right

# From a depth camera only: metres along the optical axis for each left pixel, and NaN where there is none.
float32[] depth

# The ideal cameras: the focal length and the left principal point in pixels, and the baseline in metres.
float64 focal_length
float64 cx
float64 cy
float64 baseline
# The right principal point's column minus the left one's.
float64 disparity_offset

PairDetails details

# The left optical frame on the robot, if the pair comes from a bag that holds it.
geometry_msgs/Pose[<=1] mount
# The frame of details.body_pose.
string odom_frame_id

# Empty unless the pair must not be verified, and then why not.
string fault
