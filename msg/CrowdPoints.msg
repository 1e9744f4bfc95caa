# The people in one image, as parallel arrays with one element a head.

# The image's own stamp and frame. The size is 0 x 0 for an image that was refused.
std_msgs/Header header
uint32 image_width
uint32 image_height

# The count may differ from the number of points, as one point may stand for several people.
# The count when the camera is blind and nobody was found: unknown, not zero.
int32 COUNT_UNKNOWN=-1
int32 count

# Why this result cannot be trusted. Empty for a good picture.
string fault

# Pixels of the input image.
float32[] x
float32[] y
# From 0 to 1.
float32[] score
# Stable from frame to frame; -1 for a point that belongs to no track.
int32[] track_id

# Pixels a second, with the camera's own motion taken out. NaN where unknown; empty if not measured.
float32[] velocity_x
float32[] velocity_y
