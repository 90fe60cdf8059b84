"""What a signature run saves."""
