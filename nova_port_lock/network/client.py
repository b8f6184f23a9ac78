"""The requests that the Nova half makes, with Nova's [neutron] account."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from keystoneauth1 import exceptions as ksa
from keystoneauth1 import loading
from neutronclient.v2_0 import client
from oslo_config import cfg

from nova_port_lock import api
from nova_port_lock.network import errors, refusals, session

GROUP = "neutron"
_PAGE = 1000
# Keeps a URL under the usual limit of 8 KiB.
_IDS_PER_URL = 100
# During a rolling restart, only some of Neutron's workers have the extension.
_RETRIES_ON_404 = 5
_MAX_PAUSE = 60
# device_id stays: Nova finds the port by it if the delete has to be repeated.
_UNBOUND = {"binding:host_id": None, "device_owner": ""}


def _pages(
    get: Callable[..., Any], collection: str, params: Mapping[str, object], key: str = "id"
) -> Iterator[dict[str, Any]]:
    while True:
        page = get(params=params)
        rows = page[collection]
        yield from rows
        links = page.get(f"{collection}_links", [])
        if not rows or not any(link["rel"] == "next" for link in links):
            return
        params = {**params, "marker": rows[-1][key]}


@dataclasses.dataclass(frozen=True)
class Neutron:
    """Every method raises NeutronError when it fails."""

    _client: client.Client
    _request_id: str | None = None
    _deadline: float | None = None
    # How often a failed connection is tried again: Nova's [neutron] http_retries.
    _retries: int = 1
    _server_id: str | None = None

    @classmethod
    def from_conf(cls, conf: cfg.ConfigOpts) -> Neutron:
        account = session.load(conf, GROUP)
        try:
            where = loading.load_adapter_from_conf_options(conf, GROUP, session=account)
        except TypeError as error:
            raise errors.Misconfigured(f"[{GROUP}] valid_interfaces is wrong: {error}") from error
        return cls(
            client.Client(
                session=account,
                service_type=where.service_type,
                service_name=where.service_name,
                interface=where.interface,
                region_name=where.region_name,
                endpoint_override=where.endpoint_override,
            ),
            _retries=getattr(conf[GROUP], "http_retries", 1),
        )

    def for_request(self, request_id: str, timeout: float | None = None) -> Neutron:
        """A view whose calls carry that global request id, and share `timeout` seconds."""
        deadline = None if timeout is None else time.monotonic() + timeout
        return dataclasses.replace(self, _request_id=request_id, _deadline=deadline)

    def for_server(self, server_id: str) -> Neutron:
        """A view whose writes Neutron refuses if another server's lock holds the port."""
        return dataclasses.replace(self, _server_id=server_id)

    def has_extension(self, alias: str = api.ALIAS) -> bool:
        extensions = self._call("GET", "/extensions")["extensions"]
        return any(extension["alias"] == alias for extension in extensions)

    def check(self, user: client.Client, lock: api.Lock, attribute: str) -> refusals.Refused | None:
        """Neutron's refusal, if the user may not change this attribute on the server's ports.

        `user` is the client that would make the change. The question carries the same tokens.
        """
        http = self._client.httpclient
        with errors.translated(GROUP), session.until(self._deadline):
            url = http.get_endpoint()
        asker = client.Client(
            session=http.session, auth=user.httpclient.auth, endpoint_override=url
        )
        refusals.watch(asker)
        body = {api.RESOURCE: lock._asdict(), "attributes": [attribute]}
        try:
            dataclasses.replace(self, _client=asker)._call("POST", api.CHECK_PATH, body=body)
        except errors.NeutronError as error:
            if isinstance(error.__cause__, refusals.Refused):
                return error.__cause__
            raise
        return None

    def enforces_locks_in(self, project_id: str) -> bool:
        """Whether a lock in that project refuses anything about its ports."""
        try:
            settings = self.settings() or {}
        except errors.ExtensionMissing:
            return False
        pilot = settings.get("enforced_projects")
        enforced = settings.get("port_protection", "enforce") == "enforce"
        return enforced and (pilot is None or project_id.lower() in pilot)

    def settings(self) -> dict[str, Any] | None:
        """Neutron's version and modes. None from release 1.0, which doesn't tell them."""
        try:
            return dict(self._call("GET", api.SETTINGS_PATH)[api.SETTINGS])
        except errors.NeutronError as error:
            if error.status != 404:
                raise
        if not self.has_extension():
            raise errors.ExtensionMissing()
        return None

    def problem_with_nova_account(self) -> str | None:
        """Why Neutron couldn't check with Nova that a port is in use, if it couldn't."""
        answer = self._call("GET", f"{api.SETTINGS_PATH}/nova-account")
        return answer["nova_account"]["problem"]  # type: ignore[no-any-return]

    def lock(self, locks: Sequence[api.Lock]) -> None:
        """Create or update locks. Each gets a new revision."""
        for start in range(0, len(locks), api.MAX_BATCH):
            batch = [lock._asdict() for lock in locks[start : start + api.MAX_BATCH]]
            body = {api.COLLECTION: batch}
            if len(batch) == 1 or self._try_bulk("POST", "create", body=body) is None:
                self._call_extension("POST", body=body)

    def unlock(self, server_id: str, revision: str) -> bool:
        """Delete a lock. False if Neutron has no lock with that revision."""
        try:
            self._call("DELETE", f"{api.PATH}/{server_id}", params={api.REVISION: revision})
        except errors.NeutronError as error:
            if error.status not in (404, 412):
                raise
            return False
        return True

    def unlock_each(self, revisions: Mapping[str, str]) -> Iterator[str]:
        """Delete the locks that still have these revisions. Yields their ids as they go."""
        items = [{"id": id_, api.REVISION: revision} for id_, revision in revisions.items()]
        for start in range(0, len(items), api.MAX_BATCH):
            batch = items[start : start + api.MAX_BATCH]
            if answer := self._try_bulk("POST", "delete", body={api.COLLECTION: batch}):
                yield from answer["deleted"]
            else:
                yield from (
                    item["id"] for item in batch if self.unlock(item["id"], item[api.REVISION])
                )

    def all_locks(self) -> Iterator[api.Lock]:
        after: dict[str, str] = {}
        while page := self._try_bulk("GET", "list", params=after):
            rows = page[api.COLLECTION]
            yield from map(api.Lock.from_body, rows)
            if len(rows) < api.BULK_PAGE:
                return
            after = {"marker": rows[-1]["device_id"]}
        yield from map(
            api.Lock.from_body, self._list(limit=_PAGE, fields=api.Lock._fields, **after)
        )

    def find(self, server_ids: Collection[str]) -> dict[str, tuple[api.Lock, str]]:
        """The lock and its revision, for those of the servers that have one."""
        ids = list(server_ids)
        return {
            row["id"]: (api.Lock.from_body(row), row[api.REVISION])
            for start in range(0, len(ids), _IDS_PER_URL)
            for row in self._list(id=ids[start : start + _IDS_PER_URL])
        }

    def ports_of(self, server_ids: Sequence[str], locked: bool) -> list[dict[str, str]]:
        """The id, device_id and project_id of those servers' locked ports, or of their others."""
        query = {api.LOCKED: locked, "fields": ["id", "device_id", "project_id", api.LOCKED]}
        get = functools.partial(self._call, "GET", "/ports")
        try:
            return [
                port
                for start in range(0, len(server_ids), _IDS_PER_URL)
                for port in _pages(
                    get, "ports", {**query, "device_id": server_ids[start:][:_IDS_PER_URL]}
                )
                # Without the extension and without filter validation, any port matches.
                if port.get(api.LOCKED) is locked
            ]
        except errors.NeutronError as error:
            # To a Neutron without the extension, `locked` is an unknown filter.
            if error.status != 400 or self.has_extension():
                raise
            raise errors.ExtensionMissing() from error

    def attachment(self, port_id: str) -> dict[str, Any]:
        """What unbind() clears, whose the port is, its trunk, and `locked` if Neutron has that."""
        fields = {"fields": [*_UNBOUND, "device_id", "trunk_details", api.LOCKED]}
        return dict(self._call("GET", f"/ports/{port_id}", params=fields)["port"])

    def unbind(self, port_id: str) -> None:
        self._call("PUT", f"/ports/{port_id}", body={"port": _UNBOUND})

    def rebind(self, port_id: str, attachment: Mapping[str, Any]) -> None:
        body = {"port": {name: attachment[name] for name in _UNBOUND}}
        self._call("PUT", f"/ports/{port_id}", body=body)

    def _try_bulk(self, method: str, action: str, **options: Any) -> Any:
        """None if we must use the ordinary routes: Neutron is older, or checks each lock."""
        try:
            return self._call(method, f"{api.BULK_PATH}/{action}", **options)
        except errors.NeutronError as error:
            if error.status not in (403, 404):
                raise
            return None

    def _list(self, **params: object) -> Iterator[dict[str, Any]]:
        get = functools.partial(self._call_extension, "GET")
        return _pages(get, api.COLLECTION, params, key="device_id")

    def _call_extension(self, method: str, **options: Any) -> Any:
        # Nothing is cached, so the extension may come and go while we run.
        send = functools.partial(self._call, method, api.PATH, **options)
        for attempt in range(_RETRIES_ON_404):
            try:
                return send()
            except errors.NeutronError as error:
                if error.status != 404:
                    raise
            # This raises if the 404 came from something that isn't Neutron.
            if attempt == 0 and not self.has_extension():
                raise errors.ExtensionMissing()
        return send()

    def _call(self, method: str, path: str, **options: Any) -> Any:
        def send() -> Any:
            headers = {api.COMPLETE_HEADER: "true"}
            if self._request_id:
                headers["X-OpenStack-Request-ID"] = self._request_id
            if self._server_id:
                headers[api.SERVER_HEADER] = self._server_id
            return self._client.do_request(method, path, headers=headers, **options)

        # Not keystoneauth's retries, whose pauses would outlast the deadline.
        # Every call here is safe to repeat.
        with errors.translated(GROUP), session.until(self._deadline):
            for attempt in range(self._retries):
                try:
                    return send()
                except ksa.RetriableConnectionFailure:
                    # No pause at first: often a pooled connection had merely closed.
                    pause = min(0.5 * (2**attempt - 1), _MAX_PAUSE)
                    if self._deadline is not None and time.monotonic() + pause >= self._deadline:
                        raise
                    time.sleep(pause)
            return send()
