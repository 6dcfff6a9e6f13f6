"""Command lines and settings that depend on how the engine was built or installed."""

import json
from pathlib import Path

import pytest

import models
from hosts.written import audit, save

BARE = ("--runtime", "none", "--rootful", "--entrypoint", "/srv/server")
OLDEST = "--model --codec --host --port --device-list"


@pytest.mark.parametrize("usage, ending", [
    (OLDEST, "--port 8080"), (f"{OLDEST} --codec-chunk-dur", "--codec-chunk-dur 8"),
    (f"{OLDEST} --codec-chunk-dur --device", "--codec-chunk-dur 8 --device CUDA0"),
    (None, "--codec-chunk-dur 8")])
def test_qwentts_gets_the_options_that_its_build_has(reference, usage, ending):
    if usage:
        reference.script("/srv/server", f"echo {usage}")
    unit = reference.run("generate", "--print", "service", "--force", "--device", "nvidia", *BARE
                         ).stdout

    assert f" {ending}\n" in unit and "GGML_BACKEND=CUDA0" in unit
    assert reference.log("server") == []
    if usage:
        report = reference.check("--device", "nvidia", "--probe-image", *BARE)
        assert report.status("image.probe-usage") == "pass" and not report.advice()

        reference.script("/srv/server", f"echo {OLDEST}")
        audited = reference.report("audit", "--rootful", save(reference, "tts.service", unit))
        assert (audited.status("image.probe-usage") == "fail") == (usage != OLDEST)


def test_a_profile_with_its_own_arguments_keeps_them_all(reference, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "a fork", "extends": "qwentts",
        "args": [["--device", "{{device}}"]]}))
    unit = reference.run("generate", "--print", "quadlet", "--force", "--engine",
                         "./mine.json", "--device", "nvidia").stdout

    assert "\nExec=--device CUDA0\n" in unit


@pytest.fixture
def inflect(tmp_path):
    return ("--engine", "inflect", "--backend", "cpu", *BARE, "--model",
            models.gguf(tmp_path / "inflect.gguf", "audiocpp"))


def install_espeak(host, data=True):
    host.library("libespeak-ng.so.1")
    (folder,) = Path("/usr/lib").glob("*/espeak-ng-data")
    if data:
        host.link(str(folder), f"/.{str(folder)[1:]}")


def test_inflect_without_a_container_needs_the_hosts_espeak(host, inflect):
    host.script("/srv/server", "")
    missing = host.check(*inflect)
    assert (missing.status("engine.espeak"), missing.answers()["data"]) == ("fail", "no")
    unit = host.run("generate", "--print", "service", "--force", *inflect).stdout
    assert audit(host, unit, "--rootful", name="tts-engine.service", user="root"
                 ).status("engine.espeak") == "fail"

    install_espeak(host, data=False)
    assert "espeak-ng-data" in host.check(*inflect).rule("engine.espeak")["message"]

    install_espeak(host)
    assert host.check(*inflect).status("engine.espeak") == "pass"


def test_the_two_paths_of_espeak_can_be_set(host, inflect, tmp_path):
    host.script("/srv/server", "")
    host.write("/opt/speak/libespeak-ng.so.1", "an error page")
    for name in ("phontab", "phondata", "phonindex"):
        host.write(f"/opt/speak/espeak-ng-data/{name}", "")
    paths = ("--model", "/opt/speak/libespeak-ng.so.1", "--model", "/opt/speak/espeak-ng-data")

    def model_entry(*args):
        host.run("generate", "--force", "--output-dir", tmp_path / str(len(args)), *inflect, *args)
        return json.loads((tmp_path / f"{len(args)}/tts-engine.json").read_text())["models"][0]

    assert host.check(*inflect, *paths).status("engine.espeak") == "fail"
    host.write("/opt/speak/libespeak-ng.so.1",
               next(Path("/usr/lib").glob("*/libespeak-ng.so.1")).read_bytes())
    assert host.check(*inflect, *paths).rules("fail", "warn") == set()
    assert "session_options" not in model_entry()
    assert model_entry(*paths)["session_options"] == {
        "inflect_v2.espeak_library_path": "/run/tts-engine/models/libespeak-ng.so.1",
        "inflect_v2.espeak_data_path": "/run/tts-engine/models/espeak-ng-data"}
    assert host.report("audit", "--rootful", tmp_path / "4/tts-engine.service"
                       ).status("engine.espeak") == "pass"


def test_a_build_with_espeak_inside(host, inflect):
    host.script("/srv/server", "")
    host.write("/srv/espeak-ng-data.bin", "")

    assert host.check(*inflect).status("engine.espeak") == "pass"


@pytest.mark.parametrize("strings, status", [
    ("audiocpp_server failed: supertonic", "fail"), ("audiocpp_server failed: inflect_v2", None),
    ("exec /opt/audiocpp_server", None)])
def test_a_build_of_audio_cpp_from_before_inflect(host, inflect, strings, status):
    host.script("/srv/server", f": {strings}")
    unit = host.run("generate", "--print", "service", "--force", *inflect).stdout

    assert host.check(*inflect).status("engine.fault") == status
    assert audit(host, unit, "--rootful", name="tts-engine.service", user="root"
                 ).status("engine.fault") == status
