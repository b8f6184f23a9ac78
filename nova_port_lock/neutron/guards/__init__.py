"""The guards: each gathers the input of a rule, and raises its answer."""
