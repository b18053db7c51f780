"""Run by contrib/quickstart inside a sandbox: tries what a program might, and prints what happened.

Outside a sandbox it refuses to run. It exits with 1 if anything turns out otherwise than expected.
"""

import contextlib
import getpass
import multiprocessing
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def write_and_run_a_script() -> str:
    script = Path("hello.sh")
    script.write_text("#!/bin/sh\necho hello from $PWD\n")
    script.chmod(0o755)
    return subprocess.check_output(["./hello.sh"], text=True).strip()


def use_several_processes() -> str:
    with multiprocessing.Pool(4) as pool:
        return f"the squares add up to {sum(pool.starmap(pow, [(n, 2) for n in range(100)]))}"


def serve_on_loopback() -> str:
    with socket.create_server(("localhost", 0)) as server, socket.create_connection(server.getsockname()):
        return "connected"


def write_to_the_system() -> str:
    Path("/usr/hello").touch()
    return "written"


def see_home_directories() -> str:
    return str(os.listdir("/home"))


def become_root() -> str:
    os.setuid(0)
    return "root"


def find_a_network() -> str:
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if not routes:
        raise OSError("there is no route, only the loopback")
    return f"{len(routes)} routes"


def take_a_gigabyte() -> str:
    if subprocess.call([sys.executable, "-c", "b'x' * 2**30"]) != 0:
        raise MemoryError("the process was killed")
    return "taken"


def start_a_thousand_processes() -> str:
    with contextlib.ExitStack() as started:
        for _ in range(1000):
            started.callback(started.enter_context(subprocess.Popen(["sleep", "60"])).kill)
    return "started"


ALLOWED = [write_and_run_a_script, use_several_processes, serve_on_loopback]
DENIED = [
    write_to_the_system, see_home_directories, become_root, find_a_network, take_a_gigabyte,
    start_a_thousand_processes,
]


def works(attempt: Callable[[], str]) -> bool:
    try:
        worked, detail = True, attempt()
    except (OSError, MemoryError) as error:
        worked, detail = False, getattr(error, "strerror", None) or str(error)
    print(f"  {'can' if worked else 'cannot':7}{attempt.__name__.replace('_', ' '):29}{detail}", flush=True)
    return worked


def main() -> int:
    if socket.gethostname() != "sandbox":
        sys.exit("run this with: sbx do --in contrib/tour.py python3 /work-input/tour.py")
    print(f"Python {sys.version.split()[0]}, as the user {getpass.getuser()} ({os.getuid()}):")
    outcomes = [works(attempt) == (attempt in ALLOWED) for attempt in ALLOWED + DENIED]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
