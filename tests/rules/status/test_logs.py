"""Tests status --log with lines constructed around each string in the table of log lines."""

import json

import pytest

from hosts import EXAMPLE, SOURCE, Report, run

ROWS = json.loads((SOURCE / "rules/data/log-lines.json").read_text())["lines"]
HARMLESS = """[W:onnxruntime] Some nodes were not assigned to the preferred execution providers
[W:onnxruntime] 39 Memcpy nodes are added to the graph
[W:onnxruntime] GPU device discovery failed: ReadFileContents
load_tensors: offloaded 29/29 layers to GPU
Loading Kokoro model on cuda
FAIL  test.case  not the gate's
Falling back to the default voice
"""


def diagnose(tmp_path, log, *args):
    (tmp_path / "log").write_bytes(log if isinstance(log, bytes) else log.encode())
    return Report(run("status", "--json", "--census", EXAMPLE, "--log", "log", *args, cwd=tmp_path))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["has"][0])
def test_each_string_is_found_and_cited(tmp_path, row):
    for part in row["has"]:
        line = f"{part}{'3/29' if row.get('short_count') else ''} {row.get('then', '')}"
        report = diagnose(tmp_path, f"{HARMLESS}tts-1  | {line}\nbye\n")
        finding = report.rule(row["rule"])

        assert (finding["file"], finding["line"]) == ("log", 8)
        assert row["cause"] in finding["message"] and finding["fix"]
        assert report.returncode == (not row.get("partial"))


def test_harmless_lines_are_silent_and_prove_nothing(tmp_path):
    report = diagnose(tmp_path, HARMLESS)
    assert (report["findings"], report.returncode, report["verdict"]) == ([], 0, "not-ready")


def test_a_later_good_start_clears_an_earlier_one(tmp_path):
    assert diagnose(tmp_path, "Loading Kokoro model on cpu\noffloaded 3/29 layers to GPU\n"
                    + HARMLESS)["findings"] == []


def test_the_census_names_the_architecture_and_the_tag(tmp_path):
    census = json.loads(EXAMPLE.read_text())
    census["devices"][0]["arch"] = "sm_120"
    (tmp_path / "log").write_text("Loading Kokoro model on cuda\nno kernel image is available\n")
    said = run("status", "--census", "-", "--log", tmp_path / "log",
               input=json.dumps(census)).stdout

    assert "is sm_120" in said and "kokoro-fastapi-gpu:latest-cu128" in said


def test_colours_and_junk_stay_off_the_terminal(tmp_path):
    (tmp_path / "log").write_bytes(
        b"\x00\xff\xfe\x1b[\n\x1b]0;title\x07\r\n"
        b"Dec 01 host x[1]: \x1b[31mCUDA \x1b[1mout of memory\x1b[m "
        b"\x1b]52;c;x\x07\x9b2J\x00 end\r\n")
    result = run("status", "--census", EXAMPLE, "--log", tmp_path / "log")

    assert "log:3: the device's memory ran out" in result.stdout and "end" in result.stdout
    assert result.stdout.replace("\n", "").isprintable()


def test_only_the_end_of_a_long_log_is_read(tmp_path):
    log = "No CUDA GPUs are available\n" + ("x" * 99 + "\n") * 400_000 + "HIP out of memory\n"
    report = Report(run("status", "--json", "--census", EXAMPLE, "--log", "-", input=log))

    assert [(f["rule"], f["line"]) for f in report["findings"]] == [("log.memory", 400_002)]
    assert "16 MiB" in str(report["unchecked"])


def test_the_gates_refusal_keeps_its_fix(tmp_path):
    gate = run("--gate", "--census", EXAMPLE, "--device", "igpu", "--need", "900GiB").stdout
    finding = diagnose(tmp_path, "".join(f"Dec 01 host gate[7]: {line}\n"
                                         for line in gate.splitlines())).rule("log.gate")

    assert "memory.fit" in finding["message"] and finding["fix"]["summary"] in gate


@pytest.mark.parametrize("args, said", [(["--log", "/nonexistent"], "No such file"),
                                        (["--log", "/"], "Is a directory"),
                                        (["--census", EXAMPLE], "needs --log")])
def test_bad_usage(args, said):
    result = run("status", *args)
    assert result.returncode == 2 and said in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("line, fix", [
    ('could not select device driver "" with capabilities: [[gpu]]', "nvidia-ctk runtime"),
    ('could not select device driver "amd" with capabilities: [[gpu]]', "/dev/kfd"),
    ('could not select device driver "cdi" with capabilities: []', "daemon.json"),
    ("unknown or invalid runtime name: amd", "/dev/kfd"),
    ("unknown or invalid runtime name: kata", "correct the runtime's name"),
    ("unresolvable CDI devices nvidia.com/gpu=all", "nvidia-ctk cdi"),
    ("unresolvable CDI devices amd.com/gpu=0", "amd-ctk cdi"),
    ("unresolvable CDI devices tts-preflight/gpu=pci-0000-c5-00.0", "tts-preflight-cdi@")])
def test_the_fix_is_for_the_vendor_that_docker_names(tmp_path, line, fix):
    summary = diagnose(tmp_path, f"docker: {line}\n").rule("log.start")["fix"]["summary"]
    assert fix in summary and ("nvidia-ctk" in summary) == ("nvidia-ctk" in fix)


def test_a_lowered_budget_is_no_failure(tmp_path):
    line = "WARNING 30 GiB on startup is less than desired GPU memory utilization (0.6, 48 GiB). "

    assert diagnose(tmp_path, f"{line}Capping requested memory\n")["findings"] == []
    assert diagnose(tmp_path, f"{line}Decrease it\n").status("log.memory") == "fail"


@pytest.mark.parametrize("name, rule, said", [
    ("unknown-option", "log.start", "does not have that option, so it exited"),
    ("no-gpu", "log.device", "and the engine then exited"),
    ("out-of-memory", "log.memory", "--codec-chunk-dur 8"),
    ("upstream-ggml", "log.build", "its own fork of ggml")])
def test_what_the_real_qwentts_logged(tmp_path, name, rule, said):
    log = (SOURCE / f"tests/rules/status/qwentts/{name}.log").read_text()
    (finding,) = diagnose(tmp_path, log)["findings"]

    assert finding["rule"] == rule and said in json.dumps(finding)
