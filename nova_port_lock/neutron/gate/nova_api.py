"""Ask Nova about a server, with Neutron's [nova] account."""

from __future__ import annotations

import functools

from keystoneauth1 import adapter, exceptions, identity, loading
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from oslo_config import cfg
from oslo_log import log
from oslo_utils import uuidutils

from nova_port_lock.neutron.exceptions import PortLockResourceNotFound
from nova_port_lock.neutron.upstream import Body

LOG = log.getLogger(__name__)

# Unless [nova] timeout says otherwise. Its default is to wait for ever.
_TIMEOUT = 10


class _CannotTell(Exception):
    pass


_FAILURES = (_CannotTell, exceptions.ClientException, OSError, ValueError)


# One for the process, so that it logs in once.
@functools.cache
def _nova() -> tuple[adapter.Adapter, identity.BaseIdentityPlugin]:
    conf = cfg.CONF
    auth = loading.load_auth_from_conf_options(conf, "nova")
    if not isinstance(auth, identity.BaseIdentityPlugin):
        raise _CannotTell("neutron.conf has no Keystone account in [nova]")
    session = loading.load_session_from_conf_options(
        conf, "nova", auth=auth, timeout=conf.nova.timeout or _TIMEOUT
    )
    where = {"interface": conf.nova.endpoint_type, "region_name": conf.nova.region_name}
    return adapter.Adapter(session, service_type="compute", **where), auth


def _get(context: Context, path: str) -> Body | None:
    """The body of a server's resource, or None if the server is gone."""
    if db_api.is_session_active(context.session):
        raise _CannotTell("the request is inside a database transaction")
    nova, auth = _nova()
    response = nova.get(f"/servers/{path}", raise_exc=False, global_request_id=context.global_id)
    if response.status_code == 200:
        return dict(response.json())
    if response.status_code != 404 or "itemNotFound" not in response.json():
        raise _CannotTell(f"Nova answered {response.status_code}")
    if "admin" not in (role.lower() for role in auth.get_access(nova.session).role_names or ()):
        raise _CannotTell("the [nova] account needs the admin role to see other projects' servers")
    return None


def has_server(context: Context, server_id: str, port_id: str | None) -> bool | None:
    """Whether the server that a port names exists, or None if Nova can't tell."""
    try:
        # Not the server itself: to show that, Nova calls Neutron, whose workers
        # might all be waiting here.
        return _get(context, f"{server_id}/metadata") is not None
    except _FAILURES as error:
        LOG.warning("Could not check server %s of port %s: %s", server_id, port_id, error)
        return None


def project_of(context: Context, server_id: str) -> str | None:
    """The server's project, or None if Nova can't tell. Raises if there is no such server."""
    try:
        found = _get(context, server_id)
    except _FAILURES as error:
        LOG.warning("Could not ask Nova for the project of server %s: %s", server_id, error)
        return None
    if found is None:
        raise PortLockResourceNotFound(type="server", id=server_id)
    return str(found["server"]["tenant_id"])


def problem_with_account(context: Context) -> str | None:
    """Why has_server couldn't tell that a server is gone, or None if it could."""
    try:
        _get(context, f"{uuidutils.generate_uuid()}/metadata")
    except _FAILURES as error:
        return str(error)
    return None
