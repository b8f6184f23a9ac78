"""The [port_lock] options of nova.conf."""

from oslo_config import cfg, types

from nova_port_lock import api, options

OPTIONS = [
    cfg.Opt(
        "on_failure",
        type=types.String(
            ignore_case=True,
            choices=[
                ("fail", "Answer 503, and ask the user to repeat the command."),
                ("warn", "Log a warning and answer 202. The next sync repairs the lock."),
            ],
        ),
        default="fail",
        help="What a lock or unlock does when Neutron doesn't confirm it. "
        "Nova's own change is kept either way. nova-manage always gets warn.",
    ),
    cfg.FloatOpt(
        "timeout",
        default=10,
        min=0.1,
        help="Seconds that one lock or unlock may wait for Neutron and Keystone in all, "
        "and that one delete may lose to their not answering.",
    ),
    cfg.IntOpt(
        "sync_interval",
        default=300,
        min=1,
        help="Seconds between the full passes of nova-port-lock-sync --watch.",
    ),
    cfg.Opt(
        "service_roles",
        type=options.RoleNames(),
        default=[api.SERVICE_ROLE],
        help="The roles that Neutron lets through a lock, as in neutron.conf. The sync "
        "and status commands check that Nova's accounts hold one of them.",
    ),
]


def register(conf: cfg.ConfigOpts) -> None:
    """Register the options and read each, so that a bad value fails at start-up."""
    conf.register_opts(OPTIONS, options.GROUP)
    options.read_all(conf, OPTIONS)


def warnings(conf: cfg.ConfigOpts) -> list[str]:
    """A sentence for each misspelt option."""
    return options.unknown(conf, OPTIONS)


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(options.GROUP, list(OPTIONS))]
