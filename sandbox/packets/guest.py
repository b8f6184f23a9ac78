"""What stands in for a virtual machine: a network namespace with one NIC and an echo service."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import socketserver
import struct
import subprocess
import threading
from pathlib import Path

from sandbox.backends import program
from sandbox.packets.namespace import Namespace
from sandbox.packets.switch import Switch

ECHO_PORT = 7000
_PRINT_LEASE = Path(__file__).with_name("print-lease")
# A query for the address of probe.example.
_DNS_QUERY = struct.pack("!6H", 1, 0x0100, 1, 0, 0, 0) + b"\5probe\7example\0\0\1\0\1"
# Seconds of silence after which a packet counts as lost.
_PATIENCE = 0.7


class _Echo(socketserver.StreamRequestHandler):
    """Reads a size and that many bytes. Answers with the caller's address and those bytes."""

    timeout = 5

    def handle(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            size = int(self.rfile.readline())
            caller = self.client_address[0].removeprefix("::ffff:")
            self.wfile.write(f"{caller}\n".encode() + self.rfile.read(size))


class _EchoServer(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6
    daemon_threads = True


class _Resolver(socketserver.DatagramRequestHandler):
    """Sends each query back, which is enough to show that it arrived."""

    def handle(self) -> None:
        self.wfile.write(self.rfile.read())


class Guest:
    def __init__(self, switch: Switch, mac: str) -> None:
        self.mac = mac
        self.namespace = Namespace()
        self.lease: dict[str, str] = {}
        self._switch = switch
        self._servers: list[socketserver.BaseServer] = []
        with self.namespace.entered():
            # So that SLAAC gives an address at once.
            for name in ("accept_dad", "router_solicitation_delay"):
                Path("/proc/sys/net/ipv6/conf/default", name).write_text("0")
            self._serve(_EchoServer(("::", ECHO_PORT), _Echo))
        self.cable = switch.cable(self.namespace, mac)
        self.namespace.ip("link set lo up", "link set eth0 up")

    def _serve(self, server: socketserver.BaseServer) -> None:
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()

    def _socket(self, family: int, kind: int = socket.SOCK_DGRAM) -> socket.socket:
        with self.namespace.entered():
            made = socket.socket(family, kind)
        made.settimeout(_PATIENCE)
        return made

    def serve_dns(self, address: str) -> None:
        with self.namespace.entered():
            self._serve(socketserver.UDPServer((address, 53), _Resolver))

    def close(self) -> None:
        self._switch.unplug(self.cable)
        for server in self._servers:
            server.shutdown()
            server.server_close()
        self.namespace.close()

    def renew(self) -> bool:
        """Restart the NIC and ask for a lease. If none comes, go on with the last one."""
        self.namespace.ip("link set eth0 down", "address flush dev eth0", "link set eth0 up")
        argv = [program("busybox"), "udhcpc", "-i", "eth0", "-s", str(_PRINT_LEASE)]
        argv += ["-f", "-q", "-n", "-t", "1", "-T", "1", "-O", "staticroutes", "-O", "mtu"]
        with self.namespace.entered():
            output = subprocess.run(argv, capture_output=True, text=True, timeout=60).stdout
        offered = dict(line.split("=", 1) for line in output.splitlines() if "=" in line)
        self.lease = offered or self.lease
        if self.lease:
            self._apply_lease()
        return bool(offered)

    def _apply_lease(self) -> None:
        lease = self.lease
        commands = [
            f"link set eth0 mtu {lease['mtu'] or 1500}",
            f"address add {lease['ip']}/{lease['mask']} dev eth0",
        ]
        # Classless routes replace the router option (RFC 3442).
        words = lease["staticroutes"].split() or ["0.0.0.0/0", lease["router"]]
        for destination, gateway in zip(words[::2], words[1::2]):
            # No metadata service runs here, so its route is left out.
            if gateway and not ipaddress.ip_network(destination).is_link_local:
                via = "" if gateway == "0.0.0.0" else f"via {gateway} onlink"
                commands.append(f"route append {destination} dev eth0 {via}")
        self.namespace.ip(*commands)

    def claim(self, address: str) -> None:
        """Take a further address and announce it, as keepalived does with a VIP."""
        self.namespace.ip(f"address replace {address}/32 dev eth0")
        mac, packed = bytes.fromhex(self.mac.replace(":", "")), socket.inet_aton(address)
        request = struct.pack("!HHBBH", 1, 0x0800, 6, 4, 1) + mac + packed + bytes(6) + packed
        with self._socket(socket.AF_PACKET) as link:
            link.sendto(request, ("eth0", 0x0806, 0, 0, b"\xff" * 6))

    def fetch(self, address: str, port: int = ECHO_PORT, size: int = 0) -> str | None:
        """Have `size` bytes echoed. Returns our address as the far end saw it, or None."""
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        with contextlib.suppress(OSError), self._socket(family, socket.SOCK_STREAM) as client:
            client.connect((address, port))
            client.sendall(b"%d\n" % size + bytes(size))
            with client.makefile("rb") as answer:
                caller = answer.readline().decode().strip()
                if caller and len(answer.read(size)) == size:
                    return caller
        return None

    def resolves(self) -> bool:
        """Whether the first name server of its lease answers."""
        for server in self.lease.get("dns", "").split()[:1]:
            with contextlib.suppress(OSError), self._socket(socket.AF_INET) as client:
                client.sendto(_DNS_QUERY, (server, 53))
                return bool(client.recv(512))
        return False
