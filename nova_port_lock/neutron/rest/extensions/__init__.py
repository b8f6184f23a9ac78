"""The API's definitions. Neutron loads each file, and looks there for a class of the same name."""
