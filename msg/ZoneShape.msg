# The shape of one zone or counting line.
string name

# Changes whenever the zone's entry in its file does.
string revision

# Well-known text, in metres east and north, or in pixels of the image. Empty while the zone has no place on the map.
string wkt
bool in_pixels
