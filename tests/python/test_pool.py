import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sbx
from helpers import FOREVER, PATIENCE, assert_no_sandbox, eventually, processes, sandboxes, sleepers

SLEEP = f"import os; os.system('sleep {FOREVER}')"
WALLS = """
import os, resource
print([line for line in open("/proc/self/status") if line.startswith(("Uid", "Cap", "NoNew", "Seccomp"))])
print([line.split()[4:6] for line in open("/proc/self/mountinfo")], sorted(os.environ.items()))
print(open("/proc/self/limits").read(), os.listdir("/proc/self/fd"), os.listdir("/sys/class/net"))
"""


@pytest.fixture(scope="class")
def pool(host):
    with sbx.Pool(size=2, timeout=PATIENCE, memory="64m", max_output="8m", **host) as shared:
        yield shared


class TestRuns:
    def test_code_input_and_verdict_also_rootless(self, pool):
        result = pool.run_python("print(sum(map(int, input().split())), 'é')", stdin="3 4")
        assert (result.stdout, result.stderr, result.ok) == ("7 é\n", "", True)

    @pytest.mark.parametrize("code", [
        "print(__name__, sorted(set(dir()) - {'__annotations__'}), __import__('sys').argv, end='')",
        "raise SystemExit(259)",
        "import sys; sys.exit('gave up')",
        "import atexit, threading; atexit.register(print, 2); threading.Timer(0.01, print, [1]).start()",
        "class A:\n def __del__(self): print('last')\na = A()",
        "unclosed = open(1, 'w', closefd=False); unclosed.write('buffered')",
        "import multiprocessing as m\ndef f(x): return x * 2\nwith m.Pool(1) as p: print(p.map(f, [21]))",
        "import os; os.abort()",
    ])
    def test_a_program_behaves_as_in_a_cold_interpreter(self, pool, code):
        warm, cold = pool.run_python(code), sbx.run(["python3", "-c", code])
        assert (warm.stdout, warm.stderr, warm.reason, warm.exit_code) == (
            cold.stdout, cold.stderr, cold.reason, cold.exit_code)

    @pytest.mark.parametrize("code", [
        "\ufeffprint('é')\r\n", "\ufeffprint('é')\r\n".encode(),
        "# coding: latin-1\nprint('é')", "# coding: latin-1\nprint('é')".encode("latin-1"),
    ])
    def test_source_as_editors_save_it(self, pool, code):
        assert pool.run_python(code).stdout == "é\n"

    def test_a_traceback_shows_the_program_alone(self, pool):
        result = pool.run_python("x = 1\nx / 0")
        assert result.exit_code == 1 and result.stderr.count("File") == 1
        assert "line 2" in result.stderr and "x / 0" in result.stderr
        assert "SyntaxError" in pool.run_python("(").stderr

    def test_large_code_and_binary_input(self, pool):
        data = bytes(range(256)) * 10_000
        code = "#" * 300_000 + "\nimport sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
        assert pool.run_python(code, stdin=data).stdout_bytes == data

    @pytest.mark.parametrize("code, timeout, reason", [
        (SLEEP, 0.1, "timeout"),
        ("b'x' * 2**30", None, "memory"),
        ("while 1: print('x' * 9999)", None, "output"),
    ])
    def test_limits_hold(self, pool, code, timeout, reason):
        assert pool.run_python(code, timeout=timeout).reason == reason
        assert sleepers() == []

    def test_the_answer_comes_only_when_every_process_is_gone_also_rootless(self, pool):
        assert pool.run_python(f"import subprocess; subprocess.Popen(['sleep', '{FOREVER}'])").ok
        assert sleepers() == []

    def test_it_has_the_walls_of_a_cold_run(self, pool):
        warm = pool.run_python(WALLS)
        assert warm.ok and warm.stdout == sbx.run(["python3", "-c", WALLS], memory="64m").stdout
        denied = pool.run_python("import ctypes; ctypes.CDLL(None).unshare(0x20000)")
        assert denied.report["denied"]["syscalls"] == {"unshare": 1}

    def test_threads_get_their_own_results_from_sandboxes_of_their_own(self, pool):
        with ThreadPoolExecutor(6) as threads:
            results = list(threads.map(lambda number: pool.run_python(f"print({number})"), range(18)))
        assert [int(result.stdout) for result in results] == list(range(18))
        assert len({result.report["id"] for result in results}) == 18

    def test_a_listener_that_raises_ends_the_run(self, pool):
        with pytest.raises(ZeroDivisionError):
            pool.run_python(f"print(1); {SLEEP}", on_stdout=lambda text: 1 / 0)
        assert sleepers() == []


