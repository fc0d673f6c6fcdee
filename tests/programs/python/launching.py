"""Uses OpenCL from Python functions, some of which native code calls."""

import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def allocate(flags):
    return cl.Buffer(context, flags, 4096)


def finish(_):
    queue.finish()


def step():
    sorted([1], key=finish)


buffers = [allocate(cl.mem_flags.READ_WRITE), allocate(cl.mem_flags.ALLOC_HOST_PTR)]
step()
