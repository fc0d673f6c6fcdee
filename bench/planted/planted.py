"""As planted.h says, with no annotations: only samples know these functions."""

import multiprocessing
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable

STEPS, FACTOR = int(sys.argv[2]), float(sys.argv[3])


def planted(ms: float) -> None:
    end = time.thread_time() + ms * FACTOR / 1e3
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def planted_request(ms: float) -> None:
    time.sleep(ms * FACTOR / 1e3)


def decoy(ms: float) -> None:
    time.sleep(ms / 1e3)


def repeat(work: Callable[[float], None], ms: float) -> Callable[[], None]:
    def run() -> None:
        for _ in range(STEPS):
            work(ms)

    return run


def together(*jobs: Callable[[], None]) -> None:
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def join() -> None:
    for _ in range(STEPS // 4):
        together(lambda: decoy(32), lambda: decoy(32), lambda: planted(80))


def gil() -> None:
    def nap() -> None:
        decoy(7 * STEPS)

    together(nap, nap, nap, repeat(planted, 8), repeat(planted, 8))


def lock() -> None:
    guard = threading.Lock()

    def contend(ms: float) -> None:
        with guard:
            planted_request(ms)
        decoy(7)

    together(*[repeat(contend, 6)] * 3)


def producer() -> None:
    batches: queue.Queue[None] = queue.Queue(2)

    def load(ms: float) -> None:
        planted(ms)
        batches.put(None)

    def train(ms: float) -> None:
        batches.get()
        decoy(ms)

    together(repeat(load, 20), repeat(train, 4), *[lambda: decoy(7 * STEPS)] * 3)


def pool() -> None:
    with multiprocessing.get_context("fork").Pool(3) as workers:
        for _ in range(STEPS // 4):
            jobs = [(planted, 80), (decoy, 45), (decoy, 45)]
            for result in [workers.apply_async(work, (ms,)) for work, ms in jobs]:
                result.get()


def child() -> None:
    def ask() -> None:
        command = [sys.executable, __file__, "alone", *sys.argv[2:]]
        subprocess.run(command, capture_output=True, check=True)

    together(ask, *[repeat(decoy, 8)] * 3)


def alone() -> None:
    planted(20 * STEPS)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
