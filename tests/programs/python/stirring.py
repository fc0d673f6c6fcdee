"""Idle threads that each move once, by one line of a caller, while two others pass the GIL fast."""

import os
import threading
import time

gates = [threading.Event(), threading.Event()]


def idle():
    gates[0].wait()
    gates[1].wait()


def restless():
    while not gates[1].is_set():
        os.stat("/")


for target in [idle] * 40 + [restless] * 2:
    threading.Thread(target=target).start()
for gate in gates:
    time.sleep(0.5)
    gate.set()
