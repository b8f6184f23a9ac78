"""What runs inside Neutron. Imports run downwards: plugin, rest, gate, guards, db."""
