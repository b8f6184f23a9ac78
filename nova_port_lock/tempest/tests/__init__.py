"""What `tempest run --regex nova_port_lock` runs."""
