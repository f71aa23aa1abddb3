"""Reads the caller and the fields of a request, or raises what is wrong with them."""

from datetime import datetime
from typing import TypeVar
from urllib.parse import unquote, unquote_plus

from aiohttp import web
from pydantic import ValidationError

from ..access.links import FOR_THUMBNAIL, Link
from ..access.tokens import Caller, Tokens
from ..identifiers import MAX_IDENTIFIER
from .models import ListRequest, Model
from .responses import HttpError, invalid, lacks_scope, no_token

Fields = TypeVar("Fields", bound=Model)

# Where each variable stands in /v1/documents/{id}/grants/{subject} or /pages/{n}.
PATH_POSITIONS = {"id": 3, "subject": 5, "n": 5}
LISTS = ("state",)
# These only defeat caches, so every route ignores them.
CACHE_BUSTERS = ("_", "v")
# The address of one document or picture may gather any other parameter on its way, which we ignore.
# But whoever sends one of these expects it to change the answer.
MISLEADING = (
    *("page", "format", "size", "width", "height", "w", "h", "quality", "dpr", "crop", "fit"),
    *("wait", "fallback", "priority", "start_after", "tenant", "owner", "subject"),
)


async def caller_of(request: web.Request, tokens: Tokens) -> Caller:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await tokens.verify(token.strip())
    raise no_token("Send a token as `Authorization: Bearer ...`.")


def link_of(request: web.Request, tokens: Tokens, purpose: bytes = FOR_THUMBNAIL) -> Link:
    if "token" not in request.query:
        raise no_token("Use the `link` or `url` that you were given, which has a token.")
    return tokens.verify_link(request.query["token"], purpose)


async def manager_of(request: web.Request, tokens: Tokens) -> Caller:
    caller = await caller_of(request, tokens)
    if not caller.may_manage:
        raise lacks_scope(tokens.manage_scope)
    return caller


def parameters(request: web.Request, model: type[Fields]) -> Fields:
    """Read the parameters of the path and the query. An empty one counts as left out."""
    # We decode the raw URL ourselves. aiohttp leaves bad escapes as they are, so two paths would
    # name one id.
    url, values = request.rel_url, dict[str, str]()
    # If a name is repeated, its first value counts, but all the values of a list do.
    for pair in reversed(url.raw_query_string.split("&")):
        name, _, raw = pair.partition("=")
        if raw and name not in model.__pydantic_fields__:
            _check_unknown(request, unquote_plus(name), model)
        elif raw:
            later = f",{values[name]}" if name in LISTS and name in values else ""
            values[name] = unquote_plus(raw, errors="surrogateescape") + later
    for name in request.match_info:
        raw = url.raw_path.split("/")[PATH_POSITIONS[name]]
        values[name] = unquote(raw, errors="surrogateescape")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise _invalid(error) from None


async def json_body(request: web.Request, model: type[Fields]) -> Fields:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError as error:
        raise _invalid(error) from None


def check_preconditions(request: web.Request, content_at: datetime | None) -> None:
    """`content_at` is None if there is no document. A document has no entity tag, so only `*` can
    match.
    """
    if "If-Match" in request.headers:
        if not content_at or request.headers["If-Match"].strip() != "*":
            raise _failed("If-Match", "it can only be `*`, and the document must exist")
    elif content_at and content_at.replace(microsecond=0) > (
        request.if_unmodified_since or content_at
    ):
        raise _failed("If-Unmodified-Since", "the document has newer content")
    if content_at and request.headers.get("If-None-Match", "").strip() == "*":
        raise _failed("If-None-Match", "the document exists")


def _check_unknown(request: web.Request, name: str, model: type[Model]) -> None:
    is_lenient = request.method in ("GET", "HEAD") and model is not ListRequest
    if name.lower() in MISLEADING or not (is_lenient or name in CACHE_BUSTERS):
        known = [each for each in model.__pydantic_fields__ if each not in PATH_POSITIONS]
        raise invalid(
            name[:MAX_IDENTIFIER],
            f"is not a parameter of this route, which takes {', '.join(known) or 'none'}",
        )


def _failed(header: str, reason: str) -> HttpError:
    message = f"`{header}` failed: {reason}. Nothing was changed."
    return HttpError(412, "precondition_failed", message, field=header)


def _invalid(error: ValidationError) -> HttpError:
    first = error.errors()[0]
    field = str(first["loc"][0]) if first["loc"] else "body"
    if first["type"] in ("string_pattern_mismatch", "string_unicode"):
        return invalid(field, "must be UTF-8, with no NUL")
    return invalid(field, f"is wrong: {first['msg'].removeprefix('Value error, ')}")
