#!/usr/bin/python3
"""Hold tts-preflight to its targets for speed and memory.

    make bench [BENCH_ARGS='--runs 101 lavapipe']

On a host that has only Python 3, such as a rented GPU machine:

    make deps bench-kit                              # then copy build/bench-kit there
    python3 bench-kit/bench/bench.py nvidia

The kit brings the Vulkan loader and vulkaninfo. NVIDIA's Vulkan driver also needs the host's
libEGL.so.1; VK_DRIVER_FILES names its manifest if that is in an unusual place. gpu_read needs a
Python with PyTorch, and the forecast groups need llama.cpp's llama-bench in PATH.

With no group named, all run that this host can run. The exit status is 1 if a target is missed,
or if a group that was named cannot run.
"""

import argparse
import glob
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import scaling
import speech
import speed
from sample import MiB, Argv, Bench, Unavailable, need

PROJECT = """services:
  piper:
    image: localhost/benchmark-tts
    ports: ["127.0.0.1:10200:10200"]
  whisper:
    image: localhost/benchmark-whisper
  proxy:
    image: localhost/benchmark-proxy
"""


def vulkan_environment(manifests: str) -> dict[str, str]:
    """Select one Vulkan driver and no layers, so bench/floor loads no more than the census."""
    return {"VK_DRIVER_FILES": manifests, "VK_ICD_FILENAMES": manifests, "NODEVICE_SELECT": "1",
            "VK_LOADER_LAYERS_DISABLE": "~implicit~"}


def find_manifest(pattern: str) -> str:
    for directory in ("/etc", "/usr/share", "/usr/local/share", "/usr/local/nvidia/share"):
        for path in sorted(glob.glob(f"{directory}/vulkan/icd.d/{pattern}")):
            if "i686" not in path:
                return path
    raise Unavailable(f"there is no Vulkan driver {pattern}")


def census(bench: Bench, *args: str, env: dict[str, str]) -> dict[str, Any]:
    """Return the census. Groups check it before timing, since an early failure would look fast."""
    return json.loads(subprocess.check_output([bench.program, "census", "--json", *args],
                                              env={**os.environ, **env}))


def lavapipe(bench: Bench) -> None:
    need("vulkaninfo")
    env = vulkan_environment(find_manifest("lvp_icd*"))
    if not census(bench, "--skip", "podman", env=env)["vulkan"]["software"]:
        raise Unavailable("the census does not see lavapipe")
    ours, floor, vulkaninfo = bench.interleave(
        bench.own("census --json --skip podman --skip docker", env),
        bench.command("floor", [bench.floor], env),
        bench.command("vulkaninfo --summary", env=env))
    bench.target("census / floor", ours.wall / floor.wall, 1.03)
    bench.target("census / vulkaninfo", ours.wall / vulkaninfo.wall, 0.8)


def docker(bench: Bench) -> None:
    need("docker")
    env = vulkan_environment(find_manifest("lvp_icd*"))
    if not census(bench, "--skip", "podman", env=env)["docker"].get("version"):
        raise Unavailable(
            "no Docker daemon answers; tests/rigs/bench.py runs this group beside one")
    ours, floor, info = bench.interleave(
        bench.own("census --json --skip podman", env),
        bench.command("floor", [bench.floor], env),
        bench.command("docker info"))
    bench.target("census / the slower of the two", ours.wall / max(floor.wall, info.wall), 1.1)


def project(bench: Bench) -> None:
    need("docker")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "compose.yaml")
        path.write_text(PROJECT)
        report = subprocess.run([bench.program, "audit", "--json", path], capture_output=True)
        if "has not been pulled" not in report.stdout.decode():
            raise Unavailable("Docker and Compose do not both answer; see tests/rigs/bench.py")
        ours, *asked = bench.interleave(
            bench.own(f"audit {path}"),
            bench.command(f"docker compose --file {path} config --quiet"),
            bench.command("docker info"))
    bench.target("audit / the slowest program", ours.wall / max(run.wall for run in asked), 1.15)


def sysfs(bench: Bench) -> None:
    need("lspci")
    ours, lspci = bench.interleave(
        bench.own("census --json --skip podman --skip docker --skip vulkan"),
        bench.command("lspci -nnk"))
    bench.target("census / lspci", ours.wall / lspci.wall, 0.35)
    bench.target("census, peak", ours.peak / MiB, 6, " MiB")


