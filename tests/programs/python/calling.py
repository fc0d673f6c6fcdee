"""Calls of every kind: with exceptions, generators, coroutines, native callers and a thread."""

import threading


def leaf():
    pass


def fails():
    leaf()
    raise KeyError


def passes_on():
    fails()


def catches():
    try:
        passes_on()
    except KeyError:
        leaf()


def numbers():
    try:
        yield leaf()
        yield leaf()
    except ValueError:
        yield leaf()


def generators():
    for _ in numbers():
        leaf()
    thrown_into = numbers()
    next(thrown_into)
    thrown_into.throw(ValueError())
    next(thrown_into, None)


class Pause:
    def __await__(self):
        yield


async def inner():
    await Pause()
    leaf()


async def outer():
    await inner()
    await Pause()


def coroutines():
    task = outer()
    try:
        while True:
            task.send(None)
    except StopIteration:
        pass


class Shape:
    def area(self):
        def local():
            leaf()

        sorted([1], key=lambda _: local())


def recurse(depth):
    return recurse(depth - 1) if depth else leaf()


def main():
    for _ in range(20):
        catches()
        generators()
        coroutines()
        Shape().area()
        recurse(5)


if __name__ == "__main__":
    main()
    thread = threading.Thread(target=catches)
    thread.start()
    thread.join()
