"""Access rules that live in SpiceDB."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

import grpc
import structlog
from authzed.api import v1
from authzed.api.v1.permission_service_pb2_grpc import PermissionsServiceStub

from ..database import Connection
from ..errors import ConfigurationError, Unavailable
from ..settings import Settings
from .interface import PROBE_NAME, Action

MAX_ID_LENGTH = 1024
NEEDS_ESCAPE = re.compile(rb"[^A-Za-z0-9/_|+-]")
HAS_PERMISSION = v1.CheckPermissionResponse.PERMISSIONSHIP_HAS_PERMISSION
FULLY_CONSISTENT = v1.Consistency(fully_consistent=True)
CHANNEL_OPTIONS = [
    # Otherwise a new channel would share the connection of the channel that it replaces.
    ("grpc.use_local_subchannel_pool", 1),
    # The default backs off for up to two minutes after an outage.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
MISCONFIGURED = ("FAILED_PRECONDITION", "INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED")

log = structlog.get_logger()


def object_id(id: str) -> str:
    """Escape `=` and each byte that SpiceDB rejects as `=XX`, so that no two ids become one."""
    return NEEDS_ESCAPE.sub(lambda byte: b"=%02X" % ord(byte[0]), id.encode()).decode()


class SpiceDBAccess:
    def __init__(self, settings: Settings) -> None:
        assert settings.spicedb_endpoint and settings.spicedb_token
        self._settings = settings
        self._permissions = {
            "thumbnail": settings.spicedb_permission,
            "pages": settings.spicedb_pages_permission or settings.spicedb_permission,
        }
        self._metadata = [("authorization", f"Bearer {settings.spicedb_token.get_secret_value()}")]
        self._endpoint = settings.spicedb_endpoint
        self._closing: set[asyncio.Task[None]] = set()
        self._open_channel()

    async def viewable(
        self, subject: str, ids: Sequence[str], action: Action, connection: Connection | None = None
    ) -> set[str]:
        asked = {encoded: id for id in ids if len(encoded := object_id(id)) <= MAX_ID_LENGTH}
        if not asked or len(object_id(subject)) > MAX_ID_LENGTH:
            return set()
        try:
            allowed = await self._allowed(
                object_id(subject), list(asked), self._permissions[action]
            )
        except grpc.aio.AioRpcError as error:
            raise _unavailable(error.code().name) from None
        return {asked[encoded] for encoded in allowed}

    async def check(self) -> None:
        try:
            for permission in set(self._permissions.values()):
                await self._allowed(PROBE_NAME, [PROBE_NAME], permission)
        except grpc.aio.AioRpcError as error:
            if error.code().name in MISCONFIGURED:
                raise ConfigurationError(
                    f"SpiceDB answers {error.code().name}. Check THUMBNAILER_SPICEDB_TOKEN, "
                    "_RESOURCE_TYPE, _SUBJECT_TYPE, _PERMISSION and _PAGES_PERMISSION."
                ) from None
            raise _unavailable(error.code().name) from None

    async def close(self) -> None:
        await asyncio.gather(self._channel.close(None), *self._closing)

    def _open_channel(self) -> None:
        # The client's own constructors offer no channel that is both plain text and async.
        self._channel = (
            grpc.aio.secure_channel(self._endpoint, grpc.ssl_channel_credentials(), CHANNEL_OPTIONS)
            if self._settings.spicedb_tls
            else grpc.aio.insecure_channel(self._endpoint, CHANNEL_OPTIONS)
        )
        self._client: Any = PermissionsServiceStub(self._channel)

    async def _allowed(self, subject: str, resources: list[str], permission: str) -> list[str]:
        if len(resources) == 1:
            question = self._question(subject, resources[0], permission)
            single = v1.CheckPermissionRequest(consistency=FULLY_CONSISTENT, **question)
            answer = await self._call(self._client.CheckPermission, single)
            return resources if answer.permissionship == HAS_PERMISSION else []
        items = [
            v1.CheckBulkPermissionsRequestItem(**self._question(subject, resource, permission))
            for resource in resources
        ]
        bulk = v1.CheckBulkPermissionsRequest(consistency=FULLY_CONSISTENT, items=items)
        pairs = (await self._call(self._client.CheckBulkPermissions, bulk)).pairs
        answers = {pair.request.resource.object_id: pair for pair in pairs}
        allowed = [id for id, pair in answers.items() if pair.item.permissionship == HAS_PERMISSION]
        # SpiceDB gives one item's error to every item that it checked with it, so ask about each
        # alone.
        failed = [id for id, pair in answers.items() if pair.HasField("error")]
        errors: list[grpc.aio.AioRpcError] = []

        async def ask_alone(resource: str) -> None:
            try:
                allowed.extend(await self._allowed(subject, [resource], permission))
            except grpc.aio.AioRpcError as error:
                errors.append(error)

        await asyncio.gather(*map(ask_alone, failed))
        if len(errors) == len(resources):
            raise errors[0]
        if errors:
            cause = errors[0].code().name
            log.warning("documents hidden, as SpiceDB failed", count=len(errors), cause=cause)
        return allowed

    def _question(self, subject: str, resource: str, permission: str) -> dict[str, Any]:
        settings = self._settings
        asker = v1.ObjectReference(object_type=settings.spicedb_subject_type, object_id=subject)
        return {
            "subject": v1.SubjectReference(object=asker),
            "permission": permission,
            "resource": v1.ObjectReference(
                object_type=settings.spicedb_resource_type, object_id=resource
            ),
        }

    async def _call(self, method: Any, request: object) -> Any:
        channel, timeout = self._channel, self._settings.access_timeout
        try:
            return await method(request, timeout=timeout, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            # The connection may have gone silent. We replace it, because servers disconnect clients
            # that send frequent keepalive pings.
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED and channel is self._channel:
                self._open_channel()
                self._closing.add(closing := asyncio.create_task(channel.close(timeout)))
                closing.add_done_callback(self._closing.remove)
            raise


def _unavailable(status: str) -> Unavailable:
    return Unavailable(f"Permissions cannot be checked: SpiceDB answers {status}.")
