# The people in one image. The header is that image's.
std_msgs/Header header

LabeledBox[] boxes

# Empty when the result can be trusted. Otherwise why not (a covered lens, a bad calibration, ...),
# and an empty list of boxes then does not mean that nobody is there.
string fault
