"""Reword the sentence of a Neutron half up to 1.1, whose refusals carry no data.

It gets instances for servers, names for ids, and pages for commands. A sentence that isn't known
here is shown as it came.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from nova_port_lock.text import printable

_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Greedy, so that a reason can't end itself early and pass its rest off as Neutron's words.
_REASON = re.compile(r"( \(reason: .*\))")
_SERVER = re.compile(rf"\bserver ({_ID})")
_NOUNS = {
    "port": "port",
    "network": "network",
    "subnet": "subnet",
    "router": "router",
    "security group": "security_group",
    "address group": "address_group",
    "floating ip": "floatingip",
}
_RESOURCE = re.compile(rf"\b({'|'.join(_NOUNS)}) ({_ID})", re.IGNORECASE)
_PHRASES = [
    (rf"Unlock it first: openstack server unlock ({_ID})", r"Unlock instance \1 first."),
    (
        r"\. and then detach the port: openstack server remove port \S+ [\w-]+",
        ", and then use its Detach Interface action.",
    ),
    (
        r"Detach it instead: openstack server remove port \S+ [\w-]+",
        "Use the instance's Detach Interface action instead.",
    ),
    (r"(?<!openstack )\ba server\b", "an instance"),
    (r"(?<!openstack )\bserver(s?)\b", r"instance\1"),
    (r"\bfloating ip\b(?! set)", "floating IP"),
    (r"\.\.", "."),
]
_TAG_ON_THE_TAB = (
    rf"Or free it on purpose with a tag: openstack ([a-z ]+) set --tag lock-exempt ({_ID})",
    r"Or exempt \1 \2 on the instance's Port Lock tab.",
)
_NAMED = re.compile(rf"\b(instance|{'|'.join(_NOUNS)}) ({_ID})", re.IGNORECASE)


def _neutrons_words(message: str) -> str:
    return _REASON.sub("", message)


def server_in(message: str) -> str | None:
    found = _SERVER.search(_neutrons_words(message))
    return found[1] if found else None


def resources_in(message: str) -> set[tuple[str, str]]:
    """The (type, id) of each Neutron resource that the message names."""
    words = _rephrase(_neutrons_words(message), message)
    return {(_NOUNS[noun.lower()], id_) for noun, id_ in _RESOURCE.findall(words)}


def _rephrase(words: str, message: str) -> str:
    """`words` are a part of `message`."""
    # The tab helps only if the server is locked, and the user may know which it is.
    has_tab = re.search(rf"locked server {_ID}", _neutrons_words(message))
    for pattern, replacement in [_TAG_ON_THE_TAB, *_PHRASES] if has_tab else _PHRASES:
        words = re.sub(pattern, replacement, words)
    return words


def for_horizon(message: str, names: Mapping[str, str]) -> str:
    def name(found: re.Match[str]) -> str:
        return f"{found[1]} {printable(names.get(found[2]) or found[2])}"

    parts = _REASON.split(message)
    # The split puts the reason, if there is one, at the odd index. It is left as written.
    parts[::2] = [_NAMED.sub(name, _rephrase(words, message)) for words in parts[::2]]
    # Horizon folds whatever follows an ellipsis away, under "Details".
    return "".join(parts).replace("\N{HORIZONTAL ELLIPSIS}", "...")
