"""A command's way to the cloud, which also turns what a user typed into ids."""

from __future__ import annotations

import contextlib
import logging
import re
from collections.abc import Iterable

from keystoneauth1 import access
from openstack import exceptions as sdk_exceptions
from openstack.identity.v3.domain import Domain
from openstack.network.v2._base import NetworkResource
from osc_lib import clientmanager, exceptions
from oslo_utils import uuidutils

from nova_port_lock import sdk
from nova_port_lock.osc import output

LOG = logging.getLogger(__name__)

# Keystone's own ids, and the hashes that it makes for LDAP and federated users.
_KEYSTONE_ID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}")


class _NotFound(exceptions.CommandError):
    def __init__(self, kind: str, name_or_id: str) -> None:
        super().__init__(f"No {output.noun(kind)} has the name or ID {name_or_id!r}.")


def _is_generated_id(text: str) -> bool:
    return bool(_KEYSTONE_ID.fullmatch(text)) or uuidutils.is_uuid_like(text)


def _warn_of_unknown(kind: str, id_: str) -> None:
    """Not an error, as a record outlives what it names."""
    LOG.warning("No %s that you can see has the ID %r.", output.noun(kind), id_)


class Client:
    """Making one fails unless Neutron's half is new enough."""

    def __init__(self, manager: clientmanager.ClientManager) -> None:
        self._manager = manager
        self.connection = manager.sdk_connection
        self.network = self.connection.network
        self.settings = sdk.require_version(self.network)

    @property
    def token(self) -> access.AccessInfo:
        if self._manager.auth_ref is None:
            raise exceptions.CommandError("This command needs a login to Keystone.")
        return self._manager.auth_ref

    @property
    def has_admin_role(self) -> bool:
        return "admin" in (self.token.role_names or ())

    def server_id(self, name_or_id: str) -> str:
        """An id needs no look-up, so that the break-glass works while Nova is down."""
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id.lower()
        compute = self.connection.compute
        server = compute.find_server(name_or_id, details=False)
        if server is None and self.has_admin_role:
            server = compute.find_server(name_or_id, details=False, all_projects=True)
        if server is None:
            raise _NotFound("server", name_or_id)
        return str(server.id)

    def warn_if_unknown(self, servers: Iterable[str], resources: Iterable[str] = ()) -> None:
        """For an empty answer, which a mistyped id would get too."""
        for id_ in servers:
            try:
                self.connection.compute.get_server(id_)
            except (sdk_exceptions.NotFoundException, sdk_exceptions.ForbiddenException):
                _warn_of_unknown("server", id_)
        for id_ in resources:
            if self.find_anywhere(id_) is None:
                _warn_of_unknown("resource", id_)

    def find(self, kind: str, name_or_id: str) -> NetworkResource:
        """One of Neutron's resources. A floating IP's name is its address."""
        find = getattr(self.network, f"find_{kind.replace('floatingip', 'ip')}")
        found: NetworkResource | None = find(name_or_id)
        if found is None:
            raise _NotFound(kind, name_or_id)
        return found

    def find_anywhere(self, id_: str) -> sdk.PathResource | None:
        """The resource with this id, in whichever of Neutron's collections."""
        for kind in sdk.COLLECTIONS:
            if found := sdk.resources_of(self.network, [sdk.PathEntry(type=kind, id=id_)]):
                return found[id_]
        return None

    def resource_id(self, kind: str, name_or_id: str) -> str:
        """The id of a server, or of one of Neutron's resources, which may be gone."""
        if kind == "server":
            return self.server_id(name_or_id)
        try:
            return str(self.find(kind, name_or_id).id)
        except _NotFound:
            if not uuidutils.is_uuid_like(name_or_id):
                raise
        _warn_of_unknown(kind, name_or_id)
        return name_or_id.lower()

    def identity_id(self, kind: str, name_or_id: str, domain: str | None) -> str:
        """The id of a project or a user.

        OSC's own look-up takes a name for an id if Keystone refuses, and so matches nothing.
        """
        token = self.token
        own_id = str(getattr(token, f"{kind}_id"))
        if name_or_id == own_id:
            return own_id
        find = getattr(self.connection.identity, f"find_{kind}")
        try:
            return str(find(name_or_id, ignore_missing=False, **self._within(domain)).id)
        except sdk_exceptions.NotFoundException:
            if not _is_generated_id(name_or_id):
                raise _NotFound(kind, name_or_id) from None
            _warn_of_unknown(kind, name_or_id)
            return name_or_id
        except sdk_exceptions.ForbiddenException:
            own_name = token.username if kind == "user" else token.project_name
            own_domain = (getattr(token, f"{kind}_domain_{part}") for part in ("id", "name"))
            if name_or_id == own_name and domain in (None, *own_domain):
                return own_id
        if _is_generated_id(name_or_id):
            return name_or_id
        # With LDAP an id can be any text, as the caller's own then shows.
        if kind == "user" and not _is_generated_id(own_id):
            LOG.warning("You may not look up users, so %r is taken as an ID.", name_or_id)
            return name_or_id
        whose = "that user" if kind == "user" else "a member of it"
        raise exceptions.CommandError(
            f"You may not look up the {kind} {name_or_id!r} by name. Give its ID, which "
            f"{whose} gets from: openstack token issue -f value -c {kind}_id"
        )

    def _within(self, domain: str | None) -> dict[str, str]:
        if domain is None:
            return {}
        with contextlib.suppress(sdk_exceptions.ForbiddenException):
            if (found := Domain.find(self.connection.identity, domain)) is None:
                raise _NotFound("domain", domain)
            domain = str(found.id)
        return {"domain_id": domain}
