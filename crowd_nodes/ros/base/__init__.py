"""What nodes are built from: lifecycle, parameters, inputs and diagnostics."""
