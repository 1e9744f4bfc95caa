"""A bag as a labelled data set: its frames, their pictures and their labels."""
