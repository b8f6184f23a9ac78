"""Make an OpenStack server's lock protect its Neutron ports.

The Python interface for users is `nova_port_lock.sdk`. The rest runs
inside Nova, Neutron, Horizon or a command.
"""

__all__ = ["__version__"]

__version__ = "2.0.0"
