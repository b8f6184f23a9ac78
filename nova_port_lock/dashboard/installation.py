"""Attach the plugin's parts to Horizon."""

from django import urls
from django.conf import settings

from nova_port_lock.dashboard import exemption, instance_tab, ports, refusals, upstream


def install() -> None:
    wrappers = {
        upstream.NETWORK_CLIENT: refusals.watch_client,
        upstream.PORTS_TABLE: ports.add_column,
        upstream.PORT_OVERVIEW: ports.add_to_overview,
        **dict.fromkeys(upstream.ANGULAR_PAGES, refusals.show_on_angular_pages),
    }
    for target, wrapper in wrappers.items():
        target.wrap(upstream.find(target.owner), wrapper)

    # What EXTRA_TABS in an enabled file would do.
    extra_tabs = settings.HORIZON_CONFIG["extra_tabs"]
    for group in upstream.INSTANCE_TABS.values():
        extra_tabs[group] += (f"{instance_tab.__name__}.{instance_tab.PortLockTab.__name__}",)

    # As part of the panel, the view gets its login and permission checks.
    route = "<uuid:instance_id>/port_lock/<uuid:resource_id>/"
    for patterns in upstream.INSTANCE_URLS.values():
        upstream.find(patterns).extend(
            urls.path(route + verb, view.as_view(), name=view.url_name)
            for verb, view in (("exempt", exemption.ExemptView), ("hold", exemption.HoldView))
        )
