"""The ways in which a call to Neutron fails."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from keystoneauth1 import exceptions as ksa
from neutronclient.common import exceptions as client

from nova_port_lock import api
from nova_port_lock.text import printable

# keystoneauth raises HTTP errors for the login only; neutronclient has its own.
_LOGIN_ERRORS = (
    ksa.AuthorizationFailure,
    ksa.AuthPluginException,
    ksa.BadRequest,
    ksa.Unauthorized,
)


class NeutronError(Exception):
    """Neutron didn't confirm the request. It may or may not have carried it out."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(printable(message))
        self.status = status


class Misconfigured(NeutronError):
    """Repeating won't help: the operator has to change something."""


class ExtensionMissing(Misconfigured):
    """Neutron is stock, or its half is older than ours. The hooks then leave Nova as stock."""


class PortLockConflict(client.Conflict):
    """A refusal by our Neutron half, with its type and its data, which neutronclient would drop."""

    def __init__(self, kind: str, text: str, data: Mapping[str, object]) -> None:
        super().__init__(text)
        self.kind = kind
        self.data = data

    def is_for_another(self, server_id: str) -> bool:
        """Whether some other server holds the port. One that the caller may not see is null."""
        return self.kind != api.ADDRESS_LOCKED and self.data.get("server", server_id) != server_id


@contextlib.contextmanager
def translated(group: str) -> Iterator[None]:
    """Turn the client libraries' errors into ours. `group` holds the account's options."""
    try:
        yield
    except _LOGIN_ERRORS as error:
        raise Misconfigured(
            f"Can't log in with the [{group}] account; check its credentials in nova.conf: {error}"
        ) from error
    except ksa.SSLError as error:
        raise Misconfigured(f"TLS failed; check [{group}] cafile in nova.conf: {error}") from error
    except ksa.CatalogException as error:
        raise Misconfigured(
            f"No endpoint for Neutron; check [{group}] region_name, valid_interfaces "
            f"and endpoint_override in nova.conf: {error}"
        ) from error
    except (client.Unauthorized, client.Forbidden) as error:
        raise Misconfigured(
            f"Neutron refuses the [{group}] account. Give it the service role, or add its role "
            f"to the rule service_api: {error.message}",
            error.status_code,
        ) from error
    except client.NeutronClientException as error:
        raise NeutronError(
            f"Neutron answered {error.status_code}: {error.message[:300]}", error.status_code
        ) from error
    except OSError as error:
        # From requests, for a certificate file that it can't read.
        raise Misconfigured(f"Check the files named in [{group}] of nova.conf: {error}") from error
    except (ksa.ClientException, client.NeutronException) as error:
        raise NeutronError(f"No answer from Neutron or Keystone: {error}") from error
