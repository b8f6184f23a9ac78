"""What runs inside Neutron."""
