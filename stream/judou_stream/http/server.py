"""Listen, and answer for health, readiness and metrics."""

import errno
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.log import server_logger
from aiohttp.typedefs import Middleware
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from yarl import URL

from judou.errors import JudouError
from judou_stream.intake.wire import MAX_RECORD_BYTES
from judou_stream.settings import Settings

log = logging.getLogger(__name__)

USUAL_PORT = 6066
_BACKLOG = 1024  # connections not yet accepted: clients all come back at once after a restart
_KEEP_ALIVE_SECONDS = 75


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with its bytes, which may hold a token or speech. Its client gets the cause."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


def status_routes(is_ready: Callable[[], bool]) -> list[web.RouteDef]:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")  # a worker that is not healthy exits

    async def readiness(_: web.Request) -> web.Response:
        return web.Response(text="ready\n") if is_ready() else web.Response(status=503, text="not ready\n")

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    return [web.get("/healthz", health), web.get("/readyz", readiness), web.get("/metrics", metrics)]


@asynccontextmanager
async def listen(
    settings: Settings,
    routes: list[web.RouteDef],
    middlewares: Iterable[Middleware] = (),
    *,
    cancel_abandoned: bool = False,
) -> AsyncIterator[str]:
    """Yields the address, or nothing if HTTP is turned off. `cancel_abandoned` stops a handler whose client went."""
    server_logger.addFilter(_is_our_fault)
    app = web.Application(middlewares=middlewares, client_max_size=MAX_RECORD_BYTES)
    app.add_routes(routes)
    runner = web.AppRunner(
        app,
        access_log=None,
        shutdown_timeout=1,
        handler_cancellation=cancel_abandoned,
        keepalive_timeout=_KEEP_ALIVE_SECONDS,
    )
    await runner.setup()
    try:
        address = ""
        ports = {-1: [USUAL_PORT, 0], 0: []}.get(settings.http_port, [settings.http_port])
        for port in ports:
            try:
                await web.TCPSite(runner, settings.http_host, port, backlog=_BACKLOG).start()
            except OSError as error:
                if error.errno != errno.EADDRINUSE or port == ports[-1]:
                    raise JudouError(f"cannot listen on {settings.http_host}:{port}: {error.strerror}") from error
            else:
                address = str(
                    URL.build(scheme="http", host=runner.addresses[0][0], port=runner.addresses[0][1], path="/")
                )
                log.info("listening on %s", address)
                break
        yield address
    finally:
        await runner.cleanup()
