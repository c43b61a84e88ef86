"""The API's life: listen, keep within the limit on connections, and finish all work before stopping."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Iterator

from aiohttp import web
from aiohttp.typedefs import Middleware

from judou.punctuator import Punctuator
from judou_stream.http.api import texts
from judou_stream.http.api.metrics import CONNECTIONS
from judou_stream.http.api.openapi import description
from judou_stream.http.api.rounds import Rounds
from judou_stream.http.api.slices import Slicer
from judou_stream.http.api.stream import Stream
from judou_stream.http.server import listen, status_routes
from judou_stream.settings import Settings

log = logging.getLogger(__name__)

STOP_SECONDS = 8


class Api:
    """`punctuator` must have `end_records` on, since each socket chooses whether it wants them."""

    def __init__(self, settings: Settings, punctuator: Punctuator) -> None:
        self._settings, self._punctuator = settings, punctuator
        self._slicer = Slicer(punctuator.stepper)
        self._rounds = Rounds(self._slicer, settings.max_sessions)
        self._streams: set[Stream] = set()
        self._connections = 0
        self._idle = asyncio.Event()
        self._stopping = False
        CONNECTIONS.set_function(lambda: self._connections)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/punctuate", self._punctuate),
            web.get("/v1/stream", self._stream, allow_head=False),
            web.get("/openapi.json", _describe),
            *status_routes(lambda: not self._stopping),
        ]

    @contextlib.asynccontextmanager
    async def running(self, access: Middleware) -> AsyncIterator[str]:
        """Serve while the block runs. Yields the address."""
        async with (
            listen(self._settings, self.routes(), [access], cancel_abandoned=True) as address,
            asyncio.TaskGroup() as group,
        ):
            tasks = [group.create_task(job) for job in (self._slicer.run(), self._rounds.tick())]
            yield address
            await self._finish()
            for task in tasks:
                task.cancel()

    async def _punctuate(self, request: web.Request) -> web.Response:
        with self._counted():
            return await texts.answer(request, self._punctuator, self._slicer)

    async def _stream(self, request: web.Request) -> web.WebSocketResponse:
        with self._counted():
            stream = Stream(request, self._settings, self._punctuator.stepper, self._rounds)
            self._streams.add(stream)
            try:
                return await stream.serve()
            finally:
                self._streams.remove(stream)

    @contextlib.contextmanager
    def _counted(self) -> Iterator[None]:
        limit = self._settings.api_max_connections
        if self._stopping or self._connections >= limit:
            cause = "the server is stopping" if self._stopping else f"the limit of {limit} connections is reached"
            raise web.HTTPServiceUnavailable(text=cause, headers={"Retry-After": "1"})
        self._connections += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._connections -= 1
            if not self._connections:
                self._idle.set()

    async def _finish(self) -> None:
        self._stopping = True
        try:
            async with asyncio.timeout(STOP_SECONDS):
                await asyncio.gather(*(stream.stop() for stream in self._streams))
                if self._connections:
                    await self._idle.wait()
        except TimeoutError:
            log.warning("%d connections were still busy after %d s, and are cut", self._connections, STOP_SECONDS)


async def _describe(_: web.Request) -> web.Response:
    return web.json_response(description())
