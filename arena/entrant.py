"""These settings say who competes, and within what limits."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from string import Template
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator, model_validator

from arena.errors import suggest
from arena.files.toml import Settings
from arena.files.tree import Tree, content_id
from arena.ids import check_name, identify

BASELINES = ("idle", "reference", "first", "last", "longest", "random", "tuner", "rewriter", "breaker")
CAP_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# Users can't set these: they would break the conversation, or make a call cost more than is reserved for it.
RESERVED_FIELDS = (
    *("model", "models", "messages", "input", "system", "instructions", "tools", "stream", "stream_options"),
    *("n", "background", "previous_response_id", "conversation", "api_key"),
)
LOOP_KEYS = {"tools", "stream"}
ACCESS_KEYS = {"api_key_env", "api_key_command", "headers"}
SECRET_NAME = re.compile(r"auth|key|token|secret|password|signature|^sig$|^code$|cookie", re.IGNORECASE)
MODEL_KEYS = {"base_url", *ACCESS_KEYS, "price", "params", "concurrency", "timeout_minutes", *LOOP_KEYS}
COMMAND_KEYS = {"mounts", "env"}
KEYS_NOT_IN_ID = {*ACCESS_KEYS, "price", "concurrency", "timeout_minutes", "stream", "mounts", "formerly"}
VARIANT_KEYS = {"instructions", "files", "prompts", "limits"}
PLACE_KEYS = ("name", "base_url")  # `formerly` keeps an entrant's work when these change


class Limits(Settings):
    """These limits apply to each attempt."""

    steps: int = Field(30, gt=0)
    usd: float | None = Field(None, gt=0, le=10**6)
    minutes: float = Field(20.0, gt=0, le=10**4)
    command_minutes: float = Field(5.0, gt=0)
    nudges: int = Field(1, ge=0, le=100)

    @property
    def definition(self) -> dict[str, Any]:
        """Leaves out defaults, so that a new key changes no id. A default must therefore never change."""
        return self.model_dump(exclude_defaults=True)


class Price(Settings):
    """Each price is in dollars per million tokens."""

    input: float = Field(ge=0, le=10**6)
    output: float = Field(ge=0, le=10**6)
    cache_read: float | None = Field(None, ge=0, le=10**6)
    cache_write: float | None = Field(None, ge=0, le=10**6)


class Entrant(Settings):
    name: Annotated[str, AfterValidator(check_name)]
    formerly: Annotated[str, AfterValidator(check_name)] | None = None
    baseline: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api_key_command: str | None = None  # it prints a short-lived key
    headers: dict[str, str] = Field({})  # a value may name environment variables, as in "Bearer $TOKEN"
    price: Price | None = None
    tools: bool = True  # if false, the model writes its commands in fenced bash blocks
    stream: bool = True
    params: dict[str, Any] = Field({})  # these are added to each request
    concurrency: int | None = Field(None, gt=0)
    timeout_minutes: float = Field(10.0, gt=0, le=10**4)
    agent: str | None = None  # the name of a command-line agent that has a recipe
    command: str | None = None
    mounts: list[str] = Field([])
    env: dict[str, str] = Field({})
    instructions: str = Field("", max_length=100_000)  # these are added to its system prompt
    files: dict[str, str] = Field({})  # the files to lay in its workspace, by their paths there
    prompts: dict[str, str] = Field({})  # the files that replace templates, by the templates' names
    limits: Limits | None = None  # only the keys that it sets replace the config's
    _program: str | None = PrivateAttr(None)  # a digest of the command's files
    _version: str | None = PrivateAttr(None)
    _files: Tree = PrivateAttr({})
    _templates: dict[str, str] = PrivateAttr({})
    _stored: dict[str, Any] | None = PrivateAttr(None)  # its definition under an earlier name or address

    @field_validator("files")
    @classmethod
    def _check_targets(cls, files: dict[str, str]) -> dict[str, str]:
        for path, source in files.items():
            if {"", ".", "..", ".git"} & {*path.rstrip("/").split("/")} or re.search(r"[\0\\]", path):
                raise ValueError(
                    f"{path!r:.80} is not a path inside the workspace. Write one like docs/a.md."
                )
            if not source or "\0" in source:
                raise ValueError(f"give the file or the folder to put at {path!r:.80}.")
        return files

    @field_validator("instructions")
    @classmethod
    def _strip(cls, text: str) -> str:
        return text.strip()

    @field_validator("name", "formerly")
    @classmethod
    def _normalize_name(cls, name: str) -> str:
        """Normalizes accents. The same name in another encoding would be a new entrant, paid for again."""
        return unicodedata.normalize("NFC", name)

    @field_validator("baseline")
    @classmethod
    def _check_baseline(cls, name: str) -> str:
        if name not in BASELINES:
            raise ValueError(f"there is no baseline {name!r}. {suggest(name, BASELINES)}")
        return name

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: dict[str, Any]) -> dict[str, Any]:
        if reserved := [name for name in RESERVED_FIELDS if name in params]:
            hint = "Set it beside `model`" if reserved[0] == "stream" else "Remove it"
            raise ValueError(f"`{reserved[0]}` can't be set here. {hint}.")
        if bad := [n for n in CAP_FIELDS if n in params and not (type(params[n]) is int and params[n] > 0)]:
            raise ValueError(f"`{bad[0]}` should be a whole number above 0.")
        try:
            json.dumps(params, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("JSON has no dates, nan or inf. Put the value in quotes.") from None
        return params

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[!-~]([ -~]*[!-~])?", value)):
                raise ValueError(f"{name!r:.60} can't be sent. Use printable ASCII on one line.")
            if SECRET_NAME.search(name) and not Template(value).get_identifiers():
                raise ValueError(f'keep the secret out of this file. Write `{name} = "$MY_VARIABLE"`.')
        return headers

    @field_validator("env")
    @classmethod
    def _check_env(cls, env: dict[str, str]) -> dict[str, str]:
        for name in env:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise ValueError(f"{name!r} can't be the name of a variable.")
            if name.endswith(("API_KEY", "AUTH_TOKEN")):
                raise ValueError(f"remove {name}: keys stay outside the sandbox. Use `api_key_env`.")
        return env

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        given = self.model_fields_set
        if any("\0" in text for text in (self.command or "", *self.env.values())):
            raise ValueError("a `command` or `env` can't hold a NUL character.")
        if self.agent and not self.model:
            raise ValueError(f"give {self.name!r} the `model` that its agent is to use.")
        if self.api_key_env and self.api_key_command:
            raise ValueError("give `api_key_env` or `api_key_command`, and not both.")
        if not (self.model or self.baseline or (self.command or "").strip()):
            raise ValueError(f"give {self.name!r} a `model`, a `command` or a `baseline`.")
        if self.baseline and (extra := given - {"name", "formerly", "baseline"}):
            raise ValueError(f"{self.name!r} is a baseline, so remove `{min(extra)}`.")
        if self.model is None and (extra := given & MODEL_KEYS):
            raise ValueError(f"{self.name!r} has no `model`, so remove `{min(extra)}`.")
        if not self.is_program and (extra := given & COMMAND_KEYS):
            raise ValueError(f"{self.name!r} has no `command`, so remove `{min(extra)}`.")
        if self.is_program and (extra := given & LOOP_KEYS):
            raise ValueError(f"{self.name!r} writes its own requests, so remove `{min(extra)}`.")
        return self

    @property
    def is_program(self) -> bool:
        return self.command is not None or self.agent is not None

    def with_program(self, digest: str, steps: int | None = None, version: str | None = None) -> Self:
        """Returns a copy whose id also depends on its program's files. `steps` is its recipe's limit."""
        limits = Limits(**{"steps": steps, **self._own_limits}) if steps else self.limits
        entrant = self.model_copy(update={"limits": limits})
        entrant._program, entrant._version = digest, version
        return entrant

    @property
    def agent_version(self) -> str | None:
        return self._version

    def with_material(self, files: Tree, templates: dict[str, str]) -> Self:
        """Returns a copy that holds the contents of its `files` and `prompts`."""
        entrant = self.model_copy()
        entrant._files, entrant._templates = files, templates
        return entrant

    def stored_as(self, definition: dict[str, Any]) -> Self:
        """Returns a copy that has the id of an earlier name or address."""
        entrant = self.model_copy()
        entrant._stored = definition
        return entrant

    @property
    def laid_files(self) -> Tree:
        return self._files

    @property
    def templates(self) -> dict[str, str]:
        return self._templates

    @property
    def _own_limits(self) -> dict[str, Any]:
        return self.limits.model_dump(exclude_unset=True) if self.limits else {}

    def own_limits(self, limits: Limits) -> Limits:
        return limits.model_copy(update=self._own_limits) if self.limits else limits

    @property
    def definition(self) -> dict[str, Any]:
        """Returns the keys that decide how it behaves, without defaults, so a new key changes no id."""
        return self._stored or self._as_written

    @property
    def _as_written(self) -> dict[str, Any]:
        keys = self.model_dump(mode="json", exclude_defaults=True, exclude=KEYS_NOT_IN_ID | VARIANT_KEYS)
        files = {path: identify(file.mode, content_id(file.data)) for path, file in self._files.items()}
        own = {"program": self._program, "instructions": self.instructions, "limits": self._own_limits}
        own |= {"files": files, "prompts": self._templates}
        return keys | {name: value for name, value in own.items() if value}

    @property
    def first_name(self) -> str:
        """Returns the name that its work began under. Sides and seeds come from that one."""
        return str(self._stored["name"]) if self._stored else self.name

    @property
    def id(self) -> str:
        return identify(self.definition)

    @property
    def alias(self) -> str:
        """Returns the id that it would have if it had no earlier name or address."""
        return identify(self._as_written)


def by_first_name(entrants: Sequence[Entrant]) -> dict[str, Entrant]:
    """Keys and sorts entrants so that a new name changes no schedule. Two may share a first name."""
    counts = Counter(each.first_name for each in entrants)
    keys = (
        f"{each.first_name} {each.id}" if counts[each.first_name] > 1 else each.first_name
        for each in entrants
    )
    return dict(sorted(zip(keys, entrants, strict=True)))
