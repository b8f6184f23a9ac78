"""The plugin for the `openstack` command."""
