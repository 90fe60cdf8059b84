"""What all tasks share of the closing view and the HTML report."""
