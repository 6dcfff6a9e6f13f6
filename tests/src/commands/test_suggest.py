"""suggest, and the overview that the program prints with no argument."""

import json
import shlex

import pytest

from hosts import EXAMPLE, GiB, run
from hosts.results import Suggestions


def suggest(host, *args):
    return Suggestions(host.run("suggest", "--json", *args))


def usable(suggestions):
    return [row["engine"] for row in suggestions["engines"] if row["usable"]]


def with_free_vram(directory, free):
    """Run suggest on the example census, reduced to its RTX 3090 with `free` bytes of VRAM free."""
    census = json.loads(EXAMPLE.read_text())
    gpu, = census["devices"] = [d for d in census["devices"] if d["driver"] == "nvidia"]
    gpu["memory"]["vram_used_bytes"] = gpu["memory"]["vram_total_bytes"] - free
    (directory / "census.json").write_text(json.dumps(census))
    return Suggestions(run("suggest", "--json", "--census", directory / "census.json"))


def test_each_command_generates_what_was_suggested(reference):
    suggestions = suggest(reference, "--user", "tts")
    complete = [row for row in suggestions["engines"]
                if row["usable"] and not row["setup"] and not row["doubt"]]

    assert usable(suggestions)[:3] == [row["engine"] for row in complete][:3] == [
        "piper", "speaches", "kokoro"]
    for row in complete:
        words = shlex.split(row["command"])
        plan = reference.check(*words[2:words.index("--output-dir")])["plan"]
        result = reference.run(*words[1:], cwd=reference.directory)
        script = reference.directory / shlex.split(row["start_command"])[0]

        assert result.returncode == 0 and script.exists(), result.stderr
        assert f"Image={row['image']}\n" in next(script.parent.glob("*.container")).read_text()
        for key in ("device", "backend", "need_bytes", "headroom_bytes"):
            assert plan[key] == row[key]


def test_a_full_card_is_not_suggested(tmp_path):
    assert with_free_vram(tmp_path, 20 * GiB).engine("kokoro")["backend"] == "cuda"

    suggestions = with_free_vram(tmp_path, 1 * GiB)
    kokoro, last = suggestions.engine("kokoro"), suggestions["engines"][-1]
    assert kokoro["device"] is None and "--device cpu" in kokoro["command"]
    assert "RTX 3090" in kokoro["not_on_accelerator"]
    assert last["engine"] == "vllm-omni" and not last["usable"] and last["command"] is None
    assert "GiB" in last["reason"]


def test_an_image_that_may_lack_code_for_the_card_is_marked_and_ranks_lower(reference):
    suggestions = suggest(reference)
    order = usable(suggestions)

    assert suggestions.engine("vllm-omni")["doubt"] and not suggestions.engine("kokoro")["doubt"]
    assert order.index("speaches") < order.index("vllm-omni")


def test_a_named_device_is_the_only_one_tried(reference):
    rows = [row for row in suggest(reference, "--device", "radeon")["engines"] if row["usable"]]

    assert {row["device"] for row in rows} == {reference.igpu.id}
    assert {row["device"] for row in suggest(reference, "--device", "cpu")["engines"]} == {None}
    assert reference.run("suggest", "--device", "nosuch").returncode == 2


def test_nothing_suits_a_host_without_memory(host):
    host.memory(total=1 * GiB, available=GiB // 8)
    suggestions = suggest(host)

    assert (usable(suggestions), suggestions.returncode) == ([], 1)


def test_a_missing_runtime_is_the_hosts_fault_and_not_the_engines(host):
    piper = suggest(host).engine("piper")

    assert piper["usable"] and [f["rule"] for f in piper["findings"]] == ["podman.version"]
    assert host.run("suggest").stdout.count("Podman is not installed") == 1


# Engines that can clone a voice. They also support German and Japanese.
CLONERS = {"alltalk", "chatterbox-tts-api", "coqui", "fish-speech"}


@pytest.mark.parametrize("args, expected", [
    (["--language", "de"], {"piper", "piper-http", "qwentts", "vllm-omni", "pocket-tts", *CLONERS}),
    (["--cloning"], {"chatterbox", "qwentts", "zonos2", "gpt-sovits", "pocket-tts", *CLONERS}),
    (["--language", "ja", "--cloning"], {"qwentts", "gpt-sovits", *CLONERS}),
])
def test_language_and_cloning(reference, args, expected):
    assert set(usable(suggest(reference, *args))) == expected


def test_another_language_needs_another_voice(reference):
    assert suggest(reference, "--language", "en").engine("piper")["setup"] == []
    assert "--voice VOICE" in suggest(reference, "--language", "de").engine("piper")["command"]
    assert reference.run("suggest", "--language", "German").returncode == 2


def test_an_engine_from_a_data_directory_is_suggested(reference):
    reference.write("/etc/tts-preflight/data/engines/mine.json", json.dumps({
        "schema_version": 1, "name": "mine", "summary": "My engine", "extends": "kokoro",
        "catalog": {"languages": "eo"}}))

    assert usable(suggest(reference, "--language", "eo")) == ["mine"]


def test_the_overview_of_a_new_host_is_one_screen_with_what_to_do_next(reference):
    result = reference.run(user="tts")
    lines = result.stdout.splitlines()

    assert result.returncode == 0 and len(lines) <= 24
    assert all(device.id in result.stdout for device in (reference.dgpu, reference.igpu))
    assert "qwentts" not in result.stdout and "Ready" not in result.stdout
    assert any(line.startswith("  $ tts-preflight generate --engine piper ") for line in lines)


def test_speeds_come_from_the_measurement_and_a_slow_engine_is_not_suggested():
    census = json.loads(EXAMPLE.read_text())
    census["devices"] = []
    assert Suggestions(run("suggest", "--json", "--census", "-", input=json.dumps(census))).engine(
        "piper")["forecast"] is None

    census["host"]["measured"] = {"read_bytes_per_second": 4 * 10**9, "threads": 4,
                                  "multiply_adds_per_second": 40 * 10**9}
    suggestions = Suggestions(run("suggest", "--json", "--census", "-", input=json.dumps(census)))
    said = run("suggest", "--census", "-", input=json.dumps(census)).stdout

    assert suggestions.engine("piper")["forecast"]["source"] == "measured"
    assert "will not keep up" in suggestions.engine("kokoro")["reason"]
    assert "about 2.6x real time for a medium Piper voice, forecast from a measurement" in said


def test_measure_measures_this_host():
    suggestions = Suggestions(run("suggest", "--json", "--measure", "--device", "cpu"))

    assert any(row["forecast"] or "keep up" in (row["reason"] or "")
               for row in suggestions["engines"])
