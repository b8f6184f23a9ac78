"""Ask Nova whether a port's server exists, with Neutron's [nova] account."""

from __future__ import annotations

import functools
import uuid
from typing import Any

from keystoneauth1 import adapter, exceptions, loading
from neutron_lib.db import api as db_api
from oslo_config import cfg
from oslo_log import log

from nova_port_lock.neutron import rules
from nova_port_lock.neutron.exceptions import PortLockResourceNotFound

LOG = log.getLogger(__name__)

# Unless [nova] timeout says otherwise. Its default is to wait for ever.
_TIMEOUT = 10


class _CannotTell(Exception):
    pass


_FAILURES = (_CannotTell, exceptions.ClientException, OSError, ValueError)


@functools.cache
def _nova() -> adapter.Adapter:
    conf = cfg.CONF
    auth = loading.load_auth_from_conf_options(conf, "nova")
    if not hasattr(auth, "get_access"):
        raise _CannotTell("neutron.conf has no Keystone account in [nova]")
    session = loading.load_session_from_conf_options(
        conf, "nova", auth=auth, timeout=conf.nova.timeout or _TIMEOUT
    )
    return adapter.Adapter(
        session,
        service_type="compute",
        interface=conf.nova.endpoint_type,
        region_name=conf.nova.region_name,
    )


def _get(context: Any, path: str) -> Any:
    """The body of a server's resource, or None if the server is gone."""
    if db_api.is_session_active(context.session):
        raise _CannotTell("the request is inside a database transaction")
    nova: Any = _nova()
    response = nova.get(f"/servers/{path}", raise_exc=False, global_request_id=context.global_id)
    if response.status_code == 200:
        return response.json()
    if response.status_code != 404 or "itemNotFound" not in response.json():
        raise _CannotTell(f"Nova answered {response.status_code}")
    roles = nova.session.auth.get_access(nova.session).role_names
    if "admin" not in (role.lower() for role in roles):
        raise _CannotTell("the [nova] account needs the admin role to see other projects' servers")
    return None


def _ask(context: Any, server_id: str) -> bool:
    # Not the server itself: to show that, Nova calls Neutron, whose workers
    # might all be waiting here.
    return _get(context, f"{server_id}/metadata") is not None


def project_of(context: Any, server_id: str) -> str | None:
    """The server's project, or None if Nova can't tell. Raises if there is no such server."""
    try:
        found = _get(context, server_id)
    except _FAILURES as error:
        LOG.warning("Could not ask Nova for the project of server %s: %s", server_id, error)
        return None
    if found is None:
        raise PortLockResourceNotFound(type="server", id=server_id)
    return str(found["server"]["tenant_id"])


def has_server(context: Any, port: rules.Port) -> bool | None:
    """None if Nova can't tell us."""
    try:
        return _ask(context, port.device_id)
    except _FAILURES as error:
        LOG.warning("Could not check server %s of port %s: %s", port.device_id, port.id, error)
        return None


def problem_with_account(context: Any) -> str | None:
    """Why has_server couldn't tell that a server is gone, or None if it could."""
    try:
        _ask(context, str(uuid.uuid4()))
    except _FAILURES as error:
        return str(error)
    return None
