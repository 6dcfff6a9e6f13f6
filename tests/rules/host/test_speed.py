"""Tests the speed forecast on the reference host, with measurements written into its census."""

import json

import pytest

import models
from hosts import EXAMPLE, Report, run

IGPU, DGPU, NPU = "0000:c5:00.0", "0000:01:00.0", "0000:c6:00.1"
# Two measurements of an H200: one by this project, and an earlier one by a simpler program.
H200 = [{"read_bytes_per_second": 4450 * 10**9, "dispatch_seconds": 2.33e-6,
         "record_seconds": 1.35e-6, "submit_seconds": 45e-6},
        {"read_bytes_per_second": 4400 * 10**9, "dispatch_seconds": 2.3e-6,
         "submit_seconds": 60e-6}]
# Measured with qwentts.cpp on an H200: (megabytes read per frame, milliseconds per frame).
ON_H200 = [(931, 7.27), (1758, 7.33), (1495, 7.51), (2824, 7.85)]
# The same figures for an RTX PRO 6000 under CUDA and under Vulkan, from the logs in qwentts.cpp's
# repository.
ON_PRO_6000 = [(1495, 4.79), (2824, 5.58), (5316, 6.85), (10632, 9.93),
               (1495, 5.78), (2824, 6.39), (5316, 8.17), (10632, 11.46)]


def gigabytes(n, **more):
    return {"read_bytes_per_second": n * 10**9, **more}


def census(measured):
    document = json.loads(EXAMPLE.read_text())
    for holder in (document["host"], *document["devices"]):
        if holder.get("id", "cpu") in measured:
            holder["measured"] = measured[holder.get("id", "cpu")]
    return json.dumps(document)


def check(measured, *args):
    return Report(run("--json", "--census", "-", *args, input=census(measured)))


def talker(directory, megabytes):
    norms = [f"{stage}.blk.{n}.attn_norm.weight"
             for stage, layers in (("talker", 28), ("code_pred", 5))
             for n in range(layers)]
    return models.gguf(directory / "talker.gguf", "qwen3-tts", {
        **dict.fromkeys(norms, ("F32", 8)), "talker.codec_head.weight": ("F32", 250_000, megabytes),
        "talker.text_embd.weight": ("F32", 250_000, 500)})


def assert_holds(report, rtf):
    forecast = report["plan"]["forecast"]
    assert forecast["rtf_low"] <= rtf <= forecast["rtf_high"] <= 2.5 * forecast["rtf_low"]


