"""What a running sandbox costs: memory, time in system calls, and lateness at a deadline."""
import json
import statistics
import subprocess
from pathlib import Path

from lab import Config, Lab, Runtime, call, output_of, show


def anonymous_kib(process: Path) -> int:
    return int((process / "smaps_rollup").read_text().split("\nPss_Anon:")[1].split()[0])


def peak_memory(lab: Lab) -> None:
    bundle, measured = lab.bundle("/bin/true"), lab.work / "rss"

    def peak(runtime: Runtime) -> float:
        call("time", "--format=%M", f"--output={measured}", *runtime.run_argv(bundle))
        return int(measured.read_text()) * 1024 / 1e6

    show("peak RSS, MB", {
        name: statistics.median(peak(runtime) for _ in range(9)) for name, runtime in lab.runtimes.items()})

    sbx = lab.runtimes["sbx"]
    with sbx.live(lab.bundle("/bin/sleep", "3600")):
        helpers = {name: comm.parent for comm in Path("/proc").glob("[0-9]*/comm")
                   if (name := comm.read_text().strip()).startswith("sbx-")}
        show("private memory beside a sandbox, KiB", {
            **{name: anonymous_kib(helper) for name, helper in helpers.items()},
            "sealed-copy": (helpers["sbx-init"] / "exe").stat().st_size / 1024}, 0)


def smallest_limit(lab: Lab) -> None:
    def starts(runtime: Runtime, kib: int) -> bool:
        bundle = lab.bundle(
            "/bin/true", edit=lambda config: config["linux"]["resources"]["memory"].update(limit=kib * 1024))
        runs = (subprocess.run(runtime.run_argv(bundle), capture_output=True) for _ in range(10))
        return all(run.returncode == 0 for run in runs)

    limits = [128, 192, 256, 320, 384, 512, 768, 1024, 2048, 3072, 4096, 6144, 8192]
    show("smallest limit that starts 10 of 10, KiB", {
        name: next((kib for kib in limits if starts(runtime, kib)), float("inf"))
        for name, runtime in lab.runtimes.items()}, 0)


def system_calls(lab: Lab) -> None:
    def unfiltered(config: Config) -> None:
        del config["linux"]["seccomp"]

    args = "/bin/probe", "time-syscalls", "1000000"
    commands = {name: (runtime, lab.bundle(*args)) for name, runtime in lab.runtimes.items()}
    commands["no-filter"] = lab.runtimes["sbx-oci"], lab.bundle(*args, edit=unfiltered)
    samples = [{name: output_of(*runtime.run_argv(bundle)).split()
                for name, (runtime, bundle) in commands.items()} for _ in range(7)]
    for index, label in enumerate(["getppid, ns", "personality, whose argument is checked, ns"]):
        show(label, {name: statistics.median(float(s[name][index]) for s in samples) for name in commands}, 0)


def deadlines(lab: Lab) -> None:
    bundle = lab.bundle("/bin/sh", "-c",
                        "trap '' TERM; for i in 1 2 3 4; do (while :; do :; done) & done; wait")
    report = lab.work / "report"

    def lateness(bound: str, key: str) -> float:
        argv = lab.runtimes["sbx"].run_argv(bundle, bound, "500ms", "--grace", "0", "--report", report)
        subprocess.run(argv, capture_output=True)
        return float(json.loads(report.read_text())[key]) * 1e3 - 500

    for bound, key in ("--timeout", "wallSeconds"), ("--cpu-time", "cpuSeconds"):
        late = [lateness(bound, key) for _ in range(15)]
        show(f"four busy loops past {bound}, ms", {"median": statistics.median(late), "worst": max(late)}, 0)
