"""status --log on what real engines have printed. tests/deploy/capture.py saves those logs."""

from pathlib import Path

import pytest

from deploy.breakages import BREAKAGES, HEALTHY
from deploy.test_breakages import EXPECTED
from hosts import EXAMPLE, run

from .test_logs import diagnose

LOGS = Path(__file__).with_name("logs")
# Maps a rule to the rule that is reported from the log alone: without the container, these logs
# show the symptom but not the cause.
BY_LOG_ALONE = {"unit.entrypoint": "log.entrypoint", "runtime.start": "log.entrypoint",
                "model.file": "log.model"}
PREFIXES = {"compose": "voice-1  | ", "journal": "Dec 30 10:00:00 host voice[412]: ",
            "timestamps": "2026-12-30T10:00:00.123456789Z "}


def log_of(name):
    return (LOGS / f"{name}.log").read_text()


@pytest.mark.parametrize("name", [breakage.name for breakage in BREAKAGES])
def test_a_broken_run_fails_under_any_prefix(tmp_path, name):
    rule = BY_LOG_ALONE.get(EXPECTED[name].rule, EXPECTED[name].rule)
    for prefix in ("", *PREFIXES.values()):
        lines = log_of(name).splitlines(keepends=True)
        report = diagnose(tmp_path, "".join(prefix + line for line in lines))

        assert report.returncode == 1
        assert name == "crlf-read-by-bash" or report.rule(rule)["fix"]


@pytest.mark.parametrize("name", [breakage.name for breakage in HEALTHY])
def test_a_healthy_run_has_no_finding_even_after_a_broken_one(tmp_path, name):
    for before in ("", log_of("dependency-missing")):
        report = diagnose(tmp_path, before + log_of(name))

        assert (report["findings"], report.returncode) == ([], 0)


def test_an_error_that_nothing_explains_is_quoted(tmp_path):
    log = log_of("dependency-missing").rpartition("ModuleNotFoundError")[0]
    finding = diagnose(tmp_path, f"{log}mine.Oops: out of cheese\n").rule("log.error")

    assert finding["status"] == "fail" and finding["evidence"]["text"] == "mine.Oops: out of cheese"
    assert diagnose(tmp_path, f"{log}KeyboardInterrupt\n")["findings"] == []


@pytest.mark.parametrize("line, rule, advice", [
    ("OSError: libnppicc.so.12: cannot open shared object file: No such file or directory",
     "log.library", "nvidia-npp-cu12"),
    ("ImportError: /v/lib/python3.10/site-packages/flash_attn_2_cuda.cpython-310-x86_64-linux-gnu"
     ".so: undefined symbol: _ZN3c105ErrorC2E", "log.library", "install torch and flash_attn"),
    ("sh: 1: ./start.sh: not found", "log.entrypoint", "CR LF"),
    ("FileNotFoundError: [Errno 2] No such file or directory: '/app/voices/xtts/config.json'",
     "log.path", "download the model again"),
    ("ValueError: Requested int8 compute type, but the target device or backend do not support"
     " efficient int8 computation.", "log.setting", "float16"),
    ("OSError: Could not load this library: /v/site-packages/torchaudio/lib/libtorchaudio.so",
     "log.library", "torch and torchaudio together"),
    ("start.sh: line 3:     7 Illegal instruction     (core dumped) python3", "log.crash", "CPU"),
    ("ModuleNotFoundError: No module named 'anything'", "log.package", "that provides it")])
def test_a_line_from_a_report(tmp_path, line, rule, advice):
    assert advice in str(diagnose(tmp_path, f"{line}\n").rule(rule)["fix"])


def test_utf16_is_read(tmp_path):
    log = log_of("folder-closed").replace("\n", "\r\n").encode("utf-16")

    assert "/data/voices.json" in diagnose(tmp_path, log).rule("log.path")["message"]


@pytest.mark.parametrize("log, said", [
    (b"permission denied while trying to connect to the Docker daemon socket\n", "has no log"),
    (b"", "is empty"), ("a".encode("utf-16") + b"\x00\xd8a", "log: ")])
def test_a_log_that_was_not_read_is_bad_input(tmp_path, log, said):
    (tmp_path / "log").write_bytes(log)
    result = run("status", "--census", EXAMPLE, "--log", tmp_path / "log")

    assert result.returncode == 2 and said in result.stderr


def test_one_service_does_not_recover_for_another(tmp_path):
    broken = "".join(f"a-1  | {line}\n" for line in log_of("dependency-missing").splitlines())

    assert diagnose(tmp_path, f"{broken}b-1  | INFO:__main__:Ready\n").returncode == 1
    assert diagnose(tmp_path, f"{broken}a-1  | INFO:__main__:Ready\n").returncode == 0


def test_what_the_engine_is_asked_to_say_is_no_error(tmp_path):
    log = log_of("piper").replace("The morning train", "CUDA out of memory, Segmentation fault")

    assert diagnose(tmp_path, log)["findings"] == []
