# How many people one image shows, and how far to trust that: a row of counts.csv.

# The image's own. While no images come, the stamp is the node's time and there is a fault.
std_msgs/Header header

int32 COUNT_UNKNOWN=-1
int32 count

# A 90% interval for the count. high is infinite when too little was seen to give an upper end.
float32 low
float32 high

# The share of the image in which people could be seen, from 0 to 1.
float32 seen

# Why the count cannot be trusted. Empty for a good picture.
string fault
