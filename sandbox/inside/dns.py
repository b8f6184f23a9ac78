"""An external DNS service that keeps each record set as the file control/dns-FQDN."""

import os
from pathlib import Path
from typing import Any

from neutron.services.externaldns import driver


def _record(domain: str, name: str) -> Path:
    return Path(os.environ["SANDBOX_ROOT"], "control", f"dns-{name}.{domain}")


class RecordingDNS(driver.ExternalDNSService):
    def create_record_set(
        self, context: Any, dns_domain: str, dns_name: str, records: list[str]
    ) -> None:
        _record(dns_domain, dns_name).write_text(" ".join(records))

    def delete_record_set(
        self, context: Any, dns_domain: str, dns_name: str, records: list[str]
    ) -> None:
        _record(dns_domain, dns_name).unlink(missing_ok=True)
