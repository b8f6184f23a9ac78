"""Neutron loads every module in this folder as an API extension."""
