"""What runs inside Nova."""
