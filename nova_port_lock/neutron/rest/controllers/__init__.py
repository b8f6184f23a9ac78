"""What serves each route, one file for each API resource."""
