"""Parks threads in all kinds of frames, and prints where `traceback` says that each one is."""

import asyncio
import json
import sys
import threading
import time
import traceback

gate = threading.Lock()
arrived = []


def park(*_):
    arrived.append(threading.current_thread())
    with gate:
        return 0


def plain():
    first = 1

    second = max(
        first,
        park(),
    )
    return second


def generator():
    def numbers():
        yield 1
        yield park()

    def relay():
        yield from numbers()

    return [number for number in relay()]  # noqa: C416


def coroutine():
    async def inner():
        await asyncio.sleep(0)
        park()

    async def outer():
        await inner()

    asyncio.run(outer())


def through_native_code():
    sorted([1], key=lambda _: list(map(park, [1])))


class Slow:
    def __init__(self, waits):
        self.waits = waits and self.value

    @property
    def value(self):
        return park()


def constructor():
    for turn in range(500):  # until the interpreter has specialised the call
        Slow(turn == 499)


def class_body():
    class Body:
        size = park()


def handler():
    try:
        raise KeyError
    except KeyError:
        park()


def deep(depth=900):
    return deep(depth - 1) if depth else park()


def odd_names():
    source = "\n" * 70000 + "def größe():\n 名前()\ndef 名前():\n  \U00020000()\ngröße()"
    exec(compile(source, "naïve; 'x' 🐍.py", "exec"), {"\U00020000": park})


def main():
    places = [plain, generator, coroutine, through_native_code, constructor, class_body]
    places += [handler, deep, odd_names]
    with gate:
        for place in places:
            threading.Thread(target=place).start()
        while len(arrived) < len(places):
            time.sleep(0.01)
        time.sleep(0.4)
        frames = sys._current_frames()
        stacks = {
            thread.native_id: [
                (frame.f_code.co_name, frame.f_code.co_filename, line)
                for frame, line in traceback.walk_stack(frames[thread.ident])
            ][::-1]
            for thread in arrived
        }
    print(json.dumps(stacks))


main()
