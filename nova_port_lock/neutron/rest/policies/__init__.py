"""Default policy."""
