"""What everyday Python asks of the kernel. pytest runs this inside a sandbox."""
import asyncio
import concurrent.futures
import http.server
import multiprocessing
import multiprocessing.shared_memory
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import threading
import urllib.request

import pytest


def test_threads():
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(abs, range(-100, 0))) == 5050


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]


def test_shared_memory():
    first = multiprocessing.shared_memory.SharedMemory(create=True, size=1)
    first.buf[0] = 42
    second = multiprocessing.shared_memory.SharedMemory(first.name)
    assert second.buf[0] == 42
    first.unlink()


def test_asyncio():
    async def greet(_, writer):
        child = await asyncio.create_subprocess_exec("echo", "hello", stdout=subprocess.PIPE)
        writer.write((await child.communicate())[0])
        writer.close()

    async def main():
        server = await asyncio.start_server(greet, "127.0.0.1")
        reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
        return await reader.read()

    assert asyncio.run(main()) == b"hello\n"


def test_local_http_server():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.handle_request).start()
    assert urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/").status == 200
    assert (1, "lo") in socket.if_nameindex()


def test_files_and_sqlite(tmp_path):
    with sqlite3.connect(tmp_path / "db") as db:
        db.executescript("pragma journal_mode=wal; create table t(n); insert into t values (7)")
    assert db.execute("select n from t").fetchall() == [(7,)]
    shutil.copy2(tmp_path / "db", tmp_path / "copy")
    os.truncate(tmp_path / "copy", 6)
    assert (tmp_path / "copy").read_bytes() == b"SQLite"


def test_signals_and_terminals():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
    assert signal.sigwait([signal.SIGUSR1]) == signal.SIGUSR1
    assert os.isatty(os.openpty()[1])
