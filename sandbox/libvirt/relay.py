"""Offer ports of our loopback on that of other network namespaces: relay.py FILE PORTS PATH...

The control plane listens on 127.0.0.1 and says so in its catalog. This lets the hosts believe it.
FILE is touched once all are open.
"""

import asyncio
import contextlib
import functools
import socket
import sys
from pathlib import Path

from sandbox.packets import namespace


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()


async def _relay(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def main(started: str, ports: str, *paths: str) -> None:
    servers = []
    for path in paths:
        for port in map(int, ports.split(",")):
            with open(path) as file, namespace.entered(file.fileno()):
                listener = socket.create_server(("127.0.0.1", port))
            relay = functools.partial(_relay, port)
            servers.append(await asyncio.start_server(relay, sock=listener))
    Path(started).touch()
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
