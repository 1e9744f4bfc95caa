# Every zone and counting line, in the order of their file. The stamp is the image's.
std_msgs/Header header
ZoneState[] zones
