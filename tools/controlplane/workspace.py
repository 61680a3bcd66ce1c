"""A temporary folder and the processes that run in it. Neither outlives its owner, even one that
gets SIGKILL: the kernel then kills the processes, and a janitor removes the folder."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Process = subprocess.Popen[bytes]

# Its input ends when the owner closes it or dies. A dying process may still add a file.
JANITOR = 'read -r _; rm -rf "$0" 2>/dev/null || { sleep 1; rm -rf "$0"; }'


def wait_for(probe: Callable[[], T | None], what: str, seconds: float = 30) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return value


class Workspace:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="muster-"))
        self._janitor = subprocess.Popen(["sh", "-c", JANITOR, self.path], stdin=subprocess.PIPE,
                                         start_new_session=True)
        self._processes: list[Process] = []
        self._ports: list[socket.socket] = []

    def reserve_port(self) -> int:
        """Returns a loopback port for a server that sets SO_REUSEADDR, as Go and libevent do. It
        stays bound here, not listening, so the kernel hands it to nobody else meanwhile."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self._ports.append(holder)
        return int(holder.getsockname()[1])

    def spawn(self, name: str, *command: str | Path,
              environment: Mapping[str, str] | None = None) -> Process:
        """Starts a program with its output in log(name). Call it from the main thread: the kernel
        kills the program when the calling thread ends. It sees no variable of the user's."""
        with open(self.path / f"{name}.log", "ab") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command], cwd=self.path,
                env={"PATH": "/usr/bin:/bin", "HOME": str(self.path), **(environment or {})},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        self._processes.append(process)
        return process

    def log(self, name: str) -> str:
        return (self.path / f"{name}.log").read_text(errors="replace")

    def write(self, name: str, text: str) -> Path:
        """Replaces a file in one step, since a program may be watching it."""
        draft = self.path / f"{name}.draft"
        draft.write_text(text)
        return draft.replace(self.path / name)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()
        for holder in self._ports:
            holder.close()
        self._janitor.communicate()
