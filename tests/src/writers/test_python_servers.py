"""The Python servers: how they are recognized, started, given a model and offered to clients."""

import json
import re
import shlex
import subprocess

import pytest

from hosts import EXAMPLE, run

BARE = ["--runtime", "none", "--rootful", "--backend", "cpu"]


def generate(directory, *args):
    result = run("generate", "--census", EXAMPLE, "--output-dir", directory, *args)
    assert result.returncode == 0, result.stderr
    return result


def values(path, key):
    return re.findall(rf"^{key}=(.*)", path.read_text(), re.MULTILINE)


def audit(*args):
    return json.loads(run("audit", "--census", EXAMPLE, "--json", *args).stdout)


@pytest.mark.parametrize("engine, words", [
    ("coqui", "--entrypoint tts-server ghcr.io/idiap/coqui-tts-cpu"),
    ("coqui", "mine tts-server --model_name tts_models/en/vctk/vits"),
    ("alltalk", "-p 7851:7851 erew123/alltalk_tts:cuda"),
    ("gpt-sovits", "-p 9874:9874 xxxxrt666/gpt-sovits:latest-cu128"),
    ("fish-speech", "-p 7860:7860 fishaudio/fish-speech:webui-cpu"),
    ("pocket-tts", "localhost/pocket-tts serve --host 0.0.0.0"),
    ("pocket-tts", "mine uv run pocket-tts serve"),
    ("chatterbox-tts-api", "travisvn/chatterbox-tts-api:gpu"),
    ("chatterbox-tts-api", "--name chatterbox-tts-api-gpu docker-chatterbox-tts"),
    (None, "--name chatterbox-tts-frontend mine"), (None, "wyoming-pocket-tts")])
def test_recognition(engine, words):
    report = audit("--command", f"podman run {words}")

    assert report["plan"]["engine"] == engine
    assert "that port is not published" not in json.dumps(report)


@pytest.mark.parametrize("engine, device, model", [
    ("coqui", "nvidia", None), ("alltalk", "nvidia", None), ("gpt-sovits", "nvidia", "me.wav"),
    ("fish-speech", "nvidia", "s2-pro/codec.pth"), ("pocket-tts", "cpu", None),
    ("chatterbox-tts-api", "nvidia", None)])
def test_a_deployment_audits_clean_and_accepts_no_licence(tmp_path, engine, device, model):
    if model:
        (tmp_path / model).parent.mkdir(exist_ok=True)
        (tmp_path / model).write_bytes(bytes(4096))
    result = generate(tmp_path / "out", "--engine", engine, "--device", device,
                      *["--model", tmp_path / model.split("/")[0]] if model else [])
    unit = tmp_path / "out/tts-engine.container"
    report = audit(unit)

    assert "FAIL" not in result.stderr and report["plan"]["engine"] == engine
    assert not [finding for finding in report["findings"] if finding["status"] == "fail"]
    assert not re.search("EDIT-ME|TOS_AGREED", unit.read_text())


@pytest.mark.parametrize("engine, sign, directory", [
    ("speaches", "snapshot_download", "/home/ubuntu/.cache/huggingface/hub"),
    ("localai", "MODELS=kokoro", "/models")])
def test_the_model_is_downloaded_unless_the_user_manages_it(engine, sign, directory):
    def downloads(*args):
        result = run("generate", "--census", EXAMPLE, "--engine", engine, "--backend", "cpu",
                     "--print", "quadlet", *args)
        assert result.returncode == 0
        return sign in result.stdout

    assert downloads() and downloads("--volume", "/srv/other:/other")
    assert not downloads("--volume", f"/srv/models:{directory}")
    assert not downloads("--exec", "serve")


# Stand-ins for the modules that the generated command imports. uvicorn reports how it was started.
TREE = {
    "api/src/main.py": "",
    "realtime-console/dist/index.html": "",
    "docker/scripts/download_model.py": "import sys; print('download', sys.argv[2])",
    "huggingface_hub.py": "def snapshot_download(name, allow_patterns): print('download', name)",
    "uvicorn.py": "import sys\ndef main(): print('serve', *sys.argv[1:])",
}


@pytest.mark.parametrize("program", ["python3", "uvicorn"])
@pytest.mark.parametrize("engine, download, application", [
    ("kokoro", "/var/lib/tts-engine-data/models/v1_0", "api.src.main:app"),
    ("speaches", "speaches-ai/Kokoro-82M-v1.0-ONNX", "--factory speaches.main:create_app")])
def test_without_a_container_it_downloads_and_then_serves(tmp_path, engine, download, application,
                                                          program):
    tree = tmp_path / "source tree"
    (tree / ".venv/bin").mkdir(parents=True)
    (tree / ".venv/bin/python3").symlink_to("/usr/bin/python3")
    for name, content in TREE.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(content)
    result = generate(tmp_path / "out", "--engine", engine, *BARE, "--port", 9000,
                      "--entrypoint", tree / ".venv/bin" / program)
    unit = tmp_path / "out/tts-engine.service"
    said = subprocess.run(
        shlex.split(*values(unit, "ExecStart")), cwd=values(unit, "WorkingDirectory")[0],
        env=dict(shlex.split(line)[0].split("=", 1) for line in values(unit, "Environment")),
        capture_output=True, text=True, check=True).stdout

    assert said.splitlines() == [f"download {download}",
                                 f"serve {application} --host 127.0.0.1 --port 9000"]
    assert "every address" not in result.stderr


