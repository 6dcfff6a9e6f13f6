"""Tests the calculation of model sizes, and the model.* and engine.* rules."""

import json

import pytest

import models
from hosts import GiB, MiB


def check(host, *files, args=()):
    return host.check("--no-container", *(w for f in files for w in ("--model", f)), *args)


def test_need_is_weights_cache_and_allowance_in_any_order(host, tmp_path):
    talker, codec = models.qwentts(tmp_path)
    report = check(host, codec, talker)

    assert report["plan"].items() >= {
        "weight_bytes": 1280 * MiB, "kv_cache_bytes": 896 * MiB, "compute_bytes": 3456 * MiB,
        "need_bytes": 5632 * MiB, "need_source": "models"}.items()
    assert "KV cache 896" in report.rule("memory.fit")["message"]
    assert report.status("model.file") == "pass" and report.returncode == 0
    assert check(host, codec, talker, args=["--need", "1G"])["plan"]["need_bytes"] == GiB


@pytest.mark.parametrize("damage, said", [
    (lambda f: f.write_bytes(f.read_bytes()[:-100]), "cut off"),
    (lambda f: f.write_bytes(f.read_bytes()[:40]), "cut off inside its header"),
    (lambda f: f.write_text("version https://git-lfs.github.com/spec/v1\noid x\n"), "Git LFS"),
    (lambda f: f.write_text("<!DOCTYPE html>\n<html></html>\n"), "HTML page"),
    (lambda f: f.write_text(""), "empty"),
    (lambda f: f.unlink(), "No such file"),
])
def test_a_bad_file_is_named_with_its_cause(host, tmp_path, damage, said):
    model = models.gguf(tmp_path / "m.gguf", "llama")
    damage(model)
    report = check(host, model, args=["--engine", "llama"])

    assert report.rules("fail") == {"model.file"}
    assert report.rule("model.file")["file"] == str(model)
    assert said in report.rule("model.file")["message"]


def test_a_missing_shard(host, tmp_path):
    first = models.gguf(tmp_path / "m-00001-of-00002.gguf", "llama", metadata={"split.count": 2})
    finding = check(host, first, args=["--engine", "llama"]).rule("model.file")

    assert "m-00002-of-00002.gguf is missing" in finding["message"]


def test_the_wrong_architecture_and_a_missing_codec(host, tmp_path):
    talker, codec = models.qwentts(tmp_path)
    stranger = models.gguf(tmp_path / "other.gguf", "llama")

    assert "needs a codec" in check(host, talker).rule("model.roles")["message"]
    assert "of architecture llama" in check(host, talker, codec,
                                            stranger).rule("model.roles")["message"]


@pytest.mark.parametrize("closed", ["private", "private/m.gguf"])
def test_a_model_that_the_service_cannot_read(host, tmp_path, closed):
    host.user("tts")
    (tmp_path / "link.gguf").symlink_to(models.gguf(tmp_path / "private/m.gguf", "llama"))
    args = ["--engine", "llama", "--user", "tts"]

    assert check(host, "link.gguf", args=args).status("model.access") == "pass"
    (tmp_path / closed).chmod(0o700)
    finding = check(host, "link.gguf", args=args).rule("model.access")
    assert finding["status"] == "fail"
    assert finding["fix"]["commands"][0].endswith(str(tmp_path / closed))


@pytest.mark.parametrize("rows, status", [(16383, "pass"), (16384, "fail")])
def test_a_tensor_against_the_allocation_limit(host, tmp_path, rows, status):
    host.amdgpu().vulkan()
    model = models.gguf(tmp_path / "m.gguf", "llama", {"big": ("F32", 65536, rows)})

    assert check(host, model, args=["--engine", "llama"]).status("model.allocation") == status


@pytest.mark.parametrize("tensor, said", [
    (("Q4_0", 256, 32768), None),
    (("Q4_K", 256, 256), "Q4_K"),
    (("Q8_0", 256, 32769), "32769 rows"),
    (("F16", 65536, 32768), "session"),
])
def test_hexagons_limits_only_warn(host, tmp_path, tensor, said):
    host.hexagon()
    model = models.gguf(tmp_path / "m.gguf", "llama", {"w": tensor})
    report = check(host, model, args=["--engine", "llama"])

    assert report.returncode == 0
    assert [said in f["message"] for f in report.all("model.limits")] == ([True] if said else [])


@pytest.mark.parametrize("kind, status", [("F32", None), ("F16", "warn")])
def test_inflect_is_fp32_only(host, tmp_path, kind, status):
    model = models.gguf(tmp_path / "m.gguf", "audiocpp", {"w": (kind, 32, 32)})

    assert check(host, model, args=["--engine", "inflect"]).status("model.limits") == status


def faults(report):
    return {f["evidence"]["fault"]: f["status"] for f in report.all("engine.fault")}


def test_zonos2_prefers_cuda_warns_on_vulkan_and_refuses_an_igpu(reference):
    def zonos2(*args):
        return check(reference, args=["--engine", "zonos2", *args])

    assert (zonos2()["plan"]["backend"], faults(zonos2())) == ("cuda", {})
    assert faults(zonos2("--backend", "vulkan")) == {"vulkan-runaway": "warn"}
    assert "skips integrated GPUs" in zonos2("--device", "igpu").rule("device.select")["message"]


def test_an_unconfirmed_fault_says_so(host):
    host.amdgpu_discrete()

    assert "(unconfirmed; " in check(host, args=["--engine", "zonos2"]).all(
        "engine.fault")[-1]["message"]


@pytest.mark.parametrize("stops, lacking", [([151645, 151643], True), ([151645, 151670], False)])
def test_neutts_stop_token(host, tmp_path, stops, lacking):
    host.xdna()
    (tmp_path / "air").mkdir()
    args = ["--engine", "neutts-ryzenai"]

    assert "genai_config.json" in check(host, "air", args=args).rule("model.roles")["message"]
    (tmp_path / "air/genai_config.json").write_text(json.dumps({"model": {"eos_token_id": stops}}))
    assert set(faults(check(host, "air/", args=args))) == \
        {"silent-fallback", *["stop-token"] * lacking}


def test_an_unknown_architecture_is_told(host):
    host.nvidia(nvml=False)

    assert "CMAKE_CUDA_ARCHITECTURES" in check(host).rule("engine.arch")["message"]
