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
from workbench.util.secrets import HIDDEN, Secrets, note_key

NO_KEY = "no-key"  # the SDKs refuse an empty key, and would replace None with the default one


class Addressed(Provider):
    """A provider whose service has an address, and takes a key and headers.

    The address is the model's `base_url`, or else the one in the shell, or else the usual one.
    A `base_url` gets no key or header from the environment unless the suite names it.
    """

    remote = True

    vendor: ClassVar[str]  # also the SDK's package, and the prefix of its environment variables
    default_url: ClassVar[str] = ""
    settings: ClassVar[tuple[str, ...]] = ()  # variables that it needs only where they are set
    account_headers: ClassVar[Mapping[str, str]] = {}  # each with the variable that sets it

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        url = model.base_url or in_shell(self.url_variable) or self.usual_url()
        self.url = url.rstrip("/")
        set_in_shell = [name for name in (self.url_variable, *self.settings) if in_shell(name)]
        self.needs = (*self.needs, *set_in_shell)

        self._key_env = model.api_key_env or None
        if self._key_env is None and self.gets_usual_key:
            self._key_env = self.usual_key()
        self.key = read_key(self._key_env, model.folder) if self._key_env else NO_KEY

        self._header_variables = {name: read_key(name, model.folder) for name in model.secrets}
        self.model_headers = {name: self._with_variables(text) for name, text in model.headers}
        for key in keys_in(self.model_headers):
            note_key(key)

    def _with_variables(self, text: str) -> str:
        """A header's text, with the value of each `${NAME}` filled in."""
        return VARIABLE.sub(lambda match: self._header_variables[match[1]], text)

    @property
    def url_variable(self) -> str:
        """The environment variable that may hold its address."""
        return f"{self.vendor.upper()}_BASE_URL"

    @property
    def at_vendor(self) -> bool:
        """Whether the vendor's own service answers, or the user's gateway to it."""
        return self.model.base_url is None or self.url == self.default_url

    @property
    def gets_usual_key(self) -> bool:
        """Whether the vendor's key may be sent to this address without the suite naming it."""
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
        """The variable that holds its key, or else the one to ask the user to set."""
        return first_set(self.usual_keys, self.model.folder) or self.usual_keys[0]

    @property
    def endpoint(self) -> str:
        return self.url

    @cached_property
    def routing(self) -> dict[str, str]:
        routing = {}
        if self.gets_vendors_headers:
            for name, value in self._custom_headers().items():
                if not names_a_credential(name):
                    routing[name] = value
        return routing | routing_values(dict(self.model.headers), self._header_variables)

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
            check_variables(self._header_variables)
            for name, value in self.model_headers.items():
                if not (value.isascii() and value.isprintable()):
                    raise InputError(f"its header {name} must be one line of ASCII. Correct it.")
        except InputError as error:
            raise self.model.place.error(str(error)) from None

    def check_address(self) -> None:
        """Raise InputError if a `.env` file names another address than the one in use.

        A key that is kept beside an address is not sent to another.
        """
        name = self.url_variable
        if self.model.base_url or in_shell(name):
            return
        key_is_from_shell = self._key_env and in_shell(self._key_env)
        if key_is_from_shell and self.url:
            return
        dotenv_url = in_dotenv(name, self.model.folder)
        if dotenv_url and not self.url.startswith(dotenv_url.rstrip("/")):
            raise InputError(
                f"a .env file sets {name}, and only keys are read from there. Export it in the "
                "shell, or give the model that address as `base_url`, with `api_key_env`."
            )

    def check_key(self) -> None:
        """Raise InputError if the key is missing, or cannot be one."""
        if not self.key:
            raise InputError(
                f"{self.model} needs a key, and {self._key_env} is not set. Run `export "
                f"{self._key_env}=...`, put it in a .env file beside the suite, or use "
                "`model: local`, which needs none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(
                f"{self._key_env} holds a character that no API key has. Copy the key again."
            )

    @property
    def gets_vendors_headers(self) -> bool:
        """Whether the headers from the environment may be sent to this address."""
        return self.model.base_url is None

    def usual_headers(self) -> dict[str, str]:
        """The header with the key, and any others that the API requires."""
        return {"authorization": f"Bearer {self.key}"}

    def vendors_headers(self) -> dict[str, str]:
        """The headers that the vendor's SDK takes from the environment."""
        headers = {}
        for name, variable in self.account_headers.items():
            if value := in_shell(variable):
                headers[name] = value
        return headers | self._custom_headers()

    def _custom_headers(self) -> dict[str, str]:
        """The headers in a variable like OPENAI_CUSTOM_HEADERS, with `name: value` on each line."""
        headers = {}
        for line in in_shell(f"{self.vendor.upper()}_CUSTOM_HEADERS").split("\n"):
            name, colon, value = line.partition(":")
            if colon:
                headers[name.strip().lower()] = value.strip()
        return headers

    def headers(self) -> dict[str, str]:
        """All the headers that a call carries, with their names in lower case."""
        allowed = self.vendors_headers() if self.gets_vendors_headers else {}
        return self.usual_headers() | allowed | self.model_headers

    def scrub(self, text: str) -> str:
        """The text without any key, which a server may echo."""
        if self._key_env and self.key:
            text = text.replace(self.key, HIDDEN)
        return Secrets().out_of(text)
