# All that an operator's screen shows of the ground at one image, in one small message.
# It is sent for the images that crowd/preview shows, at any change of a level, and each second while no images come.
std_msgs/Header header

# Of the camera's image, in pixels. Zero if there is none.
uint32 image_width
uint32 image_height

# Why the image could not be mapped or trusted, and what casts doubt on the map's scale. Empty if nothing does.
string fault
string warning

ZoneState[] zones
ZoneCount[] zone_counts

# The fields below hold only if the image was mapped. Places are metres east and north.
bool is_mapped
float64[3] camera_position
# The outline of the ground in view, as pairs of east and north.
float32[] footprint
# The people, as pairs of east and north.
float32[] people

# Takes (east, north, 1) on the plane of the heads to a ray in the optical frame, row by row.
float64[9] ray_from_ground
# The lens: fx, fy, cx and cy, and the angle in radians from its axis at even steps of the radius from 0 to lens_radius.
# That radius is in units of the focal length.
float64[4] intrinsics
float64 lens_radius
float32[] lens_angles

# A grey PNG whose rows run north from the corner. A value is twentieths of a person per square metre; 255 is unknown.
uint8[] density_png
float64[2] density_corner
float64 density_cell
