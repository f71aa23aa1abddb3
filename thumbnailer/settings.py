"""Every THUMBNAILER_* variable, checked at start. docs/settings.md describes them."""

import difflib
import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .errors import ConfigurationError
from .render import RenderOptions
from .render.options import checked_preview_sizes

PREFIX = "THUMBNAILER_"
MIN_SECRET_LENGTH = 32
MIN_SECRET_VARIETY = 10
PRIVATE_PAGE_CACHE_BYTES = 256 * 2**20
MIN_PAGE_CACHE_BYTES = 4096


def is_weak_secret(text: str) -> bool:
    is_repetition = text in (text + text)[1:-1]
    return is_repetition or len(text) < MIN_SECRET_LENGTH or len(set(text)) < MIN_SECRET_VARIETY


def _matching(pattern: str, what: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"must be {what}")
        return value

    return AfterValidator(check)


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _default_data_dir() -> Path:
    if os.geteuid() == 0:  # PostgreSQL's user cannot enter root's home.
        return Path("/var/lib/thumbnailer")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "thumbnailer"


Seconds = Annotated[float, Field(gt=0, le=86400)]
WholeSeconds = Annotated[int, Field(gt=0, le=86400)]
Port = Annotated[int, Field(ge=0, le=65535)]
SqlName = Annotated[str, _matching(r"[a-z_][a-z0-9_]{0,49}", "a lower-case SQL name")]
SQL_FUNCTION = r"[a-z_][a-z0-9_]*\.[a-z_][a-z0-9_]*"
SqlFunction = Annotated[str, _matching(SQL_FUNCTION, "like schema.function, in lower case")]
Url = Annotated[str, _matching(r"https?://[^\s/]+(/\S*)?", "an http or https URL")]
AccessUrl = Annotated[
    str, _matching(r"https?://[^\s/@]+(/\S*)?", "an http or https URL, with no password")
]
# A browser would take a path that begins with `//` or `/\` for another host.
PublicUrl = Annotated[
    str,
    _matching(
        r"(https?://[^\s/?#]+)?(/[^\s/\\?#]+)*/?",
        "like https://example.com/thumbnails or /thumbnails",
    ),
]
# The characters of RFC 6749's scope-token.
Scope = Annotated[str, _matching(r"[!#-\[\]-~]+", "one scope, with no space or quote")]
WebOrigin = Annotated[str, _matching(r"https?://[^\s/*]+", "like https://app.example.com")]
StoreAddress = Annotated[
    str,
    _matching(rf"/.*|s3://[^/]+(/.*)?|sql:{SQL_FUNCTION}", "/folder, s3://bucket or sql:app.name"),
]
DEFAULTS = RenderOptions()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    preview_sizes: Annotated[
        tuple[int, ...], NoDecode, BeforeValidator(_split), AfterValidator(checked_preview_sizes)
    ] = ()
    timeout: Seconds = DEFAULTS.timeout
    concurrency: Annotated[int, Field(ge=1, le=64)] = DEFAULTS.concurrency
    max_file_bytes: Annotated[ByteSize, Field(gt=0)] = ByteSize(DEFAULTS.max_file_bytes)
    max_pixels: PositiveInt = DEFAULTS.max_pixels
    max_unpacked_bytes: Annotated[ByteSize, Field(gt=0)] = ByteSize(DEFAULTS.max_unpacked_bytes)
    max_memory_bytes: Annotated[ByteSize, Field(gt=0)] = ByteSize(DEFAULTS.max_memory_bytes)
    decoder_sandbox: bool = True
    browser_path: str | None = None
    browser_sandbox: bool = True
    browser_idle_timeout: Seconds = DEFAULTS.browser_idle_timeout
    browser_max_documents: PositiveInt = DEFAULTS.browser_max_documents
    libreoffice_path: str | None = None
    keep_warm: bool = True

    database_url: SecretStr | None = None
    private_database: bool = True
    data_dir: Path = Field(default_factory=_default_data_dir)
    pool_size: Annotated[int, Field(ge=2, le=100)] = 6
    auto_migrate: bool = True

    queue_schema: SqlName | None = None
    poll_interval: Seconds = 2
    heartbeat_interval: Seconds = 5
    heartbeat_timeout: WholeSeconds = 30
    monitor_interval: Seconds = 15
    job_deadline: WholeSeconds = 180
    retry_limit: Annotated[int, Field(ge=0, le=100)] = 4
    retry_delay: WholeSeconds = 5
    retry_delay_max: WholeSeconds = 300
    job_retention: Annotated[int, Field(gt=0, lt=2**31)] = 86400
    drain_timeout: Seconds = 30
    backfill: bool = True

    source_store: StoreAddress | None = None
    page_cache_bytes: Annotated[ByteSize, Field(lt=2**63)] | None = None
    page_text: bool | None = None

    access: Literal["grants", "sql", "http", "spicedb"] = "grants"
    access_function: SqlFunction | None = None
    access_url: AccessUrl | None = None
    access_token: SecretStr | None = None
    access_lock: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    access_timeout: Seconds = 2
    spicedb_endpoint: str | None = None
    spicedb_token: SecretStr | None = None
    spicedb_tls: bool = True
    spicedb_resource_type: str = "document"
    spicedb_subject_type: str = "user"
    spicedb_permission: str = "view"
    spicedb_pages_permission: str | None = None

    host: str = "127.0.0.1"
    port: Port | None = None
    operations_port: Port | None = None
    public_url: PublicUrl | None = None
    cors_origins: Annotated[list[WebOrigin], NoDecode, BeforeValidator(_split)] = []
    secret: SecretStr | None = None
    old_secret: SecretStr | None = None
    jwks_url: Url | None = None
    jwt_issuer: Annotated[list[str], NoDecode, BeforeValidator(_split_at_commas)] = []
    jwt_audience: Annotated[list[str], NoDecode, BeforeValidator(_split_at_commas)] = []
    jwt_manage_scope: Scope = "manage"
    jwt_manage_claim: str | None = None
    jwt_subject_claim: str = "sub"
    gallery: bool = True
    render_wait: Seconds = 10
    link_lifetime: WholeSeconds = 3600

    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("secret", "old_secret")
    @classmethod
    def _is_strong(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and is_weak_secret(secret.get_secret_value()):
            raise ValueError("is too weak; make one with `openssl rand -hex 32`")
        return secret

    @field_validator("page_cache_bytes")
    @classmethod
    def _holds_a_page(cls, size: ByteSize | None) -> ByteSize | None:
        if size and size < MIN_PAGE_CACHE_BYTES:
            raise ValueError("must be 0, or a size such as 256MiB")
        return size

    @field_validator("access_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("must be ASCII, with no space or line break")
        return token

    @field_validator("database_url")
    @classmethod
    def _is_connection_string(cls, url: SecretStr | None) -> SecretStr | None:
        if not url:
            return url
        import psycopg  # It is imported here so that `thumbnailer render` starts sooner.

        try:
            psycopg.conninfo.conninfo_to_dict(url.get_secret_value())
        except psycopg.ProgrammingError:
            raise ValueError("must be like postgresql://user:password@host/database") from None
        return url

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for is_chosen, choice, names in [
            (self.access == "sql", "ACCESS=sql", ["access_function"]),
            (self.access == "http", "ACCESS=http", ["access_url", "access_token"]),
            (self.access == "spicedb", "ACCESS=spicedb", ["spicedb_endpoint", "spicedb_token"]),
            (self.jwks_url, "JWKS_URL", ["jwt_issuer", "jwt_audience"]),
        ]:
            for name in names:
                if is_chosen and not getattr(self, name):
                    raise ValueError(f"{PREFIX}{choice} needs {PREFIX}{name.upper()}")
        # Without this check, the application's rules would be silently ignored in favour of our
        # grants.
        for name, access in [
            ("access_function", "sql"),
            ("access_url", "http"),
            ("spicedb_endpoint", "spicedb"),
        ]:
            if getattr(self, name) and self.access != access:
                raise ValueError(f"{PREFIX}{name.upper()} needs {PREFIX}ACCESS={access}")
        if self.heartbeat_timeout < 2 * self.heartbeat_interval:
            raise ValueError(
                f"{PREFIX}HEARTBEAT_TIMEOUT must be at least twice {PREFIX}HEARTBEAT_INTERVAL"
            )
        return self

    @property
    def page_cache_limit(self) -> int:
        """Pages show a whole document, so they are off by default in an application's database."""
        if self.page_cache_bytes is None:
            return 0 if self.database_url else PRIVATE_PAGE_CACHE_BYTES
        return self.page_cache_bytes

    @property
    def serves_page_text(self) -> bool:
        return not self.database_url if self.page_text is None else self.page_text

    def check_for_worker(self) -> None:
        """This applies only to a worker, since `render` has no job deadline."""
        if self.timeout > self.job_deadline:
            raise ConfigurationError(
                f"{PREFIX}TIMEOUT ({self.timeout:g}) is above {PREFIX}JOB_DEADLINE "
                f"({self.job_deadline}), so the deadline would end each slow render first."
            )

    def render_options(self) -> RenderOptions:
        shared = {field.name for field in fields(RenderOptions)} & set(type(self).model_fields)
        return RenderOptions(**{name: getattr(self, name) for name in shared})


def load_settings() -> Settings:
    _reject_misspellings()
    try:
        return Settings()
    except ValidationError as error:
        problems = []
        for problem in error.errors():  # We never show the value, which may be a credential.
            name = f"{PREFIX}{str(problem['loc'][0]).upper()}: " if problem["loc"] else ""
            problems.append(name + problem["msg"].removeprefix("Value error, "))
        raise ConfigurationError("\n".join(problems)) from None


def _reject_misspellings() -> None:
    """Refuse near misses only. Kubernetes makes other such variables for a Service called
    `thumbnailer`.
    """
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix(PREFIX)
        is_unknown = name != variable and name not in known
        if is_unknown and (meant := difflib.get_close_matches(name, known, 1, cutoff=0.85)):
            raise ConfigurationError(
                f"{variable} is not a setting. Did you mean {PREFIX}{meant[0]}?"
            )
