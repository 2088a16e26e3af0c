"""Running per-partition work here, or on the Dask cluster that DASK_SCHEDULER_ADDRESS names."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from ridgeway.runtime.errors import UserError
from ridgeway.runtime.fingerprint import code_fingerprint
from ridgeway.runtime.parallel import in_order, thread_map
from ridgeway.runtime.progress import with_progress

T = TypeVar("T")
R = TypeVar("R")

ADDRESS = "DASK_SCHEDULER_ADDRESS"
_CONNECT_SECONDS = 4
_WORKER_SECONDS = 20
_UNSET = f"or unset {ADDRESS} to run on this machine."


class Runner(Protocol):
    """Yields `work(item)` for each item, in order, showing progress under `label`."""

    def __call__(self, work: Callable[[T], R], items: Iterable[T], label: str) -> Iterator[R]: ...


def runner_for(is_folder: bool) -> Runner:
    """Return the cluster for a folder, which workers read themselves, and threads otherwise."""
    return _dask_map if is_folder and os.environ.get(ADDRESS) else thread_map


def _dask_map(work: Callable[[T], R], items: Iterable[T], label: str) -> Iterator[R]:
    try:
        import distributed
    except ImportError as error:
        raise UserError(
            f"{ADDRESS} is set, but Dask is not installed.\nInstall `distributed`, {_UNSET}"
        ) from error
    address = os.environ[ADDRESS]
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TimeoutError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address}.\nStart one, correct the address, {_UNSET}"
        ) from error

    def submit(item: T) -> _Watched:
        task = partial(_run_on_worker, code_fingerprint(), work, item)
        return _Watched(client.submit(task, pure=False), client)

    with _quiet("distributed.client"), client:
        results = in_order(submit, items, ahead=2 * max(2, sum(client.nthreads().values())))
        try:
            yield from with_progress(
                results, label, len(items) if isinstance(items, Sized) else None
            )
        except (
            distributed.KilledWorker,
            distributed.CancelledError,
            ImportError,
            OSError,
        ) as error:
            raise UserError(
                f"The Dask cluster at {address} could not finish: {error}\nCheck that it is up and "
                f"that its workers have Ridgeway and enough memory, {_UNSET}"
            ) from error


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Keep Dask from logging a traceback for a lost connection, which we report ourselves."""
    logger = logging.getLogger(name)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


class _Watched:
    """A Dask future that gives up when there are no workers, where Dask would wait for ever."""

    def __init__(self, future: Any, client: Any) -> None:
        self._future, self._client = future, client

    def result(self) -> Any:
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < _WORKER_SECONDS:
            try:
                return self._future.result(timeout=1)
            except TimeoutError:
                if self._client.status == "running" and self._client.nthreads():
                    last_seen = time.monotonic()
        raise UserError(
            f"The Dask scheduler has had no workers for {_WORKER_SECONDS} s.\nStart some, {_UNSET}"
        )


def _run_on_worker(fingerprint: str, work: Callable[[T], R], item: T) -> R:
    if fingerprint != code_fingerprint():
        raise UserError(
            "A Dask worker runs other Ridgeway code than this machine.\n"
            "Install the same version on the workers and restart them."
        )
    return work(item)
