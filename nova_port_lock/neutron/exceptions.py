"""The errors of the API. Neutron sends each class's name as NeutronError.type."""

from __future__ import annotations

from collections.abc import Mapping

from neutron_lib import exceptions
from webob import exc


class RefusalError(exceptions.Conflict):
    """The gate's answer. `data` is sent as NeutronError.port_lock."""

    message = "%(text)s"

    def __init__(self, data: Mapping[str, object] | None = None, **values: object) -> None:
        super().__init__(**values)
        self.data = data


class PortLocked(RefusalError):
    pass


class PathLocked(RefusalError):
    pass


class PortInUseByServer(RefusalError):
    pass


class AddressLocked(RefusalError):
    pass


class PortLockNotFound(exceptions.NotFound):
    message = "Port lock %(id)s could not be found."


class PortLockRevisionChanged(exc.HTTPPreconditionFailed):
    def __init__(self) -> None:
        super().__init__("The port lock has another revision by now. Read it again.")


class PortLockNeedsServiceRole(exceptions.NotAuthorized):
    message = "Only a caller with a role in [port_lock] service_roles may create a port lock."


class InvalidPortLock(exceptions.BadRequest):
    message = "Invalid port lock request: %(cause)s."


class InvalidField(exc.HTTPBadRequest):
    def __init__(self, field: str, rule: str) -> None:
        super().__init__(f"Invalid input for {field}: {rule}.")


class PortLockUnavailable(exceptions.ServiceUnavailable):
    message = (
        "Nothing was changed: port locks can't be checked, because this Neutron's "
        "database node is behind its cluster. Try again later."
    )


class PortLockListIncomplete(exceptions.NotAuthorized):
    message = (
        "This account can't list the %(collection)s of all projects. That takes an admin, or a "
        "role that Neutron's policy lets read them in any project. For Nova's account, give it "
        "the service role, or add its role to the rule service_api."
    )


class PortLockBulkNotAllowed(exceptions.NotAuthorized):
    message = (
        "The bulk routes are for a service whose roles alone satisfy the policy rule "
        "%(action)s. Use the ordinary routes, which check each lock."
    )


class PortLockResourceNotFound(exceptions.NotFound):
    message = (
        "resource_id: there is no %(type)s %(id)s that is this project's. "
        "For another project's, ask that project or an admin."
    )


class PortLockWaiverNotFound(exceptions.NotFound):
    message = "Port lock waiver %(id)s could not be found."


class PortLockWaiverNeedsAdmin(exceptions.NotAuthorized):
    message = "Only an admin may create a waiver whose resource_type is cloud."


class PortLockWaiverLimitReached(exceptions.Conflict):
    message = (
        "A project may have %(limit)s live waivers, and this would be more. End some with "
        "openstack port lock waiver delete, or use one for a server or the whole project."
    )


class PortLockEventNotFound(exceptions.NotFound):
    message = "Port lock event %(id)s could not be found."


class AddressLockNotFound(exceptions.NotFound):
    message = "Address lock %(id)s could not be found."


class AddressLockExists(exceptions.Conflict):
    message = "The %(type)s %(id)s already has an address lock with locked_by %(locked_by)s."
