"""The tables, text and figures of a signature run."""
