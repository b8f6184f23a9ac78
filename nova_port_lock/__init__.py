"""Make an OpenStack server's lock protect its Neutron ports.

The Python interface for users is what `nova_port_lock.sdk` and `nova_port_lock.api`
list in their `__all__`. The rest runs inside Nova, Neutron, Horizon or a command.
"""

__all__ = ["__version__"]

__version__ = "2.0.0"
