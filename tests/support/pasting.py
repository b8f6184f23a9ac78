import shlex

WAIVE = "openstack port lock waiver create"


def paste(commands, user, message):
    """Run the waiver command with which a refusal ends, as it is."""
    _, *arguments = shlex.split(message[message.index(WAIVE) :])
    result = commands.openstack(user, *arguments)
    assert result.returncode == 0, result
