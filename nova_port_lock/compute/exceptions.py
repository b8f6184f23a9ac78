"""The errors that users get from Nova.

Nova's API turns any exception that a controller doesn't list into a 500,
except for a ValidationError, whose code and message it passes on.
"""

from collections.abc import Mapping

from nova import exception


class NeutronDidNotConfirm(exception.ValidationError):
    code = 503


# The second base is for addFloatingIp, which logs a traceback for any other.
class ServerLocked(exception.ValidationError, exception.FloatingIpAssociateFailed):
    code = 409
    # For the log line: the keys that only the place of the refusal knows.
    facts: Mapping[str, str] = {}
