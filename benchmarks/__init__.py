"""Speed and accuracy, measured. `make bench` runs all; `make bench ONLY="ga select"` runs some."""