def test_no_state_file_or_random_seed_passes_to_the_next_run_also_rootless(host):
    code = """
import builtins, os, random, sys
places = ["/workspace/mark", "/tmp/mark", "/dev/shm/mark", "project-file"]
print("numpy" in sys.modules, hasattr(builtins, "mark"), "MARK" in os.environ, *map(os.path.exists, places))
import numpy
print(random.random(), numpy.random.random(), hash("text"), id(None) ^ id(sys), sep="\\n")
builtins.mark = os.environ["MARK"] = "1"
for place in places[:3]:
    open(place, "w").close()
os.remove(places[3])
random.seed(1), numpy.random.seed(1)
"""
    Path("project-file").touch()
    with sbx.Pool(size=1, preload=["random", "numpy"], project=".", **host) as pool:
        runs = [pool.run_python(code).stdout.splitlines() for _ in range(3)]
    assert [lines[0] for lines in runs] == ["True False False False False False True"] * 3
    layouts = 3 if int(Path("/proc/sys/kernel/randomize_va_space").read_text()) else 1
    assert [len(set(draws)) for draws in zip(*runs)] == [1, 3, 3, 3, layouts]


def test_deadlines_and_times_begin_at_the_claim():
    Path("busy.py").write_text("import time\nwhile time.process_time() < 1: pass\nprint('x' * 50)")
    with sbx.Pool(size=1, preload="busy", project=".", cpu_time=0.5, max_output=60) as pool:
        began = time.monotonic()
        result = pool.run_python("print('y' * 50)")
        assert result.ok and result.report["cpuSeconds"] < 0.5
        assert result.report["wallSeconds"] <= time.monotonic() - began


def test_a_run_cannot_raise_the_timeout():
    with sbx.Pool(size=1, timeout=0.05) as pool:
        assert pool.run_python(SLEEP, timeout=FOREVER).reason == "timeout"


def test_an_empty_pool_starts_cold_and_closing_ends_what_runs():
    with ThreadPoolExecutor() as threads:
        with sbx.Pool(size=1, preload="decimal") as pool:
            runs = [threads.submit(pool.run_python, SLEEP) for _ in range(4)]
            eventually(lambda: len(sleepers()) == 4)
            assert pool.cold_starts > 0
        assert_no_sandbox()
        assert [run.result().reason for run in runs] == ["killed"] * 4
    with pytest.raises(sbx.SandboxError, match="closed"):
        pool.run_python("")


def test_members_that_died_while_they_waited_are_passed_over():
    with sbx.Pool(size=2) as pool:
        pool.wait()
        assert pool.ready == len(sandboxes()) == 2
        for member in processes("python3", "-u"):
            os.kill(member, signal.SIGKILL)
        eventually(assert_no_sandbox)
        assert pool.run_python("print(1)").stdout == "1\n"


def test_one_that_cannot_refill_says_why_and_recovers(caplog):
    Path("input").touch()
    with sbx.Pool(size=1, inputs="input") as pool:
        Path("input").unlink()
        assert pool.run_python("").ok
        for call in pool.wait, lambda: pool.run_python(""):
            with pytest.raises(sbx.SandboxError, match="--in.*no such file"):
                call()
        assert "cannot refill: --in" in caplog.text and "--in" in str(pool.error)
        Path("input").touch()
        eventually(lambda: pool.ready == 1 and pool.error is None)


@pytest.mark.parametrize("options, error, cause", [
    ({"preload": ["no_such_module"]}, sbx.SandboxError, "No module named 'no_such_module'"),
    ({"python": "no-such-python"}, sbx.SandboxError, "no-such-python"),
    ({"preload": ["stuck"], "project": ".", "start_timeout": 0.2}, sbx.SandboxError, "not ready within"),
    ({"memory": "lots"}, sbx.SandboxError, "--memory"),
    ({"out": "results"}, TypeError, "cannot share out="),
    ({"size": 0}, ValueError, "size"),
])
def test_one_that_cannot_start_says_why(options, error, cause):
    Path("stuck.py").write_text(SLEEP)
    with pytest.raises(error, match=cause):
        sbx.Pool(**options)
    eventually(assert_no_sandbox)