def test_the_working_directory_can_be_given_and_is_saved(tmp_path):
    generate(tmp_path, "--engine", "kokoro", *BARE, "--entrypoint", "/usr/bin/python3",
             "--workdir", "/srv/kokoro")
    generate(tmp_path, "--from", tmp_path, "--port", 9000)

    assert values(tmp_path / "tts-engine.service", "WorkingDirectory") == ["/srv/kokoro"]


@pytest.mark.parametrize("args, name, lines", [
    (["--engine", "kokoro", *BARE, "--entrypoint", "/opt/k/.venv/bin/python"], "tts-engine.service",
     ["StateDirectory", "WorkingDirectory", "ExecStart", "Environment"]),
    (["--engine", "localai", "--backend", "cpu", "--listen", "0.0.0.0"], "tts-engine.container",
     ["Environment"]),
    (["--engine", "speaches", "--backend", "cpu"], "tts-engine.container", ["Exec", "Volume"])])
def test_a_migration_keeps_the_download(tmp_path, args, name, lines):
    generate(tmp_path / "a", *args)
    old, new = tmp_path / "a" / name, tmp_path / "b" / name
    old.write_text(old.read_text().replace("[Service]", "[Service]\nNice=5"))
    generate(new.parent, "--from", old)

    for key in lines:
        assert sorted(values(new, key)) == sorted(values(old, key))


def test_a_migrated_service_with_its_own_models_downloads_nothing(tmp_path):
    (tmp_path / "compose.yaml").write_text("""services:
  voice:
    image: ghcr.io/speaches-ai/speaches:latest-cpu
    volumes: ["cache:/home/ubuntu/.cache/huggingface/hub"]
volumes: {cache: {}}
""")
    generate(tmp_path / "out", "--from", tmp_path / "compose.yaml")

    assert not any("snapshot_download" in path.read_text() for path in (tmp_path / "out").iterdir())


def test_a_script_of_the_users_gets_no_arguments(tmp_path):
    result = generate(tmp_path, "--engine", "kokoro", *BARE, "--entrypoint", "/opt/start.sh")

    assert values(tmp_path / "tts-engine.service", "ExecStart") == ["/opt/start.sh"]
    assert "every address" in result.stderr


@pytest.mark.parametrize("args, message", [
    ([*BARE, "--entrypoint", "/usr/bin/python3"], "/usr has no api/src/main.py"),
    ([*BARE, "--entrypoint", "/usr/bin/python3", "--workdir", "here"], "absolute path"),
    (["--backend", "cpu", "--workdir", "/srv"], "needs --runtime none")])
def test_a_wrong_working_directory_is_refused(host, args, message):
    result = host.run("generate", "--engine", "kokoro", "--output-dir", "out", *args)

    assert result.returncode == 2 and message in result.stderr


LOOPBACK = "listens on loopback only"


@pytest.mark.parametrize("args, present, absent", [
    ("piper", ["Home Assistant", "host 127.0.0.1 and port 10200", LOOPBACK], ["WebUI"]),
    ("piper --listen 0.0.0.0 --port 10201", ["host myhost and port 10201"], [LOOPBACK]),
    ("piper --publish 192.0.2.1:9:10200", ["host 192.0.2.1 and port 9"], [LOOPBACK]),
    ("kokoro --listen ::1", ["http://[::1]:8880/v1\n", "Model: kokoro", "Voice: af_heart",
                             LOOPBACK], ["Home Assistant"]),
    ("kokoro --network host", ["http://myhost:8880/v1\n"], [LOOPBACK]),
    ("coqui --network host", ["http://myhost:5002/v1\n"], [LOOPBACK]),
    ("qwentts", ["/v1/models", '{"response_format": "wav"}'], []),
    ("pocket-tts --network host", ["http://127.0.0.1:8000/tts", LOOPBACK], ["WebUI"]),
    ("piper --network none", [], ["port"]), ("piper --network host --exec mine", [], ["port"])])
def test_client_settings(tmp_path, args, present, absent):
    generate(tmp_path, "--backend", "cpu", "--engine", *args.split())
    function = re.search(r"^show_client_settings\(\).*?^}|\Z",
                         (tmp_path / "install.sh").read_text(), re.MULTILINE | re.DOTALL)[0]
    said = subprocess.run(
        ["sh", "-euc", f"name=voice; uname() {{ echo myhost; }}\n{function}\nshow_client_settings"],
        capture_output=True, text=True, check=bool(function)).stdout

    assert [part for part in present + absent if part in said] == present
