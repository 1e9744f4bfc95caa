# The people of one image, on the ground. The stamp is the image's; x is east and y is north.
std_msgs/Header header

# Parallel arrays, one element a person. People above the horizon or past max_range_m are left out.
float32[] x  # metres
float32[] y
float32[] velocity_x  # metres a second; NaN until it is known
float32[] velocity_y
float32[] speed
float32[] direction  # degrees clockwise from the y axis
int32[] track_id  # -1 when not tracked

# WGS 84 degrees. Empty unless the map's origin and north are known.
float64[] latitude
float64[] longitude

# Why these results cannot be trusted, or are missing: empty arrays then do not mean empty ground.
string fault
