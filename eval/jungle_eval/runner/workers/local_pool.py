"""Playing chunks in local processes, each a new interpreter with its own pair of pipes.

No stock pool will do. A forked worker can hang in PyTorch's threads, and one that `multiprocessing`
spawns runs the caller's script again. loky does neither, but it waits for ever if a worker is
killed while sending its result, cannot say which chunk killed a worker, and lets workers outlive
a parent that is killed. With a pipe for each worker, either side sees the other's end at once.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import LifoQueue, SimpleQueue
from typing import Any, BinaryIO

from jungle_eval.runner.jobs import ATTEMPTS, WorkerPool, crash_error
from jungle_eval.runner.workers.packing import PackedJob

# The pipes are set aside before any import, so that nothing that prints or reads can disturb them.
_START = """
import os, sys
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from jungle_eval.runner.workers.local_pool import serve
serve(requests, replies)
"""


@contextmanager
def local_pool(
    job: PackedJob, folder: Path, count: int, queues: bool = True
) -> Iterator[WorkerPool]:
    """Run up to `count` worker processes in `folder`, until the block ends."""
    workers = [_Worker(job, folder) for _ in range(count)]
    idle: LifoQueue[_Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def play(chunk: Any) -> Any:
        worker = idle.get()
        try:
            return worker.play(chunk)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        # A second chunk may queue for each worker, so that none idles while results are saved.
        yield WorkerPool(lambda chunk: threads.submit(play, chunk), lambda: (1 + queues) * count)
    finally:
        for worker in workers:
            worker.stop()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.reap()


class _Worker:
    """A process that starts when it is first needed, and again if it dies."""

    def __init__(self, job: PackedJob, folder: Path) -> None:
        self._job, self._folder, self._stopped, self._lock = job, folder, False, threading.Lock()
        self._process: Any = None

    def play(self, chunk: Any) -> Any:
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._stopped:
                    break
                requests = [chunk] if self._process else [self._job, chunk]
                process = self._process = self._process or self._launch()
            try:
                for request in requests:
                    pickle.dump(request, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.reap()
        return crash_error(chunk)

    def _launch(self) -> Any:
        return subprocess.Popen(
            [sys.executable, "-u", "-c", _START, *map(str, self._job.import_path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env={"OMP_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the tournament to handle.
        )

    def stop(self) -> None:
        """Kill the process for good, even while another thread waits for its reply."""
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()

    def reap(self) -> None:
        """Close the pipes and collect the process, so that the next chunk starts a new one."""
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError):  # Requests may be left in its pipe.
                process.__exit__(None, None, None)
            process.wait()


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Run a worker's main loop, which reads one job and then plays the chunks that it is sent."""
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(0)  # The tournament is gone, so stop even in the middle of a chunk.

    threading.Thread(target=listen, daemon=True).start()
    job = inbox.get()
    while True:
        pickle.dump(job.play(inbox.get()), replies)
        replies.flush()
