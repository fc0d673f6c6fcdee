"""Two threads count under the GIL, and then garbage is collected. Prints the threads' ids."""

import gc
import threading
import time


def count():
    end = time.monotonic() + 0.2
    while time.monotonic() < end:
        pass


threads = [threading.Thread(target=count) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

gc.collect()
gc.disable()
for _ in range(1234):
    cycle = []
    cycle.append(cycle)
del cycle
print(*(thread.native_id for thread in threads), gc.collect(1))
