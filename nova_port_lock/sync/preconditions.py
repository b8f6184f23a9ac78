"""The two settings without which a locked port would refuse Nova itself.

Each check raises UsageError or NeutronError with the fix.
"""

from oslo_config import cfg
from oslo_context import context

from nova_port_lock.network import session
from nova_port_lock.network.client import Neutron
from nova_port_lock.sync.errors import UsageError


def _require_service_role(conf: cfg.ConfigOpts, group: str) -> None:
    wanted = [role.lower() for role in conf.port_lock.service_roles]
    if session.role_names(conf, group).isdisjoint(wanted):
        raise UsageError(
            f"Nova's [{group}] account lacks the service role. Grant it: openstack role add "
            f"--user USER --project PROJECT {wanted[0]}"
        )


def check_service_role(conf: cfg.ConfigOpts) -> None:
    _require_service_role(conf, "neutron")


def check_service_tokens(conf: cfg.ConfigOpts) -> None:
    if not conf.service_user.send_service_user_token:
        raise UsageError(
            "Nova doesn't send service tokens. Set [service_user] send_service_user_token "
            "= true, with an account, for every Nova service."
        )
    _require_service_role(conf, "service_user")


def connect(conf: cfg.ConfigOpts) -> Neutron:
    """Neutron, once it is clear that a lock written there would work and do no harm."""
    check_service_role(conf)
    check_service_tokens(conf)
    neutron = Neutron.from_conf(conf).for_request(context.generate_request_id())
    neutron.settings()
    return neutron
