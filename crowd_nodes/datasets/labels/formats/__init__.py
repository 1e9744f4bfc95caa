"""One module for each family of label files. Each gives `Marked` images, and leaves the classes to `people`."""
