"""Code that the sandbox runs inside the services' own processes."""
