# What publishing a stereo pair under one stamp would hide from the verifier. The header is the pair's.
std_msgs/Header header

# How much later than the left image the right one was taken.
int64 skew_ns

# There was no right image, and the one published is black.
bool right_missing

# The pair is one of a set of unrelated stills, so nothing is tracked from the one before.
bool is_still

# The robot's odometry at this stamp, if the pair comes from a bag that holds it.
geometry_msgs/Pose[<=1] body_pose
