"""Looks up host names on threads of our own."""

import socket

import anyio
from aiohttp.abc import AbstractResolver, ResolveResult


class Resolver(AbstractResolver):
    """aiohttp's own waits for the loop's threads, which an app may fill with waits for us."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await anyio.to_thread.run_sync(
            socket.getaddrinfo, host, port, family, socket.SOCK_STREAM, abandon_on_cancel=True
        )
        return [
            ResolveResult(
                hostname=host,
                host=str(address[0]),
                port=port,
                family=address_family,
                proto=protocol,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address_family, _, protocol, _, address in found
        ]

    async def close(self) -> None:
        """It holds nothing."""
