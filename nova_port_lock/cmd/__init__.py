"""The commands: arguments and output only."""
