"""Compares --measure with other bandwidth benchmarks, and the speed forecast with real engines."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, Sequence

from sample import TESTS, Bench, Unavailable, need

GiB = 1 << 30
ROUNDS = 5
ORPHEUS_TOKENS_PER_SECOND = 82
# Each row: quantization, width, blocks, feed-forward width, vocabulary size, and whether the
# embedding doubles as the output layer. These models validate the forecast, so its constants must
# never be fitted to them.
GPU_MODELS = [("Q4_K", 3072, 28, 8192, 156928, True), ("Q8_0", 3072, 28, 8192, 156928, True),
              ("Q8_0", 768, 24, 4864, 151936, True), ("Q4_0", 1024, 32, 4096, 64000, False),
              ("F16", 2048, 16, 8192, 128256, True), ("Q6_K", 2560, 10, 7168, 32000, False)]
CPU_MODELS = [("Q8_0", 2048, 16, 8192, 128256, True), ("Q4_K", 1024, 28, 3072, 151936, True),
              ("F16", 768, 20, 3072, 48000, False), ("Q4_0", 2048, 22, 5632, 32000, False),
              ("Q6_K", 1280, 30, 3584, 64000, True), ("Q8_0", 1536, 12, 8960, 32000, False)]
# The forecast's constants for Piper were fitted to ljspeech and cori. john is held out for
# validation, so never fit a constant to it.
PIPER_VOICES = ["en_US-ljspeech-medium", "en_GB-cori-high", "en_US-john-medium"]
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


def output(*argv: Any) -> str:
    return subprocess.run(list(map(str, argv)), capture_output=True, text=True, check=True).stdout


def measure(bench: Bench, device: str) -> dict:
    return json.loads(output(bench.program, "census", "--json", "--measure", "--device", device))


def figures(census: dict, device: str) -> dict:
    holder = census["host"] if device == "cpu" else next(
        d for d in census["devices"] if d["id"] == device)
    if not holder["measured"].get("read_bytes_per_second"):
        raise Unavailable(f"{device} was not measured: {holder['measured']}")
    return holder["measured"]


def first_gpu(bench: Bench) -> str:
    for device in json.loads(output(bench.program, "census", "--json"))["devices"]:
        if device["vulkan"]:
            return device["id"]
    raise Unavailable("Vulkan offers no GPU")


def show(rates: dict[str, list[float]]) -> None:
    for name, seen in rates.items():
        print(f"  {name:32} {median(seen) / 1e9:8.1f} GB/s, from {min(seen) / 1e9:.1f} "
              f"to {max(seen) / 1e9:.1f}")


def cpu_read(bench: Bench) -> None:
    need("likwid-bench")
    first = figures(measure(bench, "cpu"), "cpu")
    widest = {"AVX-512": "load_avx512", "AVX2": "load_avx"}.get(first["instructions"], "load")
    rates: dict[str, list[float]] = {name: [] for name in ("census --measure", widest, "clload")}
    for _ in range(ROUNDS):
        rates["census --measure"].append(
            figures(measure(bench, "cpu"), "cpu")["read_bytes_per_second"])
        for test in widest, "clload":
            said = output("likwid-bench", "-t", test, "-i", 8, "-W",
                          f"N:{first['buffer_bytes'] // 1000}kB:{first['threads']}")
            rates[test].append(float(re.findall(r"MByte/s:\s+(\S+)", said)[0]) * 1e6)
    show(rates)
    ours, *theirs = (median(seen) for seen in rates.values())
    bench.target("ours / likwid-bench's best", ours / max(theirs), 0.95, at_least=True)


def gpu_read(bench: Bench) -> None:
    device = first_gpu(bench)
    try:
        import torch
    except ImportError as error:
        raise Unavailable("this Python has no PyTorch") from error

    rates: dict[str, list[float]] = {"census --measure": []}
    walls = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        measured = figures(measure(bench, device), device)
        walls.append(time.monotonic() - start)
        rates["census --measure"].append(measured["read_bytes_per_second"])
    print(f"  {measured}")
    for kind in torch.float32, torch.float16:
        data = torch.rand(measured["buffer_bytes"] // kind.itemsize, dtype=kind, device="cuda")
        for reduction in torch.sum, torch.amax, torch.linalg.vector_norm:
            seen = rates[f"{reduction.__name__} of {kind}"] = []
            for _ in range(ROUNDS):
                torch.cuda.synchronize()
                start = time.monotonic()
                for _ in range(50):
                    reduction(data)
                torch.cuda.synchronize()
                seen.append(50 * data.nbytes / (time.monotonic() - start))
    show(rates)
    ours, *theirs = rates.values()
    bench.target("ours / PyTorch's best", median(ours) / max(median(seen) for seen in theirs),
                 0.97, at_least=True)
    bench.target("ours / the rated bandwidth", max(ours) / measured["rated_bytes_per_second"], 1)
    bench.target("fastest run / slowest", max(ours) / min(ours), 1.05)
    bench.target("the longest --measure", max(walls), 2, " s")


def forecast_rtf(bench: Bench, census: dict, device: str, *options: Any) -> float:
    report = subprocess.run(
        [bench.program, "--json", "--census", "-", "--device", device, *options],
        input=json.dumps(census), capture_output=True, text=True).stdout
    return json.loads(report)["plan"]["forecast"]["rtf"]


def forecast_seconds(bench: Bench, census: dict, device: str, model: Path) -> float:
    return (forecast_rtf(bench, census, device, "--engine", "llama", "--model", model)
            / ORPHEUS_TOKENS_PER_SECOND)


def real_seconds(measured: dict, device: str, model: Path) -> float:
    where = (["-dev", "none", "-ngl", 0, "-t", measured["threads"], "-n", 8]
             if device == "cpu" else ["-ngl", 99, "-n", 128])
    (run,) = json.loads(output("llama-bench", "-m", model, "-p", 0, "-r", 3, "-o", "json", *where))
    return 1 / median(run["samples_ts"])


def hold_forecast(bench: Bench, device: str, shapes: Sequence[tuple], rounds: int) -> None:
    """Compare the forecast with llama-bench. Models alternate, so load affects them equally."""
    need("llama-bench")
    sys.path.append(str(TESTS))
    import models

    with tempfile.TemporaryDirectory() as directory:
        times: dict[Path, list[tuple[float, float]]] = {
            models.llama(Path(directory, f"orpheus-{n}.gguf"), *shape, weights=True): []
            for n, shape in enumerate(shapes)}
        os.sync()
        for _ in range(rounds):
            for model, seen in times.items():
                census = measure(bench, device)
                seen.append((real_seconds(figures(census, device), device, model),
                             forecast_seconds(bench, census, device, model)))
    errors = []
    for (quant, width, blocks, *_), seen in zip(shapes, times.values()):
        real, forecast = zip(*seen)
        errors.append(median(forecast) / median(real) - 1)
        print(f"  {quant:4} {blocks:2} x {width:4} {median(real) * 1e3:8.2f} ms, from "
              f"{min(real) * 1e3:.2f} to {max(real) * 1e3:.2f}; forecast "
              f"{median(forecast) * 1e3:.2f} ms, {errors[-1]:+.0%}")
    bench.target("the worst error", 100 * max(abs(error) for error in errors), 25, "%")


def cpu_forecast(bench: Bench) -> None:
    """Use many rounds, because a virtual machine shares memory bandwidth with other guests."""
    hold_forecast(bench, "cpu", CPU_MODELS, 15)


def gpu_forecast(bench: Bench) -> None:
    hold_forecast(bench, first_gpu(bench), GPU_MODELS, 3)


def find_rig(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    rig = Path(os.environ.get("TTS_RIGS") or cache / "tts-preflight-rigs") / name
    if not rig.is_dir():
        raise Unavailable(f"the {name} rig is not built; run: make rig-{name}")
    return rig


def onnx_forecast(bench: Bench) -> None:
    """Compare the forecast with real Piper voices and Kokoro (downloaded on the first run)."""
    rig = find_rig("voices")
    kokoro = Path(output(rig / "bin/hf", "download", KOKORO, "onnx/model.onnx",
                         "tokenizer.json").splitlines()[-1])
    # For each model: its tts-preflight options, its file, and its tokenizer if it has one.
    models: dict[str, tuple[list[Any], Path, list[Path]]] = {
        name: (["--engine", "piper", "--model", rig / f"voices/{name}.onnx"],
               rig / f"voices/{name}.onnx", []) for name in PIPER_VOICES}
    models["Kokoro-82M"] = (["--engine", "speaches"], kokoro / "onnx/model.onnx",
                            [kokoro / "tokenizer.json"])
    factors: dict[str, list[tuple[float, float]]] = {name: [] for name in models}
    for _ in range(ROUNDS):
        for name, (options, file, tokenizer) in models.items():
            census = measure(bench, "cpu")
            real = output(rig / "bin/python", Path(__file__).with_name("onnx_speaker.py"), file,
                          figures(census, "cpu")["threads"], *tokenizer)
            factors[name].append((float(real), forecast_rtf(bench, census, "cpu", *options)))
    errors = []
    for name, seen in factors.items():
        measured, forecast = (median(column) for column in zip(*seen))
        errors.append(forecast / measured - 1)
        print(f"  {name:24} real-time factor {measured:.3f}; forecast {forecast:.3f}, "
              f"{errors[-1]:+.0%}")
    bench.target("the worst error", 100 * max(abs(error) for error in errors), 25, "%")


# Runs in a network namespace of its own. $1 is the rig, and $2 is tts-preflight.
SPEAK_AND_VERIFY = """
ip link set lo up
"$1/bin/python" -m wyoming_piper --uri tcp://127.0.0.1:10200 --data-dir "$1/voice" \\
    --voice en_US-ljspeech-medium >&2 &
"$2" verify --json --engine piper --url tcp://127.0.0.1:10200 --pid $! --wait 60
kill $!
"""


def realtime(bench: Bench) -> None:
    """The real Piper has to pass verify.realtime under the default limit."""
    need("unshare", "ip")
    report = json.loads(output("unshare", "--net", "sh", "-c", SPEAK_AND_VERIFY, "sh",
                               find_rig("whisper"), bench.program))
    (finding,) = [found for found in report["findings"] if found["rule"] == "verify.realtime"]
    print(f"  {finding['status']}: {finding['message']}")
    bench.missed |= finding["status"] != "pass" or not report["proven"]
