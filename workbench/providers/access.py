"""Where a service is, and the key and the headers that go there."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

from workbench.backends.keys import (
    VARIABLE,
    check_variables,
    first_set,
    in_dotenv,
    in_shell,
    keys_in,
    names_a_credential,
    read_key,
    routing_values,
    source_of,
)
from workbench.backends.proxies import proxy_for
from workbench.core.errors import InputError
from workbench.core.model import Model
from workbench.providers.base import Provider
from workbench.util.secrets import HIDDEN, Secrets, is_a_key

NO_KEY = "no-key"  # the SDKs refuse an empty key, and would replace None with the default one


class Addressed(Provider):
    remote = True

    vendor: ClassVar[str]  # also the SDK's package, and the prefix of its environment variables
    default_url: ClassVar[str] = ""
    settings: ClassVar[tuple[str, ...]] = ()  # variables that it needs only where they are set
    account_headers: ClassVar[Mapping[str, str]] = {}  # each with the variable that sets it

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = (model.base_url or in_shell(self.url_variable) or self.usual_url()).rstrip("/")
        self.needs = (*self.needs, *filter(in_shell, (self.url_variable, *self.settings)))
        self._key_env = model.api_key_env or (self.usual_key() if self.gets_usual_key else None)
        self.key = read_key(self._key_env, model.folder) if self._key_env else NO_KEY
        self._values = {name: read_key(name, model.folder) for name in model.secrets}
        self.own_headers = {
            name: VARIABLE.sub(lambda found: self._values[found[1]], text)
            for name, text in model.headers
        }
        for key in keys_in(self.own_headers):
            is_a_key(key)

    @property
    def url_variable(self) -> str:
        return f"{self.vendor.upper()}_BASE_URL"

    @property
    def at_vendor(self) -> bool:
        """Whether the vendor's own service answers, or the user's gateway to it."""
        return self.model.base_url is None or self.url == self.default_url

    @property
    def gets_usual_key(self) -> bool:
        return self.model.base_url is None

    @property
    def seller(self) -> str | None:
        """Whose list prices hold, if anyone's do."""
        return self.vendor if self.at_vendor else None

    def usual_url(self) -> str:
        return self.default_url

    @property
    def usual_keys(self) -> tuple[str, ...]:
        """The variables that may hold its key."""
        return (f"{self.vendor.upper()}_API_KEY",)

    def usual_key(self) -> str | None:
        """The variable that holds it, or else the one to ask for."""
        return first_set(self.usual_keys, self.model.folder) or self.usual_keys[0]

    @property
    def endpoint(self) -> str:
        return self.url

    @cached_property
    def routing(self) -> dict[str, str]:
        custom = self._custom_headers() if self.gets_vendors_headers else {}
        found = {name: value for name, value in custom.items() if not names_a_credential(name)}
        return found | routing_values(dict(self.model.headers), self._values)

    @property
    def key_variable(self) -> str | None:
        return self._key_env

    @property
    def key_source(self) -> str | None:
        """The variable that the key came from, and the shell or the file that set it."""
        return self._key_env and source_of(self._key_env, self.model.folder)

    def check_access(self) -> None:
        try:
            self.check_address()
            self.check_key()
            proxy_for(self.url)
            check_variables(self._values)
            for name, value in self.own_headers.items():
                if not (value.isascii() and value.isprintable()):
                    raise InputError(f"its header {name} must be one line of ASCII. Correct it.")
        except InputError as error:
            raise self.model.place.error(str(error)) from None

    def check_address(self) -> None:
        """A key that is kept beside an address is not sent to another."""
        name, folder = self.url_variable, self.model.folder
        own_key = self._key_env and in_shell(self._key_env) and self.url
        if self.model.base_url or in_shell(name) or own_key:
            return
        if (unread := in_dotenv(name, folder)) and not self.url.startswith(unread.rstrip("/")):
            raise InputError(
                f"a .env file sets {name}, and only keys are read from there. Export it in the "
                "shell, or give the model that address as `base_url`, with `api_key_env`."
            )

    def check_key(self) -> None:
        if not self.key:
            raise InputError(
                f"{self.model} needs a key, and {self._key_env} is not set. Run `export "
                f"{self._key_env}=...`, put it in a .env file beside the suite, or use "
                "`model: local`, which needs none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(
                f"{self._key_env} holds a character that no key has. Copy the key again."
            )

    @property
    def gets_vendors_headers(self) -> bool:
        return self.model.base_url is None

    def usual_headers(self) -> dict[str, str]:
        """Those with the key, and any others that the API requires."""
        return {"authorization": f"Bearer {self.key}"}

    def vendors_headers(self) -> dict[str, str]:
        """Those that the vendor's SDK takes from the environment."""
        account = {name: in_shell(variable) for name, variable in self.account_headers.items()}
        return {name: value for name, value in account.items() if value} | self._custom_headers()

    def _custom_headers(self) -> dict[str, str]:
        lines = in_shell(f"{self.vendor.upper()}_CUSTOM_HEADERS").split("\n")
        pairs = (line.split(":", 1) for line in lines if ":" in line)
        return {name.strip().lower(): value.strip() for name, value in pairs}

    def headers(self) -> dict[str, str]:
        """All that a call carries, with their names in lower case."""
        allowed = self.vendors_headers() if self.gets_vendors_headers else {}
        return self.usual_headers() | allowed | self.own_headers

    def scrub(self, text: str) -> str:
        """The text without any key, which a server may echo."""
        return Secrets().out_of(
            text.replace(self.key, HIDDEN) if self._key_env and self.key else text
        )
