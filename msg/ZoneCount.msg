# The people in one zone at one image: a row of zone_states.csv.

string name
uint8 level  # one of the constants of ZoneState

int32 count  # people in the part that was seen; -1 when unknown

# A 90% interval for the people in the whole zone. high is infinite when too little was seen to give an upper end.
float32 low
float32 high

float32 seen  # the share of the zone in which people could be seen, from 0 to 1
