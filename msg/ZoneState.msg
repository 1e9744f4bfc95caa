# One zone or counting line, at one image.

uint8 UNKNOWN=0  # not seen, or too little of it to call it safe; always so for a counting line
uint8 UNRESOLVED=1  # seen from too high to resolve the alert densities
uint8 NORMAL=2
uint8 WATCH=3  # past the first alert density
uint8 WARNING=4  # past the second
uint8 DANGER=5  # past the third

string name
bool is_line
uint8 level
string reason  # what limits this reading; empty if nothing does

int32 count  # people in the part that was seen; -1 when unknown
float32 peak_density  # persons per square metre; NaN when unknown
float32 seen  # the share of its area, or of a line's length, that is in view: 0 to 1

# Totals since the start. A line is crossed "in" from its right to its left, looking from its first point to its last.
uint32 crossings_in
uint32 crossings_out
