"""What tables hold, whichever file they came from: samples, classes, abundances, lineages and groups."""
