"""fleet, on variations of the constructed reference host's census."""

import json
import time

import pytest

import rigs
from hosts import EXAMPLE, Fleet, GiB, run

NEED = ("--engine", "llama", "--need", "8GiB", "--device", "dgpu")


@pytest.fixture
def save(tmp_path):
    def write(name, free=20, hours=0, bandwidth=None, file=None):
        census = json.loads(EXAMPLE.read_text())
        census["host"]["name"], census["time"] = name, int(time.time()) - hours * 3600
        gpu = next(d for d in census["devices"] if d["driver"] == "nvidia")
        gpu["memory"]["vram_used_bytes"] = gpu["memory"]["vram_total_bytes"] - free * GiB
        if bandwidth:
            gpu["measured"] = {"read_bytes_per_second": bandwidth * 10**9}
        (tmp_path / f"{file or name}.json").write_text(json.dumps(census))
    return write


def fleet(*args):
    return Fleet(run("fleet", "--json", *args))


def test_the_best_host_comes_first_and_a_damaged_file_hides_none(tmp_path, save):
    save("roomy", free=22)
    save("tight", free=12)
    save("fast", free=12, bandwidth=3000)
    save("slow", bandwidth=50)
    save("full", free=2)
    save("old", free=23, hours=72)
    (tmp_path / "cut.json").write_text(EXAMPLE.read_text()[:900])
    (tmp_path / "other.json").write_text("[]")
    result = fleet(*NEED, tmp_path, tmp_path / "missing.json")
    rows = {row["host"]: row for row in result["hosts"]}

    assert [(row["host"], row["verdict"]) for row in result["hosts"]] == [
        ("fast", "ready"), ("roomy", "ready"), ("tight", "ready"), ("old", "ready"),
        ("full", "not-ready"), ("slow", "not-ready"), *[(None, "unreadable")] * 3]
    assert [name for name, row in rows.items() if row["stale"]] == ["old"]
    assert [f["rule"] for f in rows["slow"]["findings"]
            if f["status"] == "fail"] == ["speed.realtime"]
    for name in ("roomy", "full", "fast"):
        alone = json.loads(run("--json", *NEED, "--census", tmp_path / f"{name}.json").stdout)
        assert (alone["host"], alone["plan"]) == (name, rows[name]["plan"])


def test_the_exit_status(tmp_path, save):
    def statuses():
        return [fleet(*NEED, *strict, tmp_path).returncode for strict in ([], ["--strict"])]

    assert "no readable census" in run("fleet", tmp_path).stderr and run("fleet").returncode == 2
    save("a", free=2)
    assert statuses() == [1, 1]
    save("b")
    assert statuses() == [0, 1]
    save("a")
    assert statuses() == [0, 0]
    (tmp_path / "empty.json").touch()
    assert statuses() == [0, 1]


def test_the_text_counts_a_fault_once(tmp_path, save):
    save("good", hours=50)
    for n in range(3):
        save(f"full{n}", free=2)
    said = run("fleet", *NEED, tmp_path).stdout

    assert said.splitlines()[1].startswith("good") and "2 days, stale" in said
    assert "3 hosts: full0, full1, full2\n" in said and said.count("FAIL") == 1
    assert "Ready for llama: 1 of 4." in said


def test_names_stay_text_and_apart(tmp_path, save):
    for file in "ab":
        save('same"\x1b[2J\n', file=file)
    save("\x1b[2J", file="c")
    said = run("fleet", *NEED, tmp_path).stdout
    metrics = run("fleet", *NEED, tmp_path, "--format", "prometheus").stdout
    checked = rigs.run_in(rigs.path("prometheus"), ["promtool", "check", "metrics"], input=metrics)

    assert "\x1b" not in said and "a.json" in said and "b.json" in said
    assert (checked.returncode, checked.stderr) == (0, "")
    assert metrics.count("\ntts_preflight_fleet_host_ready{") == 3


def test_a_saved_deployment_is_judged(tmp_path, save):
    save("a", free=4)
    run("generate", "--census", EXAMPLE, *NEED, "--output-dir", tmp_path / "tts", check=True)
    (row,) = fleet("--from", tmp_path / "tts", tmp_path)["hosts"]

    assert (row["plan"]["need_bytes"], row["verdict"]) == (8 * GiB, "not-ready")
