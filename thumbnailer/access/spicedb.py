import re
from collections.abc import Awaitable, Sequence
from typing import Any

import grpc
from authzed.api import v1
from authzed.api.v1.permission_service_pb2_grpc import PermissionsServiceStub

from pgboss_consumer.database import Connection

from ..errors import ConfigurationError, Unavailable
from ..settings import Settings

MAX_ID_LENGTH = 1024
NEEDS_ESCAPE = re.compile(rb"[^A-Za-z0-9/_|+-]")
HAS_PERMISSION = v1.CheckPermissionResponse.PERMISSIONSHIP_HAS_PERMISSION
FULLY_CONSISTENT = v1.Consistency(fully_consistent=True)
# gRPC's default backs off for up to two minutes after an outage.
CHANNEL_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
MISCONFIGURED = ("FAILED_PRECONDITION", "INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED")


def object_id(id: str) -> str:
    """Write each byte that SpiceDB rejects as `=XX`. So is `=`, or two ids could become one."""
    return NEEDS_ESCAPE.sub(lambda byte: b"=%02X" % ord(byte[0]), id.encode()).decode()


class SpiceDBAccess:
    def __init__(self, settings: Settings) -> None:
        assert settings.spicedb_endpoint and settings.spicedb_token
        self._settings = settings
        self._metadata = [("authorization", f"Bearer {settings.spicedb_token.get_secret_value()}")]
        # The client's own constructors offer no channel that is both plain text and async.
        self._channel = (
            grpc.aio.secure_channel(
                settings.spicedb_endpoint, grpc.ssl_channel_credentials(), CHANNEL_OPTIONS
            )
            if settings.spicedb_tls
            else grpc.aio.insecure_channel(settings.spicedb_endpoint, CHANNEL_OPTIONS)
        )
        self._client: Any = PermissionsServiceStub(self._channel)

    async def viewable(
        self, subject: str, ids: Sequence[str], connection: Connection | None = None
    ) -> set[str]:
        asked = {encoded: id for id in ids if len(encoded := object_id(id)) <= MAX_ID_LENGTH}
        if not asked or len(object_id(subject)) > MAX_ID_LENGTH:
            return set()
        try:
            allowed = await self._allowed(object_id(subject), list(asked))
        except grpc.aio.AioRpcError as error:
            raise _unavailable(error) from None
        return {asked[encoded] for encoded in allowed}

    async def check(self) -> None:
        try:
            await self._allowed("thumbnailer-probe", ["thumbnailer-probe"])
        except grpc.aio.AioRpcError as error:
            if error.code().name in MISCONFIGURED:
                raise ConfigurationError(
                    f"SpiceDB answers {error.code().name}. Check THUMBNAILER_SPICEDB_TOKEN, "
                    "_RESOURCE_TYPE, _SUBJECT_TYPE and _PERMISSION."
                ) from None
            raise _unavailable(error) from None

    async def close(self) -> None:
        await self._channel.close(None)

    async def _allowed(self, subject: str, resources: list[str]) -> list[str]:
        questions = [self._question(subject, resource) for resource in resources]
        if len(questions) == 1:
            single = v1.CheckPermissionRequest(consistency=FULLY_CONSISTENT, **questions[0])
            answer = await self._call(self._client.CheckPermission, single)
            return resources if answer.permissionship == HAS_PERMISSION else []
        items = [v1.CheckBulkPermissionsRequestItem(**question) for question in questions]
        bulk = v1.CheckBulkPermissionsRequest(consistency=FULLY_CONSISTENT, items=items)
        pairs = (await self._call(self._client.CheckBulkPermissions, bulk)).pairs
        if any(pair.HasField("error") for pair in pairs):
            raise Unavailable("Permissions cannot be checked: SpiceDB failed for some documents.")
        return [
            pair.request.resource.object_id
            for pair in pairs
            if pair.item.permissionship == HAS_PERMISSION
        ]

    def _question(self, subject: str, resource: str) -> dict[str, Any]:
        settings = self._settings
        asker = v1.ObjectReference(object_type=settings.spicedb_subject_type, object_id=subject)
        return {
            "subject": v1.SubjectReference(object=asker),
            "permission": settings.spicedb_permission,
            "resource": v1.ObjectReference(
                object_type=settings.spicedb_resource_type, object_id=resource
            ),
        }

    def _call(self, method: Any, request: object) -> Awaitable[Any]:
        timeout = self._settings.access_timeout
        call: Awaitable[Any] = method(request, timeout=timeout, metadata=self._metadata)
        return call


def _unavailable(error: grpc.aio.AioRpcError) -> Unavailable:
    return Unavailable(f"Permissions cannot be checked: SpiceDB is {error.code().name}.")
