# Asks the mapper to change one zone or counting line, and to save that in its file.

# Comes back in the ZoneEditResult.
string id

# The zone to change, as its editor last saw it. Both are empty for a new one.
string name
string revision

# What it becomes; its revision is ignored. An empty wkt keeps the shape. An empty name and wkt delete the zone.
ZoneShape zone
