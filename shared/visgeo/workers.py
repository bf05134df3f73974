"""Runs a function on other processes."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from visgeo.errors import VisgeoError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def usable_cores() -> int:
    """How many cores this process may use, within any container's limit."""
    from loky import cpu_count

    return cpu_count()


def _end_with(parent: int) -> None:
    """Makes this worker end when `parent` does. The workers of a killed program would otherwise wait for ever."""
    import signal

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """A pool of `workers` processes. Unlike those of `multiprocessing`, they never run the user's script again."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    except BrokenExecutor:
        raise VisgeoError(
            "A worker process was killed, perhaps for lack of memory. Run the same command again to go on."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
