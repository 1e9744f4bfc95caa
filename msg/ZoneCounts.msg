# Every zone and counting line, with the header and in the order of ZoneStates.
std_msgs/Header header
ZoneCount[] zones
