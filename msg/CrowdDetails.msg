# What the mapper needs to know of an image beyond its CrowdPoints, which has the same header.
std_msgs/Header header

# The image is unrelated to any other.
bool is_still
# The image is rectified, so its calibration is CameraInfo's P, with no distortion.
bool is_rectified
# Add this to the stamp for a clock that always rises.
int64 time_shift_ns

# How many people each point stands for.
float32[] people
# The half-widths of a count's 90% interval in log(count + 1): for a large count, and the extra for a count of zero.
float64 shared_error
float64 lone_error

# The usual width of a person in the image. NaN if unknown.
float64 person_px
# How far apart in the image people must be for the model to show a dangerous density.
float64 resolved_px

# The image cut into equal cells, row by row. 0 is a cell in which people could be seen; other values say why not.
uint16 visibility_columns
uint8[] visibility

# The fields below hold only if this is true.
bool is_tracked
# Track ids compare only between images that have the same value here.
int64 tracks_started_ns
# The image before this one, and the 3 x 3 matrix that takes its background's pixels to this one's. Empty if unknown.
int64 previous_ns
float64[<=9] homography
