"""verify --unit, on constructed hosts."""

import contextlib
import json

import pytest

from hosts import GiB

from .engines import (ELSEWHERE, IDLE, STOPPED, WORKING, cpu_work, device_work, meanwhile, outcome,
                      undisturbed)
from .servers import Speaker

UNITS = "/home/tts/.config/containers/systemd"


def generate(host, port, *args):
    result = host.run("generate", "--print", "quadlet", "--port", port, *args, user="tts")
    assert result.returncode == 0, result.stderr
    host.write(f"{UNITS}/tts-engine.container", result.stdout)


def start(host, name="tts-engine"):
    """Start the engine in a container, with conmon and a pasta whose open files are unreadable."""
    engine = host.process("tts-server", user="tts", unit=f"{name}.service", container=True)
    runtime = f"{engine.cgroup.rpartition('/')[0]}/runtime"
    host.process("conmon", user="tts", cgroup=runtime)
    host.mkdir(f"/proc/{host.process('pasta.avx2', user='tts', cgroup=runtime).pid}/fd", mode=0)
    return engine


def verify(host, *args, user="tts"):
    return undisturbed(lambda window: host.report("verify", "--window", window, "--runs", 1,
                                                  "--max-rtf", 1000, *args, user=user))


@pytest.mark.parametrize("args, user", [([], "tts"), (["--unit", "tts-engine.service"], "tts"),
                                        (["--user", "tts"], "root")])
def test_a_generated_unit_tells_all(reference, args, user):
    engine = start(reference)
    with Speaker("inflect", on_speak=device_work(engine, reference.igpu)) as server:
        generate(reference, server.server_port, "--engine", "inflect", "--device", "igpu")
        report = verify(reference, *args, user=user)

    assert outcome(report) == WORKING and report.status("verify.speech") == "pass"
    assert [report["plan"][key] for key in ("engine", "backend", "device")] == [
        "inflect", "vulkan", reference.igpu.id]
    assert [p["pid"] for p in report.rule("verify.residency")["evidence"]["processes"]] == [
        engine.pid]


def test_passive_sends_nothing(reference):
    start(reference).open(reference.igpu, gtt=GiB)
    with Speaker() as server:
        generate(reference, server.server_port, "--device", "igpu")
        report = verify(reference, "--passive")

    assert outcome(report) == IDLE and server.requests == []
    assert report.status("verify.speech") == "skip"


def test_the_port_of_a_stopped_unit_is_not_asked(reference):
    with Speaker() as server:
        generate(reference, server.server_port, "--device", "igpu")
        report = verify(reference)

    assert outcome(report) == STOPPED and server.requests == []
    assert report.rule("verify.residency")["fix"]["commands"] == [
        "journalctl -b _SYSTEMD_USER_UNIT=tts-engine.service"]


def test_a_unit_for_the_cpu(reference):
    with Speaker(on_speak=cpu_work(start(reference))) as server:
        generate(reference, server.server_port, "--backend", "cpu")
        assert outcome(verify(reference)) == WORKING


def test_an_engine_without_a_speech_route_is_watched(reference):
    with Speaker() as server, meanwhile(device_work(start(reference), reference.igpu)):
        generate(reference, server.server_port, "--engine", "llama", "--device", "igpu")
        assert outcome(verify(reference)) == WORKING
    assert server.requests == []


def test_a_profile_of_ones_own(reference, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "mine", "extends": "generic",
        "speech": {"path": "/tts/generate", "body": {"format": "wav"}, "keys": {"text": "text"}}}))
    with Speaker("zonos2", on_speak=device_work(start(reference), reference.igpu)) as server:
        generate(reference, server.server_port, "--engine", "mine.json", "--device", "igpu")
        untold, told = verify(reference), verify(reference, "--engine", "mine.json")

    assert "mine is not a built-in engine" in untold.stderr and untold.returncode == 1
    assert outcome(told) == WORKING


@pytest.mark.parametrize("lines, speech", [
    ("PublishPort={port}:9000", "pass"),
    ("PublishPort=0.0.0.0:{port}:9000/tcp\nPublishPort=53:53/udp", "pass"),
    ("PublishPort=127.0.0.1:{other}:9100\nPublishPort=127.0.0.1:{port}:8080", "pass"),
    ("PodmanArgs=-p {port}:9000", "pass"),
    ("PublishPort={other}:9100\nPublishPort={port}:9000", "skip"),
    ("PublishPort={port}", "skip"),
    ("PublishPort=127.0.0.1::{port}", "skip"),
    ("Network=host", "skip"),
    ("Network=host\nExec=--host 127.0.0.1 --port {port}", "pass"),
])
def test_the_port_of_a_unit_of_ones_own(reference, lines, speech):
    work = device_work(start(reference, "voice"), reference.igpu)
    # When verify sends requests, the engine works during each one. When verify only watches, the
    # engine must work in the background.
    with Speaker("generic", on_speak=work) as server, Speaker() as other, \
            meanwhile(work) if speech == "skip" else contextlib.nullcontext():
        reference.write(f"{UNITS}/voice.container", "[Container]\nImage=x\n" + lines.format(
            port=server.server_port, other=other.server_port))
        report = verify(reference, "--unit", "voice")

    assert outcome(report) == WORKING and report["plan"]["engine"] == "generic"
    assert (report.status("verify.speech"), other.requests) == (speech, [])


@pytest.mark.parametrize("line, expected", [
    ("AddDevice=/dev/dri/renderD129", WORKING),
    ("AddDevice=/dev/dri", WORKING),
    ("AddDevice=-/dev/dri/renderD128:/dev/dri/renderD129", ELSEWHERE),
    ("PodmanArgs=--device nvidia.com/gpu=0", ELSEWHERE),
])
def test_the_device_of_a_unit_of_ones_own(reference, line, expected):
    reference.write(f"{UNITS}/voice.container", f"[Container]\nImage=x\nServiceName=say\n{line}\n")
    with meanwhile(device_work(start(reference, "say"), reference.igpu)):
        assert outcome(verify(reference, "--unit", "voice")) == expected
        assert outcome(verify(reference, "--unit", "voice", "--device", "igpu")) == WORKING


def test_a_plain_system_service(host):
    gpu = host.intel_gpu()
    with meanwhile(device_work(host.process("piper", unit="piper.service"), gpu)):
        assert outcome(verify(host, "--unit", "piper", user="root")) == WORKING


@pytest.mark.parametrize("given", [["--env", "API_KEY=own-key-1"],
                                   ["--exec", "--api-key own-key-1"]])
def test_the_units_own_key_goes_to_its_own_port_alone(reference, given):
    engine = start(reference)
    reference.directory.chmod(0o777)
    with Speaker(on_speak=cpu_work(engine), key="own-key-1") as server:
        reference.run("generate", "--engine", "generic", "--device", "cpu", "--output-dir", "out",
                      "--port", server.server_port, *given, user="tts")
        for file in (reference.directory / "out").glob("tts-engine.*"):
            reference.write(f"{UNITS}/{file.name}", file.read_text())
        own = verify(reference)
        other = verify(reference, "--unit", "tts-engine", "--url", server.url)

    assert own.status("verify.speech") == "pass" and other.status("verify.speech") == "fail"
