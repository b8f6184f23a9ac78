"""Attach the plugin's parts to Horizon."""

from typing import Any

from django import urls
from django.conf import settings
from horizon.templatetags import splitfilter

from nova_port_lock.dashboard import (
    address_locks,
    exemption,
    instance_tab,
    locking,
    pages,
    waiver_dialogs,
)
from nova_port_lock.dashboard.hooks import (
    detaching,
    first_steps,
    port_form,
    ports,
    refusals,
    rows,
    upstream,
)

_CLIENTS = {
    upstream.NETWORK_CLIENT: refusals.watch_client,
    upstream.OLD_NETWORK_CLIENT: refusals.watch_old_client,
}
_WRAPPERS = {
    upstream.TAKE_ACTION: refusals.show_together,
    upstream.SPLIT_MESSAGE: refusals.keep_links,
    **dict.fromkeys(upstream.ANGULAR_PAGES, refusals.show_on_angular_pages),
    upstream.TOPOLOGY_PAGE: refusals.show_on_topology_page,
    upstream.PORTS_TABLE: ports.add_column,
    upstream.FLOATING_IPS_TABLE: address_locks.add_column,
    upstream.ROUTERS_TABLE: address_locks.add_column,
    **{each: address_locks.add_actions(kind) for kind, each in upstream.ADDRESS_ACTIONS.items()},
    upstream.INSTANCE_ACTIONS: rows.with_actions(locking.LockLink, locking.UnlockLink),
    upstream.ADMIN_INSTANCE_ACTIONS: rows.with_actions(
        detaching.DetachLink, locking.LockLink, locking.UnlockLink
    ),
    upstream.PORT_OVERVIEW: ports.add_to_overview,
    upstream.ADMIN_PORT_BY_ID: ports.find_in_any_project,
    upstream.PORT_FORM: port_form.fill_in,
    upstream.GROUPS_FORM: port_form.list_every_group,
    upstream.DELETE_ROUTER: first_steps.delete_router,
    upstream.EDIT_INSTANCE: first_steps.edit_instance,
    upstream.EDIT_TRUNK: first_steps.edit_trunk,
}

_INSTANCE = "<uuid:instance_id>/port_lock"
_RESOURCE = "<slug:resource_type>/<uuid:resource_id>"
_DIALOGS: dict[str, tuple[str, Any]] = {
    pages.LOCK: (f"{_INSTANCE}/lock", locking.LockView),
    pages.UNLOCK: (f"{_INSTANCE}/unlock", locking.UnlockView),
    pages.EXEMPT: (f"{_INSTANCE}/{_RESOURCE}/exempt", exemption.ExemptView),
    pages.HOLD: (f"{_INSTANCE}/{_RESOURCE}/hold", exemption.HoldView),
    pages.WAIVE: ("port_lock/<slug:resource_type>/waive", waiver_dialogs.WaiveView),
    pages.END_WAIVER: ("port_lock/waiver/<uuid:waiver_id>/end", waiver_dialogs.EndView),
    pages.LOCK_ADDRESS: (f"port_lock/{_RESOURCE}/lock", address_locks.LockView),
    pages.UNLOCK_ADDRESS: (f"port_lock/{_RESOURCE}/unlock", address_locks.UnlockView),
}
_ADMIN_DIALOGS = {**_DIALOGS, pages.DETACH: (f"{_INSTANCE}/detach", detaching.DetachView)}


def install() -> None:
    clients = {target: wrapper for target, wrapper in _CLIENTS.items() if upstream.has(target)}
    for target, wrapper in {**clients, **_WRAPPERS}.items():
        upstream.wrap(target, wrapper)
    # Templates find a filter in its library, which still has the unwrapped one.
    splitfilter.register.filter("split_message", splitfilter.split_message)

    # What EXTRA_TABS in an enabled file would do.
    extra_tabs = settings.HORIZON_CONFIG["extra_tabs"]
    for group in upstream.INSTANCE_TABS.values():
        extra_tabs[group] += (f"{instance_tab.__name__}.{instance_tab.PortLockTab.__name__}",)

    # As part of a panel, a view gets its login and permission checks.
    panels = {"instances": upstream.INSTANCE_URLS, "networks": upstream.NETWORK_URLS}
    for dashboard, dialogs in (("project", _DIALOGS), ("admin", _ADMIN_DIALOGS)):
        for page, (route, view) in dialogs.items():
            panel, name = page.split(":")
            upstream.find(panels[panel][dashboard]).append(
                urls.path(route, view.as_view(), name=name)
            )
