"""A per-thread cache for Qt fonts and paths, which are slow to create and must not be shared with export threads."""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")
_cache_clearers: list[Callable[[], object]] = []


def cache_per_thread(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` with a separate LRU cache for each thread."""
    thread_state = threading.local()

    @functools.wraps(function)
    def call_cached_function(*args: P.args, **kwargs: P.kwargs) -> R:
        if not hasattr(thread_state, "function"):
            thread_state.function = functools.lru_cache(maxsize=512)(function)
        result: R = thread_state.function(*args, **kwargs)
        return result

    _cache_clearers.append(lambda: vars(thread_state).clear())
    return call_cached_function


def cache_per_application(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` with a cache that all threads share, and that `clear_qt_caches` empties."""
    cached_function = functools.cache(function)
    _cache_clearers.append(cached_function.cache_clear)
    return cast(Callable[P, R], cached_function)


def clear_qt_caches() -> None:
    """Clear the shared caches and this thread's caches, whose Qt objects are invalid after QApplication deletion."""
    for clear_cache in _cache_clearers:
        clear_cache()
