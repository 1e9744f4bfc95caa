# Every zone and counting line, in the order of their file. The stamp is the image's.
# While no images come, every zone is unknown and the stamp is the node's time.
std_msgs/Header header
ZoneState[] zones
