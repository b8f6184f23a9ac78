"""The errors of the API. Neutron sends each class's name as NeutronError.type."""

from neutron_lib import exceptions
from webob import exc


class PortLocked(exceptions.Conflict):
    message = "%(text)s"


class PathLocked(exceptions.Conflict):
    message = "%(text)s"


class PortInUseByServer(exceptions.Conflict):
    message = "%(text)s"


class PortLockNotFound(exceptions.NotFound):
    message = "Port lock %(id)s could not be found."


class PortLockRevisionChanged(exc.HTTPPreconditionFailed):
    def __init__(self) -> None:
        super().__init__("The port lock has another revision by now. Read it again.")


class PortLockNeedsServiceRole(exceptions.NotAuthorized):
    message = "Only a caller with a role in [port_lock] service_roles may create a port lock."


class InvalidPortLock(exceptions.BadRequest):
    message = "Invalid port lock request: %(cause)s."


class PortLockUnavailable(exceptions.ServiceUnavailable):
    message = (
        "Nothing was changed: port locks can't be checked, because this Neutron's "
        "database node is behind its cluster. Try again later."
    )


class PortLockListIncomplete(exceptions.NotAuthorized):
    message = (
        "This account can't list the %(collection)s of all projects. Give it the service role, "
        "or add its role to the rule service_api in Neutron's policy."
    )


class PortLockBulkNotAllowed(exceptions.NotAuthorized):
    message = (
        "The bulk routes are for a service whose roles alone satisfy the policy rule "
        "%(action)s. Use the ordinary routes, which check each lock."
    )
