# One person, or one picture of a person, in space. Lengths are metres, and velocities are metres a second.

# The constants of LabeledBox. Treat everything but PSEUDO as a person.
uint8 UNKNOWN=0
uint8 REAL=1
uint8 PSEUDO=2
uint8 verdict

# -1 for unrelated stills.
int32 track_id

# False if the range could not be measured. The position is then a cautious guess, nearer than the person probably is.
bool is_ranged

# The middle of the figure, in the header's optical frame.
geometry_msgs/Point position
# Along the same axes: over the ground if there is odometry, and otherwise relative to the camera. NaN until known.
geometry_msgs/Vector3 velocity

# The same in the odometry frame. NaN without odometry.
geometry_msgs/Point odom_position
geometry_msgs/Vector3 odom_velocity

float32 width
float32 height
