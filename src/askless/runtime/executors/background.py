"""Lets ordinary code read an async stream, even in a notebook, where a loop is running."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Generator
from functools import cache
from typing import TypeVar

Given = TypeVar("Given")

_NAME = "askless event loop"
_LOCK = threading.Lock()


def read_blocking(stream: AsyncGenerator[Given]) -> Generator[Given]:
    """Leaving early, or an interrupt, cancels the calls that are still running."""
    with _LOCK:
        loop = _loop(os.getpid())
    reading: list[asyncio.Task[object]] = []

    async def read() -> list[Given]:
        reading[:] = filter(None, [asyncio.current_task()])
        async for given in stream:
            return [given]
        return []

    async def stop() -> None:
        for task in reading:
            task.cancel()
        await asyncio.gather(*reading, return_exceptions=True)
        await stream.aclose()

    try:
        while found := asyncio.run_coroutine_threadsafe(read(), loop).result():
            yield from found
    finally:
        stopping = asyncio.run_coroutine_threadsafe(stop(), loop)
        if threading.main_thread().is_alive() and threading.current_thread().name != _NAME:
            stopping.result()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop for all streams, since an async client belongs to the first that it is used on."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_NAME, daemon=True).start()
    return loop
