"""Networks, losses, training and export. The only subpackage that imports torch."""
