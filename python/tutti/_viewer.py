"""A `tutti view` that lasts as long as the interpreter, and its frame in a notebook."""

from __future__ import annotations

import atexit
import html
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Mapping
from urllib.parse import urlsplit

from . import _binary

# The shell's input ends with the interpreter, however that dies. It then ends its own group.
_KEEPER = '"$@" & exec >&- 2>&-; trap : TERM; read -r line; kill 0; wait'

_servers: list[subprocess.Popen[bytes]] = []


def _stop(server: subprocess.Popen[bytes]) -> None:
    if server in _servers:
        _servers.remove(server)
        assert server.stdin
        server.stdin.close()
        server.wait()


@atexit.register
def _stop_all() -> None:
    for server in list(_servers):
        _stop(server)


# A fork closes its copies of the pipes. It has no such children, so it waits for none.
os.register_at_fork(after_in_child=_stop_all)


def _serve(words: list[str]) -> tuple[subprocess.Popen[bytes], str]:
    with tempfile.TemporaryFile() as said:
        server = _binary.start(["/bin/sh", "-c", _KEEPER, "sh", _binary.find(), *words], said)
        _servers.append(server)
        assert server.stdout
        try:
            with server.stdout:
                address = server.stdout.readline().decode().strip()
            if not address.startswith("http://"):
                said.seek(0)
                raise _binary.failure(said.read(), 1)
        except BaseException:
            _stop(server)
            raise
    return server, address


class Viewer:
    """A running viewer. A notebook shows it inline; any browser can open its `url`."""

    __module__ = "tutti"

    def __init__(self, path: Path, height: int, options: Mapping[str, object]) -> None:
        self._height = int(height)
        proxy = os.environ.get("TUTTI_PROXY")
        words = ["view", "--no-open", "--port=0", *_binary.option_words(options)]
        if proxy:
            host = urlsplit(proxy.replace("{port}", "0")).hostname
            if not host:
                raise _binary.Error(
                    f"TUTTI_PROXY is {proxy!r}, not an address such as "
                    "https://hub.example.org/user/NAME/proxy/{port}/"
                )
            words.append(f"--allow-host={host}")
        self._server, address = _serve([*words, "--", str(path)])
        if proxy:
            direct = urlsplit(address)
            address = f"{proxy.replace('{port}', str(direct.port)).rstrip('/')}/?{direct.query}"
        self.url: str = address

    def close(self) -> None:
        """Stops its server, which otherwise ends with the interpreter."""
        _stop(self._server)

    def __repr__(self) -> str:
        return f"<tutti.Viewer at {self.url}>"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="Tutti" allow="clipboard-write" '
            f'style="width: 100%; height: {self._height}px; border: 0"></iframe>'
            f'<a href="{url}" target="_blank" rel="noreferrer">Open in a tab</a>'
        )
