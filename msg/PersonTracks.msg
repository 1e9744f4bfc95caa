# The people of one pair, in the order of its LabeledBoxes. The header is the left image's.
std_msgs/Header header

# Empty if no odometry is known at this stamp.
string odom_frame_id

PersonTrack[] tracks

# Empty when the result can be trusted. Otherwise why not, and an empty list then does not mean that nobody is there.
string fault
