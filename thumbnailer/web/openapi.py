"""Every route's description, from which both the router and /openapi.json are made."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from . import models
from .models import Model
from .responses import PROBLEM_TYPE

Json = dict[str, Any]
Content = type | str | None
"""Either a model for a JSON body, or media types separated by spaces."""

SCHEMAS = "#/components/schemas/"
DOCUMENT = "/v1/documents/{id}"
# A link has the id in its token and not in its path, because a proxy may decode a `%2F` in a path.
LINK = "/v1/thumbnail"
PAGE_LINK = "/v1/page"
GRANT = DOCUMENT + "/grants/{subject}"
ANY_PICTURE = "image/webp image/jpeg image/png application/json"
PRECONDITIONS = ("If-Match", "If-None-Match", "If-Unmodified-Since")
ERRORS = {
    400: "`field` names what is wrong. A PUT may not have `Content-Range`, nor empty a document.",
    401: "No token, or a bad or expired one.",
    403: "The token lacks the `manage` scope.",
    404: "No such document or page, or no access to it.",
    408: "The upload stalled.",
    409: "Grants are not in use, or the document would have neither owner nor tenant.",
    412: "A precondition does not hold. `If-Match` and `If-None-Match` take only `*`, as documents "
    "have no `ETag`. `If-Unmodified-Since` is about the content.",
    413: "The body is over the limit.",
    415: "The body is encoded, or is a form where the route takes none.",
    422: "The document or the page has failed. `code` says why.",
    429: "Too much is already waiting. See `Retry-After`.",
    503: "Something that we depend on is down, or the document is locked.",
}
ERRORS_WITH_A_TOKEN = (400, 401, 503)
SECURITY_SCHEMES = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "bearerFormat": "JWT",
        "description": "Needs `sub` and `exp`. Changes and listing need `manage` in `scope`, "
        "`scp` or `roles`.",
    },
    "link": {
        "type": "apiKey",
        "in": "query",
        "name": "token",
        "description": "From a document's `link` or `thumbnail.url`, or its pages' `link`.",
    },
}


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    summary: str
    answers: dict[int, tuple[str, Content]]
    errors: tuple[int, ...] = ()
    parameters: type[Model] = Model
    headers: tuple[str, ...] = ()
    body: Content = None
    security: tuple[str, ...] = ("bearer",)


PICTURE_ANSWERS: dict[int, tuple[str, Content]] = {
    200: (
        "The picture or the fallback tile. It has an `ETag`, except while the document is waiting.",
        "image/webp",
    ),
    202: ("Not ready yet. See `Retry-After`.", models.Accepted),
    304: ("The caller's copy is current.", None),
}
PAGE_ANSWERS: dict[int, tuple[str, Content]] = PICTURE_ANSWERS | {
    200: (
        "The page. It has `Thumbnailer-Incomplete: true` if something had to be left out. Pages "
        "belong together only if they have the same `Thumbnailer-Edition`.",
        ANY_PICTURE,
    )
}
OPERATIONS = {
    "followLink": Operation(
        "GET",
        LINK,
        "The thumbnail or a preview, of the document that the token names",
        PICTURE_ANSWERS,
        errors=(404, 422),
        parameters=models.PictureRequest,
        headers=("If-None-Match",),
        security=("link",),
    ),
    "getThumbnail": Operation(
        "GET",
        DOCUMENT + "/thumbnail",
        "The thumbnail or a preview",
        PICTURE_ANSWERS,
        errors=(404, 422),
        parameters=models.ThumbnailRequest,
        headers=("If-None-Match",),
    ),
    "getPages": Operation(
        "GET",
        DOCUMENT + "/pages",
        "The count of a document's pages, and a link to them",
        {
            200: ("The count and the link.", models.Pages),
            202: ("The count is not known yet. The link already works.", models.Pages),
        },
        errors=(404, 422, 429),
        parameters=models.PagesRequest,
    ),
    "getPage": Operation(
        "GET",
        DOCUMENT + "/pages/{n}",
        "A page",
        PAGE_ANSWERS,
        errors=(404, 422, 429),
        parameters=models.NumberedPageRequest,
        headers=("If-None-Match",),
    ),
    "followPageLink": Operation(
        "GET",
        PAGE_LINK,
        "A page of the document that the token names",
        PAGE_ANSWERS,
        errors=(404, 422, 429),
        parameters=models.LinkedPageRequest,
        headers=("If-None-Match",),
        security=("link",),
    ),
    "getDocument": Operation(
        "GET",
        DOCUMENT,
        "A document's state and thumbnail link",
        {200: ("The document.", models.Document)},
        errors=(404,),
        parameters=models.DocumentPath,
    ),
    "putDocument": Operation(
        "PUT",
        DOCUMENT,
        "Store a document and queue its thumbnail",
        {200: ("Nothing changed.", models.Accepted), 202: ("Stored.", models.Accepted)},
        errors=(403, 408, 412, 413, 415),
        parameters=models.PutRequest,
        headers=PRECONDITIONS,
        body="application/octet-stream",
    ),
    "addDocument": Operation(
        "POST",
        "/v1/documents",
        "Add a file under a new id, unless the caller already has it",
        {
            200: ("The caller owns this document of the same name and content.", models.Accepted),
            202: ("Stored.", models.Accepted),
        },
        errors=(403, 408, 413, 415),
        parameters=models.AddRequest,
        body="application/octet-stream",
    ),
    "updateDocument": Operation(
        "PATCH",
        DOCUMENT,
        "Rename a document, or give it another owner or tenant",
        {200: ("Done.", models.Accepted)},
        errors=(403, 404, 412, 413),
        parameters=models.DocumentPath,
        headers=PRECONDITIONS,
        body=models.Update,
    ),
    "deleteDocument": Operation(
        "DELETE",
        DOCUMENT,
        "Delete a document, its thumbnail and its grants",
        {204: ("It is gone, or never existed.", None)},
        errors=(403, 412),
        parameters=models.DocumentPath,
        headers=PRECONDITIONS,
    ),
    "disownDocument": Operation(
        "DELETE",
        DOCUMENT + "/owner",
        "Take a document's owner off, so that it belongs to its tenant",
        {204: ("Done.", None)},
        errors=(403, 404, 409),
        parameters=models.DocumentPath,
    ),
    "retryDocument": Operation(
        "POST",
        DOCUMENT + "/retry",
        "Render a document again, or sooner",
        {202: ("Queued, moved ahead, or already under way.", models.Accepted)},
        errors=(403, 404),
        parameters=models.DocumentPath,
    ),
    **{
        name: Operation(
            method,
            GRANT,
            summary,
            {204: ("Done.", None)},
            errors=(403, 404, 409),
            parameters=models.GrantPath,
        )
        for name, method, summary in [
            ("grantView", "PUT", "Let a subject view a document"),
            ("revokeView", "DELETE", "Stop a subject viewing a document"),
        ]
    },
    "lookUpDocuments": Operation(
        "POST",
        "/v1/lookup",
        "Many documents, with one access check",
        {200: ("In the order asked. Missing and hidden ones are left out.", models.Documents)},
        errors=(413,),
        parameters=models.LookupRequest,
        body=models.Lookup,
    ),
    "listDocuments": Operation(
        "GET",
        "/v1/documents",
        "The documents that a manager may view, newest first",
        {200: ("A page. It may be short; the end is where `next` is null.", models.Page)},
        errors=(403,),
        parameters=models.ListRequest,
    ),
    "renderFile": Operation(
        "POST",
        "/v1/render",
        "The picture of a file, which is not stored",
        {
            200: (
                "The picture, with `Thumbnailer-Format`, `Thumbnailer-Incomplete` and, if the "
                "count is known, `Thumbnailer-Pages`.",
                ANY_PICTURE,
            )
        },
        errors=(403, 404, 408, 413, 415, 422, 429),
        parameters=models.RenderRequest,
        body="application/octet-stream",
    ),
    "getHealth": Operation(
        "GET",
        "/healthz",
        "Is this process working?",
        {200: ("All is well.", models.Health), 503: ("It is stuck: restart it.", models.Health)},
        security=(),
    ),
    "getReadiness": Operation(
        "GET",
        "/readyz",
        "Can it do its work?",
        {200: ("All is well.", models.Health), 503: ("`problems` says why not.", models.Health)},
        security=(),
    ),
    "getMetrics": Operation(
        "GET", "/metrics", "Prometheus metrics", {200: ("The metrics.", "text/plain")}, security=()
    ),
    "getDescription": Operation(
        "GET",
        "/openapi.json",
        "This description",
        {200: ("OpenAPI 3.1.", "application/json")},
        security=(),
    ),
    "getElements": Operation(
        "GET",
        "/elements.js",
        "The script that defines the two HTML elements",
        {200: ("The script.", "text/javascript"), 304: ("The caller's copy is current.", None)},
        security=(),
    ),
    "getGallery": Operation(
        "GET", "/", "The gallery", {200: ("The page.", "text/html")}, security=()
    ),
}


def description(names: Collection[str]) -> Json:
    """Describe the operations that a server offers."""
    paths: Json = {}
    used: list[type] = []
    for name in names:
        operation = OPERATIONS[name]
        item = paths.setdefault(operation.path, {})
        item[operation.method.lower()] = {"operationId": name, **_described(operation, used)}
    _, schemas = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in used],
        ref_template=SCHEMAS + "{model}",
        schema_generator=_WithoutTitles,
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Thumbnailer",
            "version": "1",
            "description": "Every GET also answers HEAD. "
            "Viewing always needs the subject's current access. An unknown parameter gets 400, "
            "except `v` and `_`. A GET of one document or image refuses only those that would seem "
            "to change the answer, such as `page`, `width` and `format`.",
        },
        "paths": paths,
        "components": {"securitySchemes": SECURITY_SCHEMES, "schemas": schemas["$defs"]},
    }


def _described(operation: Operation, used: list[type]) -> Json:
    """Describe an operation, and add the models that it refers to to `used`."""

    def content(kind: Content, json_type: str = "application/json") -> Json:
        if isinstance(kind, type):
            used.append(kind)
            return {"content": {json_type: {"schema": {"$ref": SCHEMAS + kind.__name__}}}}
        # Without a schema, some generators of clients leave the whole operation out.
        is_bytes = kind and not kind.startswith(("text/", "application/json"))
        schema = {"schema": {"type": "string", "format": "binary"}} if is_bytes else {}
        return {"content": dict.fromkeys(kind.split(), schema)} if kind else {}

    responses = {
        status: {"description": words, **content(kind)}
        for status, (words, kind) in operation.answers.items()
    }
    for status in (*operation.errors, *(ERRORS_WITH_A_TOKEN if operation.security else ())):
        responses[status] = {"description": ERRORS[status], **content(models.Problem, PROBLEM_TYPE)}
    body = content(operation.body) | {"required": isinstance(operation.body, type)}
    return {
        "summary": operation.summary,
        "security": [{scheme: []} for scheme in operation.security],
        "parameters": _parameters(operation),
        **({"requestBody": body} if operation.body else {}),
        "responses": {str(status): responses[status] for status in sorted(responses)},
    }


def _parameters(operation: Operation) -> list[Json]:
    schema = operation.parameters.model_json_schema(schema_generator=_ForParameters)
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in operation.path else "query",
            "required": name in schema.get("required", ()),
            "description": its_schema.pop("description", ""),
            "schema": its_schema,
            **({"explode": False} if its_schema.get("type") == "array" else {}),
        }
        for name, its_schema in schema["properties"].items()
    ]
    text = {"in": "header", "schema": {"type": "string"}}
    return parameters + [{"name": name, **text} for name in operation.headers]


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _ForParameters(_WithoutTitles):
    """Leaves null out of a schema. In a URL, None only means that a parameter was left out."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {
            name: value
            for name, value in super().default_schema(schema).items()
            if value is not None
        }
