# One person-shaped thing in the rectified left image, and what stereo has learned of it.

# Not enough evidence either way: treat it as a person.
uint8 UNKNOWN=0
# It has a body's relief.
uint8 REAL=1
# It is flat: a poster, a screen or a cut-out. It may still be an obstacle.
uint8 PSEUDO=2

# Corners in pixels: top left, then bottom right.
float32 x1
float32 y1
float32 x2
float32 y2

# The detector's confidence, from 0 to 1.
float32 score

uint8 verdict
# Why the verdict is what it is. Empty before verification.
string reason

# Metres in the header's optical frame, and the straight-line range from the left camera. NaN if not measured.
geometry_msgs/Point position
float32 distance

# How far the surface strays from a plane, in the unit of the verifier's method. NaN if not measured.
float32 flatness

# -1 if untracked.
int32 track_id
