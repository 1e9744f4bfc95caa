"""How many people are in the whole venue, from many views of its parts."""
