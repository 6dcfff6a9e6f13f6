"""Checks that time and memory grow at most linearly with the size of the input.

Most groups run on the constructed hosts of tests/hosts.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from sample import TESTS, MiB, Bench, Command, Unavailable

UNIT = """[Container]
Image=localhost/tts-{n}
AddDevice=/dev/dri/renderD128
PodmanArgs=--group-add keep-groups
PublishPort=127.0.0.1:{port}:8080
Exec=--model /models/talker.gguf --device Vulkan0
"""
PROJECT = """x-gpu: &gpu
  deploy: {resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}}
services:
"""
SERVICE = """  tts-{n}:
    <<: *gpu
    image: localhost/tts:${{TAG:-latest}}
    ports: ["127.0.0.1:{port}:8080"]
    volumes: [./voices:/voices]
"""


def import_hosts(bench: Bench) -> ModuleType:
    if os.geteuid() != 0 or not (TESTS.is_dir() and (bench.build / "mocks/enter").exists()):
        raise Unavailable("constructed hosts need `make bench` in the source tree")
    os.environ.update(TTS_BUILD=str(bench.build), TTS_PREFLIGHT=str(bench.program))
    sys.path.insert(0, str(TESTS))
    import hosts
    return hosts


def compare(bench: Bench, noun: str, small: int, construct: Callable[[Any, int], None],
            arguments: str, count: Callable[[Any], int], times: int = 10,
            limit: float = 10) -> None:
    """Compare the time and memory of a command on a small host and on one `times` as large.

    construct(host, n) adds n items to a host. count(document) returns how many of them appear in
    the program's JSON output.
    """
    hosts, argv = import_hosts(bench), arguments.split()

    def command(directory: str, n: int) -> Command:
        host = hosts.Host(directory)
        construct(host, n)
        result = host.run(*argv)
        if not result.stdout or count(json.loads(result.stdout)) != n:
            raise Unavailable(f"{arguments} did not see {n} {noun}: {result.stderr}")
        return Command(f"{arguments}, {n} {noun}",
                       lambda: host.run(bench.program, *argv, program=bench.measure), (0, 1))

    with tempfile.TemporaryDirectory() as top:
        few, many = bench.interleave(command(f"{top}/few", small),
                                     command(f"{top}/many", times * small),
                                     runs=bench.runs // 5 + 1)
    bench.target("time", many.wall / few.wall, limit)
    bench.target("memory", many.peak / few.peak, limit)


def devices(bench: Bench) -> None:
    def construct(host: Any, n: int) -> None:
        for i in range(n):
            gpu = host.amdgpu_discrete(f"0000:{i + 1:02x}:00.0")
            gpu.vulkan()
            host.process("engine", unit=f"engine-{i}.service").open(gpu, vram=MiB)

    compare(bench, "devices", 6, construct, "census --json",
            lambda census: sum(bool(device["vulkan"]) for device in census["devices"]))


def processes(bench: Bench) -> None:
    def construct(host: Any, n: int) -> None:
        """Add n processes with five open files each. One in ten also has the GPU open."""
        gpu = host.amdgpu()
        for i in range(n):
            process = host.process("worker", cgroup=f"/system.slice/worker-{i // 50}.service")
            for fd, target in enumerate(("/dev/null", "pipe:[7]", "pipe:[8]", "socket:[9]", "/a")):
                host.link(f"/proc/{process.pid}/fd/{fd}", target)
            if i % 10 == 0:
                process.open(gpu, fd=5, gtt=MiB)

    compare(bench, "processes", 1000, construct, "census --json",
            lambda census: 10 * len(census["devices"][0]["tenants"]))


def redaction(bench: Bench) -> None:
    def construct(host: Any, n: int) -> None:
        gpu = host.amdgpu()
        for i in range(n):
            host.process(f"worker{i}", unit=f"job-{i}.service", container=True).open(gpu, gtt=MiB)

    compare(bench, "tenants", 120, construct, "census --redact",
            lambda census: len(census["devices"][0]["tenants"]))


def units(bench: Bench) -> None:
    def construct(host: Any, n: int) -> None:
        host.nvidia()
        host.amdgpu()
        host.podman()
        for i in range(n):
            host.write(f"/units/tts-{i}.container", UNIT.format(n=i, port=9000 + i))

    compare(bench, "units", 100, construct, "audit --json /units",
            lambda report: len({finding["file"] for finding in report["findings"]} - {None}))


def services(bench: Bench) -> None:
    def construct(host: Any, n: int) -> None:
        host.nvidia()
        host.docker()
        host.nvidia_toolkit()
        host.write("/project/compose.yaml", PROJECT + "".join(
            SERVICE.format(n=i, port=9000 + i) for i in range(n)))

    compare(bench, "services", 100, construct, "audit --json /project",
            lambda report: len(report["files"]))


def status(bench: Bench) -> None:
    """Time status with Quadlets that run on the GPU. systemctl and Podman are mock scripts."""
    def construct(host: Any, n: int) -> None:
        gpu, states = host.amdgpu(), []
        host.podman()
        host.script("/usr/bin/systemctl", "cat /.mock/show")
        for i in range(n):
            host.write(f"/etc/containers/systemd/tts-{i}.container",
                       UNIT.format(n=i, port=9000 + i))
            host.process("engine", unit=f"tts-{i}.service", container=True).open(gpu, gtt=900 * MiB)
            states.append(f"Id=tts-{i}.service\nLoadState=loaded\nActiveState=active\n"
                          f"SubState=running\nControlGroup=/system.slice/tts-{i}.service\n")
        for i in range(300):
            host.process("daemon", unit=f"daemon-{i}.service")
        host.write("/.mock/show", "\n".join(states))

    compare(bench, "services", 1, construct, "status --json",
            lambda report: sum(row["on_device"] for row in report["services"]), times=20, limit=2)


def log(bench: Bench) -> None:
    line = b"INFO:     127.0.0.1:40000 - POST /v1/audio/speech HTTP/1.1 200 OK\n"
    with tempfile.NamedTemporaryFile() as file:
        for _ in range(1024):
            file.write(line * (MiB // len(line) + 1))
        file.write(b"RuntimeError: No CUDA GPUs are available\n")
        file.flush()
        (ours,) = bench.interleave(bench.command(
            "status --log, 1 GiB", [bench.program, "status", "--log", file.name], statuses=(1,)),
                                   runs=3)
    bench.target("peak", ours.peak / MiB, 64, " MiB")


def fleet(bench: Bench) -> None:
    example = TESTS.parent / "examples/reference-host.json"
    if not example.exists():
        raise Unavailable("it needs the source tree")

    def command(directory: str, n: int, tenants: int) -> Command:
        census = json.loads(example.read_text())
        gpu = next(device for device in census["devices"] if device["tenants"])
        gpu["tenants"] *= tenants
        os.mkdir(directory)
        for i in range(n):
            census["host"]["name"] = f"host{i}"
            size = Path(directory, f"{i}.json").write_text(json.dumps(census))
        return bench.command(f"fleet, {n} censuses of {size // 1024} KiB",
                             [bench.program, "fleet", "--need", "4GiB", directory])

    with tempfile.TemporaryDirectory() as top:
        few, many, large = bench.interleave(
            command(f"{top}/few", 100, 1), command(f"{top}/many", 1000, 1),
            command(f"{top}/large", 1000, 300), runs=bench.runs // 5 + 1)
    bench.target("time, 1,000 hosts / 100", many.wall / few.wall, 10)
    bench.target("memory, large censuses / small", large.peak / many.peak, 1.1)
