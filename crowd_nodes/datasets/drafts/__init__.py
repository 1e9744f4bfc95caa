"""`crowd-nodes label`: the frames most worth labelling, with the model's labels as a first draft."""
