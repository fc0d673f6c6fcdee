"""Running Tutti with its standard output on a terminal."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from support import TUTTI


def on_terminal(width, *words):
    terminal, screen = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    with subprocess.Popen([TUTTI, *words], stdout=screen, stderr=subprocess.DEVNULL) as process:
        os.close(screen)
        shown = bytearray()
        with contextlib.suppress(OSError):
            while chunk := os.read(terminal, 65536):
                shown += chunk
        os.close(terminal)
    assert process.returncode == 0
    return shown.decode()
