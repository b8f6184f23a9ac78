"""The Tempest plugin, with which an operator proves the protection on their own cloud."""
