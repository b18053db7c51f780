"""How the cost grows with the size of a config, and with the number of containers."""
import shutil
from contextlib import ExitStack
from functools import partial

from lab import Config, Lab, show


def add_mounts(count: int, config: Config) -> None:
    config["mounts"] += [
        {"destination": f"/tmp/{n}", "type": "bind", "source": "/usr/bin", "options": ["bind", "ro"]}
        for n in range(count)]


def add_variables(count: int, config: Config) -> None:
    config["process"]["env"] += [f"V{n}=value" for n in range(count)]


def add_rules(count: int, config: Config) -> None:
    config["linux"]["seccomp"]["syscalls"] += [
        {"names": ["personality"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, "value": 1000 + n,
                                                                         "op": "SCMP_CMP_EQ"}]}
        for n in range(count)]


def configs(lab: Lab) -> None:
    runtime = lab.runtimes["sbx-oci"]
    kinds = ("mounts", add_mounts, 100), ("variables", add_variables, 1000), ("rules", add_rules, 50)
    for label, add, count in kinds:
        runs = {str(n): partial(runtime.run, lab.bundle("/bin/true", edit=partial(add, n)))
                for n in (count, 10 * count)}
        show(f"run with more {label}, ms", lab.medians(runs, 11))
        if add is add_rules:
            show("the same with nothing cached, ms",
                 lab.medians(runs, 5, partial(shutil.rmtree, runtime.root)))


def crowd(lab: Lab) -> None:
    runtime = lab.runtimes["sbx-oci"]
    quick, slow = lab.bundle("/bin/true"), lab.bundle("/bin/sleep", "3600")
    with ExitStack() as stack:
        names: list[str] = []
        for count in 1, 100, 1000:
            names += [stack.enter_context(runtime.live(slow)) for _ in range(count - len(names))]
            show(f"beside {count} live containers, ms", lab.medians({
                "list": partial(runtime.call, "list"),
                "state": partial(runtime.call, "state", names[0]),
                "run": partial(runtime.run, quick),
            }, 15))
