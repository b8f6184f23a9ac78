"""The error that stops a command before it has done anything."""


class UsageError(Exception):
    """The arguments, the config or the cloud must change first. One line says how."""
