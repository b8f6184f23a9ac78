"""Turn what a user typed into an id. Internal."""

from __future__ import annotations

import re
from typing import Any

from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions
from oslo_utils import uuidutils

from nova_port_lock.osc import output

# Keystone's own ids, and the hashes that it makes for LDAP and federated users.
_KEYSTONE_ID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}")


class _NotFound(exceptions.CommandError):
    def __init__(self, kind: str, name_or_id: str) -> None:
        super().__init__(f"No {output.noun(kind)} has the name or ID {name_or_id!r}.")


class Ids:
    """An id is taken even if the caller can't look it up: a record outlives its resource."""

    def __init__(self, client_manager: Any) -> None:
        self._clients = client_manager

    @property
    def own_project(self) -> str | None:
        project: str | None = self._clients.auth_ref.project_id
        return project

    def server(self, name_or_id: str) -> str:
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id.lower()
        compute = self._clients.sdk_connection.compute
        server = compute.find_server(name_or_id, details=False)
        if server is None and "admin" in self._clients.auth_ref.role_names:
            server = compute.find_server(name_or_id, details=False, all_projects=True)
        if server is None:
            raise _NotFound("server", name_or_id)
        return str(server.id)

    def find(self, kind: str, name_or_id: str) -> Any:
        """One of Neutron's resources. A floating IP's name is its address."""
        find = getattr(self._clients.network, f"find_{kind.replace('floatingip', 'ip')}")
        try:
            return find(name_or_id, ignore_missing=False)
        except sdk_exceptions.NotFoundException:
            raise _NotFound(kind, name_or_id) from None

    def resource(self, kind: str, name_or_id: str) -> str:
        """The id of a server, or of one of Neutron's resources."""
        if kind == "server":
            return self.server(name_or_id)
        try:
            return str(self.find(kind, name_or_id).id)
        except _NotFound:
            if uuidutils.is_uuid_like(name_or_id):
                return name_or_id.lower()
            raise

    def project(self, name_or_id: str, domain: str | None) -> str:
        token = self._clients.auth_ref
        own = token.project_id, token.project_name
        in_own_domain = domain in (None, token.project_domain_id, token.project_domain_name)
        return self._in_keystone("project", name_or_id, domain, own, in_own_domain)

    def user(self, name_or_id: str, domain: str | None) -> str:
        token = self._clients.auth_ref
        own = token.user_id, token.username
        in_own_domain = domain in (None, token.user_domain_id, token.user_domain_name)
        return self._in_keystone("user", name_or_id, domain, own, in_own_domain)

    def _in_keystone(
        self,
        kind: str,
        name_or_id: str,
        domain: str | None,
        own: tuple[str, str],
        in_own_domain: bool,
    ) -> str:
        """OSC's own look-up takes a name for an id if Keystone refuses, and so matches nothing."""
        own_id, own_name = own
        if name_or_id == own_id:
            return own_id
        find = getattr(self._clients.sdk_connection.identity, f"find_{kind}")
        try:
            return str(find(name_or_id, ignore_missing=False, **self._within(domain)).id)
        except sdk_exceptions.NotFoundException:
            error: Exception = _NotFound(kind, name_or_id)
        except sdk_exceptions.ForbiddenException:
            if name_or_id == own_name and in_own_domain:
                return own_id
            whose = "that user" if kind == "user" else "a member of it"
            error = exceptions.CommandError(
                f"You may not look up the {kind} {name_or_id!r} by name. Give its ID, which "
                f"{whose} gets from: openstack token issue -f value -c {kind}_id"
            )
        if _KEYSTONE_ID.fullmatch(name_or_id) or uuidutils.is_uuid_like(name_or_id):
            return name_or_id
        raise error

    def _within(self, domain: str | None) -> dict[str, str]:
        if not domain:
            return {}
        identity = self._clients.sdk_connection.identity
        try:
            return {"domain_id": identity.find_domain(domain, ignore_missing=False).id}
        except sdk_exceptions.NotFoundException:
            raise _NotFound("domain", domain) from None
        except sdk_exceptions.ForbiddenException:
            return {"domain_id": domain}
