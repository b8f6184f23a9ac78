"""Nova's fake hypervisor, able to restart, live-migrate, and fail a build on cue.

Like libvirt, it can't start a guest on a port that isn't bound.
"""

import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from nova import context as nova_context
from nova import exception, objects
from nova.virt import fake


def register() -> None:
    """Nova looks for its driver under nova.virt only."""
    sys.modules["nova.virt.sandbox"] = sys.modules[__name__]


def _cue(name: str) -> Path:
    return Path(os.environ["SANDBOX_ROOT"], "control", name)


def _plug(vifs: Any) -> None:
    for vif in vifs or ():
        if vif["type"] in ("unbound", "binding_failed"):
            raise exception.InternalError(f"Unexpected vif_type={vif['type']}")


class Hypervisor(fake.FakeDriverWithoutFakeNodes):
    def init_host(self, host: str) -> None:
        super().init_host(host)
        # Real guests outlive nova-compute.
        for each in objects.InstanceList.get_by_host(nova_context.get_admin_context(), host):
            if each.power_state:
                self.instances[each.uuid] = fake.FakeInstance(
                    each.name, each.power_state, each.uuid
                )
        threading.Thread(target=self._reclaim_on_cue, args=(host,), daemon=True).start()

    def _reclaim_on_cue(self, host: str) -> None:
        """When control/reclaim-HOST appears, run the task that Nova runs once a minute."""
        cue = _cue(f"reclaim-{host}")
        while True:
            time.sleep(0.3)
            if cue.exists():
                cue.unlink()
                self.virtapi._compute._reclaim_queued_deletes(nova_context.get_admin_context())

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        """Wait while control/build-NAME says "hold", then do as it says."""
        cue = _cue(f"build-{instance.hostname}")
        order = ""
        while cue.exists() and (order := cue.read_text()) in ("hold", ""):
            time.sleep(0.05)
        cue.unlink(missing_ok=True)
        if order == "abort":
            raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="on cue")
        if order == "reschedule":
            raise exception.ComputeResourcesUnavailable(reason="on cue")
        _plug(kwargs.get("network_info"))
        super().spawn(context, instance, *args, **kwargs)

    def reboot(
        self,
        context: Any,
        instance: Any,
        network_info: Any,
        reboot_type: str,
        *args: Any,
        **kw: Any,
    ) -> None:
        if reboot_type == "HARD":
            self.power_off(instance)
            _plug(network_info)
        super().reboot(context, instance, network_info, reboot_type, *args, **kw)

    def power_on(
        self, context: Any, instance: Any, network_info: Any, *args: Any, **kw: Any
    ) -> None:
        _plug(network_info)
        super().power_on(context, instance, network_info, *args, **kw)

    def detach_interface(self, context: Any, instance: Any, vif: Any) -> None:
        # A server that moved here brought interfaces that the fake never saw.
        self._interfaces.pop(vif["id"], None)

    def attach_interface(self, context: Any, instance: Any, image_meta: Any, vif: Any) -> None:
        _plug([vif])
        self._interfaces[vif["id"]] = vif

    def live_migration(
        self,
        context: Any,
        instance: Any,
        dest: str,
        post_method: Any,
        recover_method: Any,
        block_migration: bool = False,
        migrate_data: Any = None,
    ) -> None:
        post_method(context, instance, dest, block_migration, migrate_data)

    def post_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        self.destroy(context, instance, network_info=None)
