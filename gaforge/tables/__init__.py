"""Files -> one Dataset, and tables -> CSV text."""
