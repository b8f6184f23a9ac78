"""Nova's calls to Neutron."""
