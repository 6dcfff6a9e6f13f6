"""image.probe-operations, with a script that replays what the real test-backend-ops printed.

The logs are of ggml 0.21.0 on lavapipe, behind tests/mocks/faulty-layer.c.
"""

import re
from pathlib import Path

import pytest

import models
from hosts import GiB, MiB

LOGS = Path(__file__).with_name("operations")
RULE = "image.probe-operations"
HEALTHY = {"MUL_MAT": "cat passes.log", "GET_ROWS": "cat lookups.log",
           "MUL_MAT_ID": "cat experts.log"}


@pytest.fixture
def probe(host):
    host.gpu = host.nvidia()
    host.script("/srv/build/tts-server", "")
    for log in LOGS.iterdir():
        host.write(f"/srv/logs/{log.name}", log.read_bytes())

    def check(*args, place="bin/test-backend-ops", **commands):
        cases = "".join(f"{name}) {command} ;;\n"
                        for name, command in {**HEALTHY, **commands}.items())
        host.script(f"/srv/build/{place}", f"cd /srv/logs\ncase $5 in\n{cases}esac")
        return host.check("--runtime", "none", "--rootful", "--entrypoint", "/srv/build/tts-server",
                          "--device", host.gpu.id, "--probe-image", *args)
    return check


def asked(host):
    """Return {operation: (device, pattern)} for the logged calls of test-backend-ops."""
    return {call.split()[5]: (call.split()[3], call.split()[7])
            for call in host.log("test-backend-ops")}


@pytest.mark.parametrize("place", ["test-backend-ops", "bin/test-backend-ops"])
def test_it_is_asked_for_the_types_of_the_model(host, probe, tmp_path, place):
    model = models.gguf(tmp_path / "model.gguf", "llama", {
        "a": ("Q4_K", 256, 4), "b": ("Q6_K", 256, 4), "c": ("F32", 8)})
    finding = probe("--engine", "llama", "--model", model, place=place).rule(RULE)
    device, pattern = asked(host)["MUL_MAT"]
    case = "type_a=%s,type_b=f32,m=16,n=1,k=256,bs=[1,1],nr=[1,1],per=[0,1,2,3]"

    assert finding["status"] == "pass" and "passed 12 cases on CUDA0" in finding["message"]
    assert (device, set(asked(host))) == ("CUDA0", {"MUL_MAT", "GET_ROWS"})
    assert [name for name in ("f32", "f16", "q4_0", "q4_K", "q6_K", "iq4_K")
            if re.search(pattern, case % name)] == ["f32", "q4_K", "q6_K"]


def test_experts_are_tested_where_the_model_has_them(host, probe, tmp_path):
    model = models.gguf(tmp_path / "model.gguf", "llama",
                        {"blk.0.ffn_up_exps.weight": ("Q4_K", 256, 4, 2)})
    finding = probe("--engine", "llama", "--model", model).rule(RULE)

    assert "expert routing" in finding["message"] and "MUL_MAT_ID" in asked(host)


@pytest.mark.parametrize("command, status, said", [
    ("cat wrong.log; exit 1", "fail", "with q4_K weights: test-backend-ops fails 1 of 8 cases"),
    ("cat aborted.log; kill -ABRT $$", "fail", "crashes in matrix products (MUL_MAT) on CUDA0"),
    ("cat device-lost.log; kill -ABRT $$", "fail", '(Aborted): "ggml_vulkan: device lost on'),
    ("cat no-device.log", "unknown", "finds no device CUDA0"),
    ("echo hello", "unknown", "has no result for matrix products"),
    ("echo CUDA error: out of memory; kill -ABRT $$", "unknown", "ran out of memory"),
    ("echo error while loading shared libraries; exit 127", "unknown", "does not run"),
    ("sed 's/q4_K\\(.*\\): .*/q4_K\\1: not supported [CUDA0] /' passes.log", "warn",
     "no kernel for matrix products (MUL_MAT) on CUDA0 with q4_K")])
def test_each_way_to_go_wrong_is_one_finding(host, probe, command, status, said):
    host.program("sed")
    report = probe(MUL_MAT=command)
    finding = report.rule(RULE)

    assert finding["status"] == status and said in finding["message"] and finding["fix"]
    assert report.answers()["code"] != "yes" and "\x1b" not in finding["message"]


def test_a_kernel_that_hangs_is_stopped(probe):
    report = probe("--timeout", 6, MUL_MAT="cat aborted.log; exec sleep 100")

    assert report.rules("unknown") & {RULE, "image.probe"} and report.status(RULE) != "pass"


def test_a_build_without_it(probe):
    report = probe(place="elsewhere/test-backend-ops")

    assert report.status(RULE) == "skip" and "GGML_BUILD_TESTS" in report.rule(RULE)["message"]


def test_a_full_gpu_is_left_alone(host, probe):
    host.gpu = host.nvidia("0000:02:00.0", vram=(24 * GiB, 24 * GiB - 512 * MiB))

    assert "only 512 MiB is free" in probe().rule(RULE)["message"] and asked(host) == {}
