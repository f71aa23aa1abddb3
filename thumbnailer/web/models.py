"""What requests carry and responses hold. The OpenAPI schemas are made from these."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    WithJsonSchema,
    model_validator,
    with_config,
)
from typing_extensions import TypedDict  # Before Python 3.12, pydantic accepts only this TypedDict.

from ..errors import ErrorCode
from ..identifiers import MAX_IDENTIFIER, MAX_NAME
from ..library.catalogue import END
from ..library.listing import State
from ..library.queues import UPLOAD_PRIORITY
from ..render import PageFormat
from ..render.options import MAX_PREVIEW_SIZE, MAX_SIZE

MAX_LOOKUP = 200
MAX_WAIT = 60

NO_NUL = r"^[^\x00]*$"
Identifier = Annotated[str, Field(min_length=1, max_length=MAX_IDENTIFIER, pattern=NO_NUL)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_NAME, pattern=NO_NUL)]
PageNumber = Annotated[int, Field(ge=1, le=10**9)]
Wait = Annotated[int, Field(ge=0, le=86400)]


class Model(BaseModel, use_attribute_docstrings=True):
    pass


@with_config(use_attribute_docstrings=True)
class JsonObject(TypedDict):
    """Base class for objects that are sent by the hundred, where building models would cost more
    than the query.
    """


class DocumentPath(Model):
    id: Identifier


class GrantPath(DocumentPath):
    subject: Identifier


class PictureRequest(Model):
    size: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    """The smallest picture whose longer side is at least this, or else the largest."""
    wait: Wait = 0
    """Seconds to wait for the document to become ready or fail. More than 60 counts as 60."""
    fallback: Literal["icon"] | None = None
    """Answer with an icon for the file's type, if the document has failed or is not ready."""


class ThumbnailRequest(PictureRequest, DocumentPath):
    pass


class PagesRequest(DocumentPath):
    wait: Wait = 0
    """Seconds to wait for the count. More than 60 counts as 60."""


class PageOptions(Model):
    size: Annotated[int, Field(ge=1)] = 1024
    """The longer side. It is rounded up to 256, 512, 1024 or 2048."""
    format: PageFormat = "webp"
    """`text` gives the lines that can be read on the page, as JSON."""
    wait: Wait = 0
    """Seconds to wait for the page to be rendered or fail. More than 60 counts as 60."""


class NumberedPageRequest(PageOptions, DocumentPath):
    n: PageNumber
    """The number of the page, from 1."""


class LinkedPageRequest(PageOptions):
    page: PageNumber = 1
    """The number of the page, from 1."""


class RenderRequest(Model):
    name: Text | None = None
    """The file's name, which decides only what its content cannot. A form brings its own."""
    size: Annotated[int, Field(ge=1, le=MAX_PREVIEW_SIZE)] = MAX_SIZE
    """The longer side."""
    page: PageNumber | None = None
    """The number of the page, from 1. By default the thumbnail is rendered."""
    format: PageFormat = "webp"
    """`text` gives the lines that can be read on the page, as JSON."""


class AddRequest(Model):
    name: Text
    """The file's name."""


class PutRequest(DocumentPath):
    name: Text | None = None
    """The file's name. By default it stays as it is, and a new document is named by its id."""
    owner: Identifier | None = None
    """By default it stays as it is, and a new document is owned by the caller."""
    source_key: Text | None = None
    """An original in the configured store, in place of a body."""
    source_version: Text | None = None
    """Identifies the content under that key, such as its ETag. Without it, each PUT counts as new
    content.
    """
    tenant: Identifier | None = None
    """Whose turn its jobs take. By default it stays as it is, and a new document's is its owner."""
    priority: Annotated[int, Field(ge=-(2**31), lt=2**31)] = UPLOAD_PRIORITY
    """Higher goes first, and backfills have -10. A higher one than before moves a waiting job."""
    start_after: Annotated[AwareDatetime, BeforeValidator(datetime.fromisoformat)] | None = None
    """Delays a new job until this time, such as `2030-01-31T22:00:00Z`."""


class Update(Model, extra="forbid"):
    """A field that is left out stays as it is."""

    name: Text | None = None
    owner: Identifier | None = None
    tenant: Identifier | None = None

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not (self.name or self.owner or self.tenant):
            raise ValueError("it needs `name`, `owner` or `tenant`")
        return self


class ListRequest(Model):
    state: Annotated[list[State], BeforeValidator(lambda text: text.split(","))] | None = None
    """Only those in one of these states, separated by commas."""
    q: Annotated[str, Field(max_length=MAX_NAME, pattern=NO_NUL)] | None = None
    """Only those whose name contains each of these words, in any script. Case, accents, strokes,
    curly quotes and vowel marks are ignored, and no character is special. If PostgreSQL was built
    without ICU, case is ignored only where its locale knows how.
    """
    name: Text | None = None
    """Only those with exactly this name."""
    limit: Annotated[int, Field(ge=1, le=MAX_LOOKUP)] = 50
    """The most documents to return."""
    cursor: Annotated[int, Field(ge=0, le=END), WithJsonSchema({"type": "string"})] | None = None
    """The previous page's `next`."""


class LookupRequest(Model):
    wait: Wait = 0
    """Seconds to wait for one of the unfinished documents to settle. More than 60 counts as 60."""


class Lookup(Model, extra="forbid"):
    ids: Annotated[list[Identifier], Field(max_length=MAX_LOOKUP)]


class Accepted(Model):
    id: str
    state: State


class Failure(JsonObject):
    # The value is not checked, because a newer worker may have stored a code that this process does
    # not know.
    code: Annotated[str, WithJsonSchema({"enum": [code.value for code in ErrorCode]})]
    message: str


class Picture(JsonObject):
    url: str
    width: int
    height: int


class ThumbnailLink(Picture):
    pages: int | None
    placeholder: str
    """A ThumbHash, in base64."""
    incomplete: bool
    """Something on the thumbnail had to be left out."""
    sizes: list[Picture]
    """The thumbnail and then each larger preview, for `srcset`."""


class Document(JsonObject):
    id: str
    name: str
    state: State
    format: str | None
    created_at: datetime
    updated_at: datetime
    error: Failure | None
    thumbnail: ThumbnailLink | None
    link: str
    """The thumbnail's address in any state, to which `wait` or `fallback` can be added."""


class Documents(JsonObject):
    documents: list[Document]


class ListedDocument(Document):
    sha256: str | None
    """Of its content, in hexadecimal. It is null for an original in the store."""


class Page(JsonObject):
    documents: list[ListedDocument]
    next: str | None


class OutlineEntry(Model):
    title: str
    page: int


class Pages(Model):
    count: int | None
    """This is null only in an answer of 202."""
    outline: list[OutlineEntry]
    """Where each sheet starts, or each page of a Visio drawing."""
    incomplete: bool
    """The file has more than its pages show."""
    link: str
    """The address of any page, once `page`, and perhaps `size`, `format` and `wait`, are added."""


class Health(Model):
    status: Literal["ok", "unavailable"]
    problems: dict[str, str]
    """The cause under `database`, `version`, `access`, `tmp` or `process`, and with a worker also
    under `store`, `renderer`, `libreoffice` or `queue`.
    """


class Problem(Model):
    """An error, as in RFC 9457."""

    status: int
    title: str
    code: str
    detail: str
    field: str | None = None
