"""OpenAI's models on Azure, and Anthropic's on Bedrock and Vertex, by the SDKs' own clients."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from typing import Any, ClassVar
from urllib.parse import urlsplit

import anyio

from workbench.backends.errors import CallError, Refused, Unreachable
from workbench.backends.http_transport import LARGEST_ANSWER, TOO_LARGE
from workbench.backends.keys import first_set, in_shell, read_key
from workbench.core.attachments import Attachment
from workbench.core.errors import InputError, describe
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.package import missing_extra
from workbench.providers.anthropic import SAMPLING, AnthropicMessages, generation_of
from workbench.providers.http import HttpProvider
from workbench.providers.openai_chat import OpenAIChat
from workbench.providers.statuses import data_or_text
from workbench.util.values import Json, shorten

_AZURE_VERSION = "2024-12-01-preview"  # the first that its reasoning models take
_AZURE_VERSIONS_ALIKE = (_AZURE_VERSION, "2024-10-21")  # which give the same answers
# What may follow a resource's address in a URL that was copied whole. The SDK adds it itself.
_AZURE_PATH = re.compile(r"(?<!/)/openai(/deployments/.*)?$")
_BEDROCK_REGION = re.compile(r"bedrock-runtime[^.]*\.(?P<region>[a-z0-9-]+)\.")
# The start of a host with a region in it, as in us-east5-aiplatform or aiplatform.eu.rep.
_VERTEX_REGIONAL_HOST = re.compile(r"[\w-]+-aiplatform|aiplatform\.\w+\.rep")
_VERTEX_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
_AWS_KEYS = {  # the SDK's options, each with the variable that sets it
    "aws_access_key": "AWS_ACCESS_KEY_ID",
    "aws_secret_key": "AWS_SECRET_ACCESS_KEY",
    "aws_session_token": "AWS_SESSION_TOKEN",
}


class _Cloud(HttpProvider):
    """A provider for a cloud that resells a vendor's models.

    A gateway to a cloud has its prices, and gets only the credentials that it is told to.
    """

    takes_batches = False
    gets_vendors_headers = False
    at_vendor = True
    default_url = ""  # and never that of the model's maker
    host_pattern: ClassVar[str]  # matches the hosts of the cloud itself

    @property
    def gets_usual_key(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        return self.model.base_url is None or bool(re.fullmatch(self.host_pattern, host))

    def usual_headers(self) -> dict[str, str]:
        return {}

    def needs_sdk(self, request: Request) -> bool:
        return True

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        """Post through the SDK's client, and give the answer.

        The path is relative, since these clients put the model into no other kind of address.
        """
        from httpx2 import Response

        content = bytearray()
        with self.failures():
            response = await self.client.post(self.path, body=body, cast_to=Response, stream=True)
            try:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > LARGEST_ANSWER:
                        raise CallError(TOO_LARGE)
            finally:
                with anyio.CancelScope(shield=True):
                    await response.aclose()
        return data_or_text(content.decode(errors="replace"))


class Azure(_Cloud, OpenAIChat):
    """The provider for OpenAI's models on Azure, where a model's name is its deployment's."""

    client_class = "AsyncAzureOpenAI"
    host_pattern = r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)"
    seller = "azure"
    url_variable = "AZURE_OPENAI_ENDPOINT"
    needs = (url_variable,)
    settings = ("OPENAI_API_VERSION",)
    is_openai = True

    @property
    def uses_v1(self) -> bool:
        """Whether its address is that of the v1 API, which is as OpenAI's and has no versions."""
        return self.url.endswith("/openai/v1")

    @property
    def _has_token(self) -> bool:
        return str(self.key_variable).endswith("AD_TOKEN")

    @property
    def api_version(self) -> str:
        return in_shell("OPENAI_API_VERSION") or _AZURE_VERSION

    @cached_property
    def routing(self) -> dict[str, str]:
        if self.uses_v1 or self.api_version in _AZURE_VERSIONS_ALIKE:
            return super().routing
        return super().routing | {"OPENAI_API_VERSION": self.api_version}

    def usual_key(self) -> str:
        names = ("AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY")
        return first_set(names, self.model.folder) or "AZURE_OPENAI_API_KEY"

    def usual_headers(self) -> dict[str, str]:
        if not self.uses_v1:
            return {}
        headers = {"authorization": f"Bearer {self.key}"}
        if not self._has_token:
            headers["api-key"] = self.key
        return headers

    def needs_sdk(self, request: Request) -> bool:
        return not self.uses_v1

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        if self.uses_v1:
            return await HttpProvider.send(self, body, headers)
        return await super().send(body, headers)

    def check_address(self) -> None:
        super().check_address()
        if not self.url:
            raise InputError(
                f"{self.model} needs its resource's address, such as https://NAME.openai.azure.com."
                f" Give it as `base_url`, or export {self.url_variable}."
            )

    def client_options(self) -> Json:
        key_option = "azure_ad_token" if self._has_token else "api_key"
        return {
            key_option: self.model_headers.get("api-key", self.key),
            "azure_endpoint": _AZURE_PATH.sub("", self.url),
            "api_version": self.api_version,
        }

    def body(self, request: Request) -> Json:
        """Azure stores nothing unless it is asked to, and older versions do not know the key."""
        body = super().body(request)
        if "store" not in request.params:
            # Azure stores nothing unless it is asked to, and older versions do not know the key.
            body.pop("store", None)
        return body


