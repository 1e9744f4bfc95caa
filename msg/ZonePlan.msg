# The zones that the mapper watches. The topic is latched, and is sent again at each change.

# New at each start of the mapper.
string mapper_id

# On the mapper's computer. Empty if there is none yet.
string file
ZoneShape[] zones

# Persons per square metre for watch, warning and danger, unless a zone has its own.
float32[3] levels

# Latitude and longitude of the map's (0, 0), in WGS 84 degrees. Empty if unknown.
float64[<=2] origin
