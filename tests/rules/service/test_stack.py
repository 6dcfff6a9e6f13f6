"""Speech-to-text and LLM servers beside a speech engine, and the memory that they all share."""

import json

import pytest

from hosts import GiB, MiB
from rules.docker.compose import NVIDIA, service

from .conftest import KOKORO, PIPER, make_host
from .test_answers import project

WHISPER = "lscr.io/linuxserver/faster-whisper:gpu"
WYOMING = "rhasspy/wyoming-whisper"
WHISPER_CPP = "ghcr.io/ggml-org/whisper.cpp:main-cuda"
VLLM = "vllm/vllm-openai:latest"


def other(name, image, *lines):
    return f"  {name}:\n    image: {image}\n" + "".join(f"    {line}\n" for line in lines)


def segments(report):
    (share,) = report["memory"]
    return {segment["name"].split("-")[-2]: segment for segment in share["services"]}


def beside_kokoro(host, *neighbors):
    return project(host, service(NVIDIA, image=KOKORO) + "".join(neighbors))


# The `least` values are the figures that the servers' authors report.
@pytest.mark.parametrize("image, line, engine, least, most", [
    (WHISPER, "environment: [WHISPER_MODEL=large-v3]", "faster-whisper", 4525e6, 5200e6),
    (WHISPER, "environment: [WHISPER_MODEL=turbo]", "faster-whisper", 2537e6, 3100e6),
    (WHISPER, "environment: [WHISPER_MODEL=tiny-int8]", "faster-whisper", 500e6, 1000e6),
    ("localhost/stt", "command: python3 -m wyoming_faster_whisper --model=large-v3 --device cuda"
     " --compute-type int8_float16", "wyoming-faster-whisper", 2953e6, 3500e6),
    ("localhost/stt", "command: sh -c 'python3 -m wyoming_faster_whisper --device cuda"
     " --model large-v3'", "wyoming-faster-whisper", 4525e6, 5200e6),
    (WHISPER_CPP, 'command: ["whisper-server -m /models/ggml-medium.bin"]', "whisper.cpp",
     2100e6, 3000e6),
    (VLLM, "command: --model a/b-0.5B --gpu_memory_utilization 0.25", "vllm", 6 * GiB, 6 * GiB)])
def test_a_servers_requirement_follows_its_model(stocked, image, line, engine, least, most):
    report = beside_kokoro(stocked, other("second", image, NVIDIA, line))
    row = report["services"][1]

    assert least <= segments(report)["second"]["bytes"] <= most
    assert row["engine"] == engine
    assert report.answers(row["name"])["fits"] == ("open" if engine == "vllm" else "yes")


@pytest.mark.parametrize("image, line", [
    (WHISPER, "environment: [WHISPER_MODEL=someone/database]"), ("ollama/ollama", "tty: true"),
    (VLLM, "command: --gpu-memory-utilization plenty"),
    ("ghcr.io/ggml-org/llama.cpp:server-cuda", "command: -hf someone/model")])
def test_an_unknown_requirement_is_shown_as_unknown(stocked, image, line):
    report = beside_kokoro(stocked, other("second", image, NVIDIA, line))

    assert segments(report)["second"]["bytes"] is None
    assert {report.answers(row["name"])["fits"] for row in report["services"]} == {"open"}
    assert "needs an unknown amount" in stocked.run("audit", "compose.yaml").stdout


@pytest.mark.parametrize("gibibytes, status, ending", [(8, "fail", "short"), (12, "pass", "left")])
def test_the_stack_has_to_fit_as_a_whole(tmp_path, gibibytes, status, ending):
    host = make_host(tmp_path, vram=(gibibytes * GiB, 0))
    report = beside_kokoro(
        host, other("stt", WHISPER, NVIDIA, "environment: [WHISPER_MODEL=large-v3]"))
    (bar,) = [line for line in host.run("audit", "compose.yaml").stdout.splitlines()
              if line.startswith("  [")]

    assert report.status("memory.shared") == status
    assert bar.endswith(ending) and 12 <= bar.count("A") < bar.count("B") <= 22


def test_vllm_takes_nine_tenths_of_the_card_by_default(stocked):
    assert beside_kokoro(stocked, other("llm", VLLM, NVIDIA)).status("memory.shared") == "fail"


@pytest.mark.parametrize("arguments, fits", [
    ("--model a/Llama-3.1-70B-Instruct", "no"), ("--model a/Llama-4-Scout-17B-16E-FP8", "open"),
    ("--model a/Qwen3-4B --max-model-len 262144", "open"),
    ("--model a/Qwen3-14B-AWQ", "open"), ("--model a/Qwen3-8B", "open"), ("--model a/b", "open"),
    ("--model a/Llama-3.1-70B --tensor-parallel-size 8", "open")])
