"""Horizon's Detach Interface, in the admin dashboard too: refusals name it as a way out."""

from __future__ import annotations

from typing import Any

from django import urls
from openstack_dashboard.dashboards.project.instances import tables, views

from nova_port_lock.dashboard import locks, pages

# Horizon offers the action in these states only.
STATES = (*tables.ACTIVE_STATES, "SHUTOFF")


class DetachLink(tables.DetachInterface):
    url = f"horizon:admin:{pages.DETACH}"

    def allowed(self, request: Any, instance: Any) -> bool:
        return bool(super().allowed(request, instance)) and locks.has_extension(request)


class DetachView(views.DetachInterfaceView):
    success_url = urls.reverse_lazy("horizon:admin:instances:index")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {**super().get_context_data(**kwargs), "submit_url": self.request.path}
