# Asks the mapper to change one zone or counting line, and to save that in its file.

# Comes back in the ZoneEditResult.
string id
# From the ZonePlan. Any other mapper ignores the edit, so a bag that is played again changes no file.
string mapper_id

# The zone to change, as its editor last saw it. Both are empty for a new one.
string name
string revision

# What it becomes; its revision is ignored. An empty wkt keeps the shape. An empty name and wkt delete the zone.
ZoneShape zone
