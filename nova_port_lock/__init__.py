"""Make an OpenStack server's lock protect its Neutron ports."""

__version__ = "1.1.0"