class _Claude(_Cloud, AnthropicMessages):
    """A provider for Claude models on a cloud.

    With no key, the cloud's own library finds the credentials.
    """

    library: ClassVar[str]  # the module that finds the credentials
    sampling_version: ClassVar[str]  # the older API version, which takes the SAMPLING params
    login_advice: ClassVar[str]

    @property
    def uses_cloud_login(self) -> bool:
        return self.gets_usual_key and self.key_variable is None

    def check_params(self, params: Mapping[str, object]) -> None:
        super().check_params(params)
        if not re.search("claude|^arn:", self.model.name):
            raise InputError(
                f"`{self.model.provider}:` takes only Anthropic's models. For another, write "
                "openai-chat:NAME, with the cloud's OpenAI-compatible address as `base_url`."
            )

    def check_key(self) -> None:
        super().check_key()
        if not self.uses_cloud_login:
            return
        package = self.library.partition(".")[0]
        if not (find_spec(package) and find_spec(self.library)):
            raise missing_extra(self.extra, f"Without a token, {self.model}")

    def check_file(self, file: Attachment) -> None:
        super().check_file(file)
        if file.is_remote:
            raise InputError(f"{self.model} takes no file by its URL. Download {file.name}.")

    def body(self, request: Request) -> Json:
        body = super().body(request)
        if any(key in request.params for key in SAMPLING):
            return {"anthropic_version": self.sampling_version} | body
        return body

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        if body["max_tokens"] > self.streams_above:
            return await self.streamed(body, headers)
        return await super().send(body, headers)

    def is_regional(self, terms: Mapping[str, Any]) -> bool:
        return False  # Bedrock's price list tells the regions apart by the model's prefix

    def priced_as(self, reply: Reply) -> str:
        return self.model.name  # a reply may leave out the prefix that decides the price

    def other_failure(self, error: Exception) -> CallError:
        error_class = type(error)
        reason = self.scrub(shorten(describe(error), 300))
        is_from_library = error_class.__module__.startswith(("botocore", "google.auth"))
        is_about_credentials = is_from_library or "not resolve" in reason
        if not is_about_credentials:
            return super().other_failure(error)
        if re.search("Transport|Connect|Timeout", error_class.__name__):
            return Unreachable(f"no credentials could be fetched for {self.model}: {reason}")
        return Refused(f"{self.model} has no usable credentials ({reason}). {self.login_advice}")


