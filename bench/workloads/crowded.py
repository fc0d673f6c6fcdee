"""crowded: calls.py beside threads that sleep, and others that keep passing the GIL.

usage: crowded.py IDLE RESTLESS [calls.py's arguments]
"""

import sys
import threading
import time

import calls


def restless() -> None:
    while True:
        time.sleep(0)


idle_count, restless_count = int(sys.argv.pop(1)), int(sys.argv.pop(1))
for target in [threading.Event().wait] * idle_count + [restless] * restless_count:
    threading.Thread(target=target, daemon=True).start()
calls.main()
print(f"process_seconds={time.process_time():.4f}")
