# The mapper's answer to a ZoneEdit.
string id

# Why nothing was changed. Empty if the edit is saved and in use.
string refusal
# The cause is that the zone has changed since its editor saw it.
bool is_conflict
