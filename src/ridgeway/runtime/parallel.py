"""Work spread over threads, with results in a fixed order so that runs repeat exactly."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from ridgeway.runtime.progress import with_progress

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a partition, so this also bounds memory.
THREADS = min(4, os.cpu_count() or 1)


def in_order(submit: Callable[[T], Any], items: Iterable[T], ahead: int) -> Iterator[Any]:
    """Yield the results of the futures from `submit`, with few of them waiting in memory."""
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def thread_map(
    work: Callable[[T], R], items: Iterable[T], label: str, *, one_by_one: bool = False
) -> Iterator[R]:
    """Yield `work(item)` for each item, showing progress under `label` if it takes long."""
    total = len(items) if isinstance(items, Sized) else None
    rest = iter(items)
    first = list(islice(rest, 2))
    if one_by_one or len(first) < 2:
        yield from with_progress(map(work, chain(first, rest)), label, total)
        return
    from concurrent.futures import ThreadPoolExecutor

    with blas_threads(1), ThreadPoolExecutor(THREADS) as pool:
        results = in_order(lambda item: pool.submit(work, item), chain(first, rest), THREADS)
        yield from with_progress(results, label, total)


def blas_threads(count: int) -> AbstractContextManager[object]:
    """Set how many threads BLAS may use, so that it does not compete with ours for the cores.

    Its threads also spin for a while after each call, and so slow whatever follows.
    """
    limit: AbstractContextManager[object] = _blas(len(sys.modules)).limit(limits=count)
    return limit


@lru_cache(maxsize=1)
def _blas(_loaded_modules: int) -> Any:
    """Return the loaded BLAS libraries. The search is slow, so only an import repeats it."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
