"""Shares a slow result among the panels, and the visitors, that ask for the same one."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import lru_cache
from threading import Lock
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Memo(Generic[Result]):
    """Like ``lru_cache``, but a caller waits for a result that another thread has begun."""

    def __init__(self, most_results: int) -> None:
        self._lock = Lock()
        self._future_of: Callable[[Hashable], Future[Result]] = lru_cache(most_results)(
            lambda _: Future()
        )

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What ``compute`` returns or raises. ``key`` must hold all that it depends on."""
        with self._lock:
            future = self._future_of(key)
            is_first = not (future.running() or future.done())
            if is_first:
                future.set_running_or_notify_cancel()
        if is_first:
            try:
                future.set_result(compute())
            except BaseException as error:
                future.set_exception(error)
        return future.result()