def test_vllms_model_has_to_fit_in_its_share(stocked, arguments, fits):
    report = project(stocked, service(NVIDIA, f"command: {arguments}", image=VLLM))

    assert report.answers()["fits"] == fits
    if fits == "no":
        assert report.rule("memory.shared")["fix"]["summary"].startswith("use smaller models")


@pytest.mark.parametrize("image, line", [
    ("lscr.io/linuxserver/faster-whisper:latest", "environment: [WHISPER_MODEL=large-v3]"),
    (WHISPER_CPP, "command: whisper-server -m ggml-large-v3.bin --no-gpu")])
def test_a_server_on_the_cpu_uses_ram_and_is_told_that_its_gpu_is_idle(tmp_path, image, line):
    report = project(make_host(tmp_path, vram=(2 * GiB, 0)), service(NVIDIA, line, image=image))

    assert report.status("engine.cpu") == "warn"
    assert "RAM" in report.rule("memory.shared")["message"] and not report.rules("fail")


@pytest.mark.parametrize("command, engine", [
    ("/usr/local/bin/ollama serve", "ollama"), ("/opt/vllm/bin/vllm serve a/b-1B", "vllm"),
    ("/opt/wyoming-faster-whisper/script/run --model tiny", "wyoming-faster-whisper")])
def test_a_server_without_a_container_needs_no_device_passed(stocked, command, engine):
    stocked.script(command.split()[0], "exit")
    stocked.write("/srv/s.service", f"[Service]\nExecStart={command}\n")
    report = stocked.report("audit", "/srv/s.service")

    assert report["services"][0]["engine"] == engine
    assert "unit.device" not in report.rules("fail", "warn")


def test_a_server_that_is_built_for_cuda_is_offered_the_nvidia_card(stocked):
    stocked.amdgpu()
    finding = project(stocked, service(image="ollama/ollama")).rule("unit.device")

    assert "nvidia" in json.dumps(finding["fix"])


@pytest.mark.parametrize("gibibytes, status", [(5, "pass"), (21, "warn")])
def test_ollama_counts_by_its_largest_model(stocked, gibibytes, status):
    for name, size in ("small/1b", GiB), ("large/latest", gibibytes * GiB):
        stocked.write(f"/srv/ollama/models/manifests/hub/library/{name}",
                      json.dumps({"layers": [{"size": size}, {"size": 100}]}))
    report = beside_kokoro(
        stocked, other("llm", "ollama/ollama", NVIDIA, "volumes: [/srv/ollama:/root/.ollama]"))

    assert gibibytes * GiB < segments(report)["llm"]["bytes"] < (gibibytes + 2) * GiB
    assert report.status("memory.shared") == status


def test_services_on_the_cpu_share_ram_and_a_database_has_no_segment(stocked):
    content = (service("command: --voice v", image=PIPER) + other("db", "postgres")
               + other("stt", WYOMING, "command: --model medium"))

    assert list(segments(project(stocked, content))) == ["tts", "stt"]
    stocked.memory(available=3 * GiB)
    assert project(stocked, content).status("memory.shared") == "fail"


def test_a_transcriber_needs_room_under_its_own_limit(stocked):
    def limited(limit):
        return project(stocked, service("command: --model small-int8", f"mem_limit: {limit}",
                                        image=WYOMING))

    assert limited("200m").status("memory.limit") == "fail"
    assert "memory.limit" not in limited("2g").rules("fail", "warn")


def test_a_client_that_mentions_a_server_is_not_that_server(stocked):
    report = beside_kokoro(stocked, other("ui", "localhost/ui", "command: ui --backend ollama"))

    assert len(report["services"]) == 1 and "memory" not in report


def test_a_running_service_counts_once_by_what_it_holds(tmp_path):
    host = make_host(tmp_path, vram=(12 * GiB, 7 * GiB))
    quadlet = ("[Container]\nImage={}\nAddDevice=nvidia.com/gpu=all\n{}\n"
               "[Install]\nWantedBy=default.target\n")
    host.write("/etc/containers/systemd/x-tts-1.container", quadlet.format(KOKORO, ""))
    host.write("/etc/containers/systemd/x-stt-1.container",
               quadlet.format(WHISPER, "Environment=WHISPER_MODEL=large-v3"))
    host.gpu.tenant(host.process("python3", unit="x-stt-1.service", container=True), 6000 * MiB)
    report = host.report("audit")
    stt, tts = segments(report)["stt"], segments(report)["tts"]

    assert (stt["counted"], stt["bytes"]) == ("held", 6000 * MiB)
    assert (tts["counted"], tts["bytes"]) == ("needed", 4 * GiB)
    assert "memory.shared" not in report.rules("fail", "warn")
    assert "other programs hold 1.1 GiB" in host.run("audit").stdout
