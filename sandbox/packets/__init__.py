"""A real data plane for the packets profile: Open vSwitch, and guests in network namespaces."""
