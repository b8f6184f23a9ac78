"""The migrations of `neutron-db-manage --subproject nova-port-lock`."""