def nvidia(bench: Bench) -> None:
    need("nvidia-smi", "vulkaninfo")
    env = vulkan_environment(os.environ.get("VK_DRIVER_FILES") or find_manifest("nvidia_icd*"))
    seen = census(bench, env=env)
    gpus = [d for d in seen["devices"] if d["driver"] == "nvidia" and d["vulkan"] and d["arch"]]
    if not gpus:
        raise Unavailable(f"Vulkan and NVML did not both answer: {seen['probes']} {seen['vulkan']}")
    print(f"  {len(gpus)} x {gpus[0]['name']}, driver {gpus[0]['vulkan'][0]['driver_version']}")
    ours, floor, vulkaninfo, smi, *_ = bench.interleave(
        bench.own("census --json", env),
        bench.command("floor", [bench.floor], env),
        bench.command("vulkaninfo --summary", env=env),
        bench.command("nvidia-smi -q -x"),
        # These three have no target. They show how much time each probe takes.
        bench.own("census --json --skip nvml", env),
        bench.own("census --json --skip vulkan", env),
        bench.own("census --json --skip nvml --skip vulkan", env))
    bench.target("census / floor", ours.wall / floor.wall, 1.03)
    bench.target("census / (vulkaninfo + nvidia-smi)", ours.wall / (vulkaninfo.wall + smi.wall), .5)


def newcomer(bench: Bench) -> None:
    """Time the overview and suggest. With no services, the overview also plans every engine."""
    overview, status, suggest, inventory = bench.interleave(
        bench.command("no argument", [bench.program], statuses=(0, 1)),
        bench.command("status", [bench.program, "status"], statuses=(0, 1)),
        bench.own("suggest"),
        bench.own("census"))
    bench.target("overview / status", overview.wall / status.wall, 1.1)
    bench.target("suggest / census", suggest.wall / inventory.wall, 1.1)


def write_model(path: str, size: int, tensors: int = 600, tokens: int = 150_000) -> int:
    """Write a sparse GGUF file with a realistic vocabulary and number of tensors.

    Returns the total size of the tensors in bytes.
    """
    def number(n: int, width: int = 8) -> bytes:
        return n.to_bytes(width, "little")

    def string(s: str) -> bytes:
        return number(len(s)) + s.encode()

    rows = size // tensors // 8192  # each row has 4096 F16 values
    header = b"".join([
        b"GGUF", number(3, 4), number(tensors), number(2),
        string("general.architecture"), number(8, 4), string("llama"),
        string("tokenizer.ggml.tokens"), number(9, 4), number(8, 4), number(tokens),
        *(string(f"a token that stands here as {i}") for i in range(tokens)),
        *(string(f"blk.{i}.weight") + number(2, 4) + number(4096) + number(rows) + number(1, 4)
          + number(i * rows * 8192) for i in range(tensors))])
    with open(path, "wb") as file:
        file.write(header)
        file.truncate(len(header) + 32 + size)
    return tensors * rows * 8192


def model(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as directory:
        weights = write_model(f"{directory}/15GB.gguf", 15 * 10**9)
        argv: Argv = [bench.program, "check", "--json", "--engine", "generic", "--backend", "cpu",
                      "--skip", "podman", "--skip", "docker", "--skip", "vulkan", "--skip", "nvml",
                      "--model", f"{directory}/15GB.gguf"]
        result = subprocess.run(argv, capture_output=True, text=True)
        if not result.stdout or json.loads(result.stdout)["plan"]["need_bytes"] < weights:
            raise Unavailable(f"check did not size the model: {result.stderr}")
        (ours,) = bench.interleave(bench.command("check --model 15GB.gguf", argv, statuses=(0, 1)))
    bench.target("check, peak", ours.peak / MiB, 16, " MiB")


GROUPS = {group.__name__: group for group in (
    lavapipe, docker, project, sysfs, nvidia, newcomer, model, speech.listen,
    speed.cpu_read, speed.gpu_read, speed.cpu_forecast, speed.gpu_forecast, speed.onnx_forecast,
    speed.realtime,
    scaling.devices, scaling.processes, scaling.redaction, scaling.units, scaling.services,
    scaling.status, scaling.log, scaling.fleet)}


def describe_machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{os.cpu_count()} x {cpu[1] if cpu else platform.machine()}, Linux "
            f"{platform.release()}, load average {os.getloadavg()[0]:.1f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1],
                        help="where the programs are (default: the kit that holds this script)")
    parser.add_argument("--runs", type=int, default=51, help="of each command (default: 51)")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    args = parser.parse_args()
    if args.runs < 1 or set(args.groups) - set(GROUPS):
        parser.error(f"--runs is at least 1, and the groups are {', '.join(GROUPS)}")

    bench = Bench(args.build.resolve(), args.runs)
    if (bench.build / "carried-lib").is_dir():
        for variable, name in (("LD_LIBRARY_PATH", "carried-lib"), ("PATH", "bin")):
            os.environ[variable] = f"{os.environ.get(variable, '')}:{bench.build / name}".strip(":")
    print(describe_machine())
    for name in args.groups or GROUPS:
        print(f"\n{name}", flush=True)
        try:
            GROUPS[name](bench)
        except Unavailable as why:
            print(f"  not run: {why}")
            bench.missed |= name in args.groups
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