@pytest.mark.parametrize("measured", H200)
@pytest.mark.parametrize("megabytes, milliseconds", ON_H200)
def test_the_range_holds_qwentts_on_an_h200(tmp_path, measured, megabytes, milliseconds):
    report = check({DGPU: measured}, "--device", DGPU, "--model", talker(tmp_path, megabytes))
    forecast = report["plan"]["forecast"]

    assert_holds(report, milliseconds / 80)
    assert (forecast["layer_passes"], forecast["bytes_per_frame"] // 10**6) == (103, megabytes)
    assert (forecast["limited_by"], forecast["source"]) == ("latency", "measured")
    assert "a smaller quantization gains nothing" in report.rule("speed.realtime")["message"]


@pytest.mark.parametrize("megabytes, milliseconds", ON_PRO_6000)
def test_the_range_holds_qwentts_by_a_data_sheet(tmp_path, megabytes, milliseconds):
    report = check({}, "--device", DGPU, "--bandwidth", "1790GB", "--model",
                   talker(tmp_path, megabytes))

    assert_holds(report, milliseconds / 80)
    assert report["plan"]["forecast"]["source"] == "stated"


@pytest.mark.parametrize("frames_a_second", [270, 300])
def test_the_range_holds_zonos2_on_an_h100(frames_a_second):
    report = check({DGPU: {"rated_bytes_per_second": 3350 * 10**9}}, "--device", DGPU, "--engine",
                   "zonos2")

    assert_holds(report, 86.13 / frames_a_second)
    assert report["plan"]["forecast"]["source"] == "driver"


@pytest.mark.parametrize("bandwidth, status, words", [
    (900, "pass", "for Orpheus 3B"), (400, "warn", "would keep up"),
    (100, "fail", "will not keep up")])
def test_it_fails_only_when_the_hopeful_end_is_too_slow(bandwidth, status, words):
    args = ({IGPU: gigabytes(bandwidth)}, "--device", IGPU, "--engine", "llama", "--need", "1GiB")
    finding = check(*args).rule("speed.realtime")

    assert finding["status"] == status and words in json.dumps(finding)
    assert check(*args, "--gate").status("speed.realtime") is None


def test_a_figure_from_a_busy_device_fails_nothing():
    finding = check({IGPU: gigabytes(100, low="it was already 80% busy")},
                    "--device", IGPU, "--engine", "llama").rule("speed.realtime")

    assert finding["status"] == "warn" and "80% busy" in finding["message"]


def test_no_forecast_is_guessed(tmp_path):
    stranger = models.gguf(tmp_path / "orpheus.gguf", "llama")
    for measured, args, status in (
            ({}, [], None), ({IGPU: gigabytes(200)}, ["--engine", "generic"], None),
            ({}, ["--engine", "generic", "--bandwidth", "200GB"], "skip"),
            ({}, ["--engine", "llama", "--model", stranger, "--bandwidth", "200GB"], "unknown")):
        report = check(measured, "--device", IGPU, *args)
        assert (report["plan"]["forecast"], report.status("speed.realtime")) == (None, status)


@pytest.mark.parametrize("tied", [False, True])
def test_an_embedding_table_is_read_only_as_the_output_layer(tmp_path, tied):
    model = models.llama(tmp_path / "orpheus.gguf", "F16", 1024, 2, 1024, 100_000, tied)
    forecast = check({IGPU: gigabytes(200)}, "--device", IGPU, "--engine", "llama", "--model", model
                     )["plan"]["forecast"]

    assert forecast["bytes_per_frame"] == pytest.approx(2 * 1024 * (100_000 + 2 * 6 * 1024),
                                                        rel=1e-3)


def test_the_faster_device_is_recommended_and_the_table_says_why():
    args = ("--engine", "llama", "--backend", "vulkan", "--need", "1GiB")
    measured = {IGPU: gigabytes(900), DGPU: gigabytes(100)}
    table = run("--census", "-", *args, input=census(measured)).stdout

    assert [check(m, *args)["plan"]["device"] for m in ({}, measured)] == [DGPU, IGPU]
    assert "SPEED" in table and table.count("RTF ") >= 2


def test_a_codec_counts_on_the_cpu():
    slow, fast = (check({"cpu": gigabytes(75, multiply_adds_per_second=rate * 10**9)}, "--device",
                        "cpu"
                        )["plan"]["forecast"] for rate in (50, 2000))

    assert (slow["limited_by"], fast["limited_by"]) == ("compute", "bandwidth")
    # The logs in qwentts.cpp's repository show 21.55 ms per frame on 16 threads of a Zen 4.
    assert fast["rtf_low"] <= 21.55 / 80 <= fast["rtf_high"]


def test_a_quant_that_is_hard_to_unpack_is_no_faster_on_few_cores(tmp_path):
    measured = {"cpu": gigabytes(100, multiply_adds_per_second=50 * 10**9)}
    q4, q6, q8 = (check(measured, "--device", "cpu", "--engine", "llama", "--model",
                        models.llama(tmp_path / "orpheus.gguf", kind, 1024, 8, 4096, 32000)
                        )["plan"]["forecast"]["rtf"] for kind in ("Q4_K", "Q6_K", "Q8_0"))

    assert q4 < q8 < q6


def test_measurements_are_compared_and_exported(tmp_path):
    def diff(old, new):
        (tmp_path / "old").write_text(census(old))
        return json.loads(run("diff", "--json", tmp_path / "old", "-", input=census(new)).stdout)

    before = {IGPU: gigabytes(200)}
    (change,) = diff(before, {IGPU: gigabytes(100)})["changes"]

    assert (change["device"], change["old"], change["new"]) == (IGPU, "200", "100")
    for same in ({}, {IGPU: gigabytes(190)}, {IGPU: gigabytes(100, low="busy")}):
        assert diff(before, same)["changes"] == []
    assert len(diff({"cpu": gigabytes(20)}, {"cpu": gigabytes(40)})["changes"]) == 1
    assert f'measured_read_bytes_per_second{{device="{IGPU}"}} 200000000000\n' in run(
        "census", "--census", "-", "--format", "prometheus", input=census(before)).stdout


@pytest.mark.parametrize("backend, megabytes, rtf", [
    ("cuda", 1758, 0.087), ("cuda", 1495, 0.092), ("vulkan", 1758, 0.143), ("vulkan", 1495, 0.146)])
def test_qwentts_on_an_h200_by_backend(tmp_path, backend, megabytes, rtf):
    measured = gigabytes(4617, dispatch_seconds=2e-6, record_seconds=1.345e-6, submit_seconds=43e-6)
    report = check({DGPU: measured}, "--device", DGPU, "--backend", backend, "--model",
                   talker(tmp_path, megabytes))

    assert report["plan"]["forecast"]["rtf"] == pytest.approx(rtf, rel=0.25)


# Two EPYC cores, and the real-time factors that bench/onnx_speaker.py measured on them.
EPYC = gigabytes(65, multiply_adds_per_second=238 * 10**9, threads=2)


@pytest.mark.parametrize("args, rtf", [
    (["--engine", "piper"], 0.039), (["--engine", "piper", "--voice", "en_GB-cori-high"], 0.217),
    (["--engine", "speaches", "--device", "cpu"], 0.244)])
def test_piper_and_kokoro_on_the_cpu(args, rtf):
    report = check({"cpu": EPYC}, *args)

    assert report["plan"]["forecast"]["rtf"] == pytest.approx(rtf, rel=0.1)
    assert "quantization" not in report.rule("speed.realtime")["message"]


def test_a_small_board_keeps_up_with_piper_and_not_with_kokoro():
    board = {"cpu": gigabytes(4, multiply_adds_per_second=40 * 10**9, threads=4)}

    assert check(board, "--engine", "piper").status("speed.realtime") == "pass"
    assert check(board, "--engine", "speaches", "--device", "cpu").status(
        "speed.realtime") == "fail"


def test_a_voices_settings_outrank_its_name(tmp_path):
    voice = models.piper_voice(tmp_path)
    settings = voice.with_name(f"{voice.name}.json")
    values = json.loads(settings.read_text())
    values["audio"]["quality"] = "high"
    settings.write_text(json.dumps(values))
    forecast = check({"cpu": EPYC}, "--engine", "piper", "--model", voice)["plan"]["forecast"]

    assert forecast["rtf"] == pytest.approx(0.217, rel=0.1) and not forecast["typical_model"]


@pytest.mark.parametrize("args", [
    ["--engine", "piper", "--voice", "mine"], ["--engine", "speaches", "--device", DGPU]])
def test_no_forecast_for_an_unknown_voice_or_for_onnx_on_a_gpu(args):
    assert check({"cpu": EPYC, DGPU: gigabytes(900)}, *args)["plan"]["forecast"] is None
