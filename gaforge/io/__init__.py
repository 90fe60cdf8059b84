"""Files -> a RawTable -> a Reading -> a Dataset."""
