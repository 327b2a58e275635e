"""The values of an MCP server's `env` or `headers`, and keeping the keys among them unseen."""

from typing import TypeVar

from workbench.backends.keys import VARIABLE, names_a_credential, read_key, variables_in
from workbench.core.mcp import McpServer
from workbench.util.secrets import Secrets, without_keys

T = TypeVar("T")
_SHORTEST_SECRET = 4  # characters


class ServerKeys:
    """A server's `env` or `headers`, as `values`. Raises InputError if a variable is not set."""

    def __init__(self, server: McpServer) -> None:
        typed = {**server.env, **server.headers}
        variables = {name: read_key(name, server.home) for name in variables_in(typed.values())}
        for name, value in variables.items():
            if not value or (server.url and not value.isprintable()):
                raise server.place.error(
                    f"{server} uses ${{{name}}}, which is unset or is not one line of text. "
                    f"Run `export {name}=...`, or put it in a .env file beside the suite."
                )
        self.values = {
            name: VARIABLE.sub(lambda match: variables[match[1]], text)
            for name, text in typed.items()
        }
        secrets = {value for name, value in variables.items() if names_a_credential(name)}
        for name, value in self.values.items():
            if names_a_credential(name):
                secrets.update(value.split()[-1:])  # without a scheme, such as Bearer
        long_enough = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def out_of(self, value: T) -> T:
        """What the server said, without these keys or any other that is known."""
        return without_keys(without_keys(value, self._secrets), Secrets().keys)
