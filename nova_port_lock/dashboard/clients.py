"""The plugin's own clients of Neutron and Nova. Horizon's have no time-out."""

from __future__ import annotations

from typing import Any

import openstack
from django.conf import settings
from django.utils.translation import gettext as _
from horizon import exceptions
from horizon.utils.memoized import memoized
from keystoneauth1 import adapter, session, token_endpoint
from keystoneauth1 import exceptions as keystoneauth_errors
from openstack import exceptions as sdk_errors
from openstack_auth import utils as auth_utils
from openstack_dashboard.api import base
from requests import exceptions as requests_errors

from nova_port_lock.text import printable

# We report these ourselves: Horizon's handler takes any HTTP error of the SDK for "unauthorized".
ERRORS = (
    sdk_errors.SDKException,
    keystoneauth_errors.ClientException,
    requests_errors.RequestException,
    exceptions.ServiceCatalogException,
)
# The first microversion with a lock's reason, and with the filter `locked`.
_NOVA_VERSION = "2.73"


def _session(request: Any, service: str) -> session.Session:
    verify = not settings.OPENSTACK_SSL_NO_VERIFY and (settings.OPENSTACK_SSL_CACERT or True)
    return session.Session(
        auth=token_endpoint.Token(base.url_for(request, service), request.user.token.id),
        original_ip=auth_utils.get_client_ip(request),
        verify=verify,
        timeout=getattr(settings, "PORT_LOCK_TIMEOUT", 10),
    )


@memoized
def network(request: Any) -> Any:
    """The SDK's network proxy."""
    return openstack.connection.Connection(session=_session(request, "network")).network


def compute(request: Any) -> adapter.Adapter:
    return adapter.Adapter(
        _session(request, "compute"),
        service_type="compute",
        default_microversion=_NOVA_VERSION,
        raise_exc=False,
    )


def answer(response: Any) -> Any:
    """The body of a response, or the SDK's exception for its status."""
    sdk_errors.raise_from_response(response)
    return response.json() if response.content else None


def cause(error: Exception) -> str:
    """Why a call failed, for the user."""
    if isinstance(error, sdk_errors.HttpException):
        return printable(str(error.details or error.status_code))
    return str(_("The service didn't answer."))