class Bedrock(_Claude):
    """The provider for Claude models on Amazon Bedrock."""

    client_class = "AsyncAnthropicBedrock"
    host_pattern = r"(.+\.)?bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d(\.vpce)?\.amazonaws\.com"
    seller = "aws"
    extra = "bedrock"
    library = "boto3"
    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    needs = ("AWS_REGION",)
    sampling_version = "bedrock-2023-05-31"
    login_advice = "Log in to AWS, or set AWS_BEARER_TOKEN_BEDROCK."
    streams_above = math.inf  # its streams need the extra, and a plain call may take an hour
    largest_image = 3.75  # MB, which is 5 MB of base64

    @property
    def region(self) -> str:
        if match := _BEDROCK_REGION.search(self.model.base_url or ""):
            return match["region"]
        return in_shell("AWS_REGION") or in_shell("AWS_DEFAULT_REGION")

    def usual_url(self) -> str:
        if not self.region:
            return ""
        return f"https://bedrock-runtime.{self.region}.amazonaws.com"

    def usual_key(self) -> str | None:
        name = "AWS_BEARER_TOKEN_BEDROCK"
        token = in_shell(name) if self._shell_has_account else read_key(name, self.model.folder)
        return name if token else None

    def check_address(self) -> None:
        super().check_address()
        if not self.region and (self.uses_cloud_login or not self.url):
            raise InputError(f"{self.model} needs a region. Run `export AWS_REGION=us-east-1`.")

    def client_options(self) -> Json:
        options: Json = {"base_url": self.url, "aws_region": self.region or "us-east-1"}
        if not self.uses_cloud_login:
            return options | {"api_key": self.key}
        dotenv_folder = None if self._shell_has_account else self.model.folder
        for option, variable in _AWS_KEYS.items():
            options[option] = read_key(variable, dotenv_folder) or None
        return options

    @property
    def _shell_has_account(self) -> bool:
        """Whether the shell names an AWS account, in which case no `.env` file is read."""
        return bool(in_shell("AWS_ACCESS_KEY_ID") or in_shell("AWS_PROFILE"))


class Vertex(_Claude):
    """The provider for Claude models on Google's Vertex AI."""

    client_class = "AsyncAnthropicVertex"
    host_pattern = r"([\w-]+-)?aiplatform(\.\w+\.rep)?\.googleapis\.com"
    seller = "google"
    extra = "vertex"
    library = "google.auth"
    url_variable = "ANTHROPIC_VERTEX_BASE_URL"
    needs = ("ANTHROPIC_VERTEX_PROJECT_ID",)
    settings = ("CLOUD_ML_REGION",)
    sampling_version = "vertex-2023-10-16"
    login_advice = (
        "Run `gcloud auth application-default login`, or name a token with `api_key_env`."
    )

    @property
    def region(self) -> str:
        return in_shell("CLOUD_ML_REGION") or "global"

    @property
    def project(self) -> str:
        return in_shell("ANTHROPIC_VERTEX_PROJECT_ID") or in_shell("GOOGLE_CLOUD_PROJECT")

    @cached_property
    def routing(self) -> dict[str, str]:
        """The usual settings, and the region at a gateway, whose address does not have it."""
        if self.url == self.usual_url() or self.region == "global":
            return super().routing
        return super().routing | {"CLOUD_ML_REGION": self.region}

    def usual_url(self) -> str:
        host = _VERTEX_HOSTS.get(self.region, f"{self.region}-aiplatform")
        return f"https://{host}.googleapis.com/v1"

    def usual_key(self) -> None:
        return None

    def is_regional(self, terms: Mapping[str, Any]) -> bool:
        """Whether a call costs extra, as it does since Claude 4.5 off the global endpoint."""
        host_has_region = _VERTEX_REGIONAL_HOST.match(urlsplit(self.url).netloc)
        if self.region == "global" and not host_has_region:
            return False
        generation = generation_of(self.model.name)
        return generation is not None and generation >= (4, 5)

    def check_address(self) -> None:
        super().check_address()
        if not self.project:
            raise InputError(
                f"{self.model} needs a project. Run `export ANTHROPIC_VERTEX_PROJECT_ID=...`: "
                "a .env file is read for keys only."
            )

    def client_options(self) -> Json:
        access_token = None if self.uses_cloud_login else self.key
        return {
            "base_url": self.url,
            "region": self.region,
            "project_id": self.project,
            "access_token": access_token,
        }
