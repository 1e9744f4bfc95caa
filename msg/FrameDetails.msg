# What an Image cannot say of itself. The header is the image's.
std_msgs/Header header

# The image is unrelated to any other, so nothing is tracked from the one before.
bool is_still

# Images with the same number follow on from each other. It changes when a recording loops, for example.
uint64 sequence
