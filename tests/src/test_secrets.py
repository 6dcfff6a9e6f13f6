"""Plants secrets wherever users put them, and checks that none appears where others can read it."""

import json
import random
import shutil
import stat
import string

import pytest

from hosts import SOURCE, written
from rules.docker.test_commands import inspected

FORMATS = {"check": ["text", "json", "prometheus"], "audit": ["text", "json", "prometheus"],
           "status": ["text", "json", "prometheus"],
           "census": ["text", "json", "prometheus", "nfd"],
           "verify": ["text", "json", "prometheus"], "fleet": ["text", "json", "prometheus"]}
PARTS = ["quadlet", "compose", "service", "dropin", "devices", "udev", "containerfile"]


class Planter:
    """Generates secrets. Half look like tokens; the rest can be recognized only by their location.
    """

    def __init__(self, seed):
        self.rng, self.planted = random.Random(seed), []

    def __call__(self, token=None):
        def run(n):
            return "".join(self.rng.choices(string.ascii_letters, k=n))

        token = self.rng.random() < 0.5 if token is None else token
        self.planted.append(f"{run(12)}7{run(12)}" if token else f"{run(5)}-{run(5)}")
        return self.planted[-1]


@pytest.fixture
def host(reference):
    reference.directory.chmod(0o777)
    reference.docker()
    reference.nvidia_toolkit()
    reference.program("diff")
    return reference


def save(host, name, text, mode=0o644):
    written.save(host, name, text)
    (host.directory / name).chmod(mode)


def plant_files(host, s):
    """Write files that contain secrets, and return the paths that define a service."""
    save(host, "in/project/.env", f"GREETING={s()}\nWORD={s()}\nUNUSED={s()}\nARG={s()}\n")
    save(host, "in/project/more.env", f"MOTTO={s()}\n")
    save(host, "in/project/Dockerfile",
         "FROM nvidia/cuda:12.8.0-runtime-ubuntu24.04\nARG PASSWORD\n"
         "RUN pip install torch --index-url https://me:${PASSWORD}@example.org/whl/cpu\n")
    save(host, "in/project/compose.yaml", f"""services:
  voice:
    image: ghcr.io/remsky/kokoro-fastapi-cpu
    build: {{context: ., args: {{PASSWORD: {s()}, B: "${{ARG}}"}}}}
    gpus: all
    command: serve --word ${{WORD}} --api-key {s()}
    env_file: more.env
    environment: {{OPENAI: "${{GREETING}}", DB_PWD: {s()}, URL: "https://{s()}@example.org"}}
    labels: [hook=https://example.org/?token={s()}, "c=${{GREETING}}"]
    healthcheck: {{test: "curl -H 'Authorization: Bearer {s()}' localhost"}}
""")
    save(host, "in/closed/voice.container", f"""[Container]
Image=localhost/my-tts
AddDevice=/dev/dri/renderD129
Environment=GREETING={s()} # a comment
Exec=serve --word {s()} --other={s()}
Label=note={s()}
HealthCmd=check {s()}
""", 0o600)
    save(host, "in/open/voice.container", f"""[Container]
Image=localhost/my-tts
Environment=HF_TOKEN={s()} # a comment
Environment="API_KEY={s()} {s()}" ANY={s(token=True)}
EnvironmentFile=voice.env
Enviroment=SECRET={s()}
PodmanArgs=-e PASSWORD={s()} --creds me:{s()}
Exec=sh -c 'run --api-key {s()}'
[Service]
Environment=REGISTRY_TOKEN={s()}
ExecStartPre=podman login -u me -p {s()} example.org
ExecStartPost=curl -u me:{s()} localhost
""")
    save(host, "in/open/voice.env", f"MOTTO={s()}\n")
    save(host, "in/run/voice.service", f"""[Service]
ExecStartPre=docker login --password {s()} example.org
ExecStartPost=/opt/notify {s()}
ExecStart=docker run -e TOKEN={s()} -p 5002:80 localhost/my-tts --auth-token={s()}
""")
    return ["in/project", "in/closed", "in/open", "in/run/voice.service"]


def plant_container(host, s):
    container, motto = inspected(), s()
    container["Config"]["Env"] = [f"MOTTO={motto}", f"HF_TOKEN={s()}"]
    container["Args"] = ["--api-key", s()]
    container["State"].update(Status="exited", ExitCode=1)
    host.docker(containers=[container])
    host.write("/.mock/docker/ps", "tts\n")
    host.write("/.mock/docker/logs", f"error: {'.' * 170} could not greet with {motto}\n")


def calls(sources, s):
    flags = ["--engine", "generic", "--device", "cpu", "--env", f"HF_TOKEN={s()}",
             "--env", f"DB_PWD={s()}", "--env", f"U=https://{s()}@host", "--env-file",
             "in/project/more.env", "--env", f"V=http://host/?token={s()}",
             "--exec", f"/bin/sh -c 'run --api-key {s()}' --token={s()}"]
    line = f"docker run --gpus all -e API_KEY={s()} x/kokoro --api-key {s()}"
    starts = [flags, *(["--from", source] for source in sources)]
    reports = [["census"], ["status"], ["status", "--log", "in/log"], ["audit", "--command", line],
               ["audit", "--container", "tts"], ["verify", "--container", "tts"],
               *(["audit", source] for source in sources), *(["check", *start] for start in starts)]
    for command, *args in reports:
        for format in FORMATS[command]:
            yield [command, *args, "--format", format, "--verbose"]
    for number, start in enumerate(starts):
        for runtime in ("podman", "docker", "none"):
            out = f"out/{number}-{runtime}"
            yield ["generate", *start, "--runtime", runtime, "--force", "--output-dir", out]
            yield ["generate", "--from", out, "--env", f"HF_TOKEN={s()}", "--port", "9", "--diff"]
            yield ["generate", "--engine", "piper", "--unit", "voice" if number else "tts-engine",
                   "--device", "cpu", "--diff", "--json", "--output-dir", out]
            yield ["audit", out, "--json"]
        for part in PARTS:
            yield ["generate", *start, "--force", "--print", part]
    for format in FORMATS["fleet"]:
        yield ["fleet", "--from", "out/0-podman", "--format", format,
               SOURCE / "examples/reference-host.json"]
    yield ["status", "--log", "in/log", "--tail", "5"]
    yield ["generate", "--print", "quadlet", "--env", s()]
    yield ["generate", "--print", "quadlet", "--env", f"A B={s()}"]
    yield ["generate", "--print", "quadlet", "--device", "cpu", "--env", f"TOKEN={s()}\n{s()}"]
    yield ["check", "--exec", f"--api-key {s()}", "--exec", "x", f"--api-key={s()}"]


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_gets_out(host, seed):
    s = Planter(seed)
    sources = plant_files(host, s)
    plant_container(host, s)
    save(host, "in/log", f"CUDA out of memory at https://me:{s()}@host/ HF_TOKEN={s()} "
         f'{{"api_key": "{s()}"}} hf_{s(token=True)}\n')
    leaks, succeeded = [], 0
    for call in calls(sources, s):
        done = host.run(*call)
        succeeded += done.returncode < 2
        leaks += [(call, line) for line in (done.stdout + done.stderr).splitlines()
                  if any(secret in line for secret in s.planted)]
    files = [file for file in (host.directory / "out").rglob("*") if file.is_file()]
    holders = {file for file in files if any(secret in file.read_text() for secret in s.planted)}

    assert leaks == []
    assert {file for file in holders if stat.S_IMODE(file.stat().st_mode) != 0o600} == set()
    assert succeeded > 110 and len(holders) > 20


def generate(host, *args):
    done = host.run("generate", *args)
    assert done.returncode == 0, done.stderr
    return done.stdout


CPU = ["--engine", "generic", "--device", "cpu", "--output-dir", "out"]


def test_ordinary_settings_are_saved(host):
    generate(host, *CPU, "--env", "TOKENIZERS_PARALLELISM=false", "--env", "KEY_FILE=/run/key",
             "--exec", "--max-tokens 4096 --pad-token-id 0 --voice en_US-ljspeech-medium")
    shutil.copy(host.directory / "out/tts-engine.deployment.json", host.directory)

    assert generate(host, "--from", "tts-engine.deployment.json", "--print", "quadlet") == (
        host.directory / "out/tts-engine.container").read_text()


def test_hiding_changes_no_other_text(host):
    save(host, "in/compose.yaml", "services:\n  kokoro:\n    gpus: all\n"
         "    image: ghcr.io/remsky/kokoro-fastapi-cpu:${TAG}\n")
    save(host, "in/.env", "TAG=latest\n")
    before = host.run("audit", "in", "--json").stdout
    save(host, "in/.env", "TAG=latest\nPOSTGRES_PASSWORD=kokoro\nDB_PASSWORD=nvidia\nX=remsky\n")

    assert "kokoro-fastapi-gpu" in before and host.run("audit", "in", "--json").stdout == before


@pytest.mark.parametrize("runtime", ["podman", "docker", "none"])
@pytest.mark.parametrize("old", [False, True])
def test_a_secret_survives_an_edit_of_the_saved_command(host, runtime, old):
    if old:
        shutil.copytree(SOURCE / f"tests/release/0.2.0/generated/secrets-{runtime}",
                        host.directory / "out")
    else:
        generate(host, *CPU, "--runtime", runtime, "--exec", "/bin/x --api-key s3cret")
    path = host.directory / "out/tts-engine.deployment.json"
    record = json.loads(path.read_text())
    record["options"]["exec"] += " --debug"
    path.write_text(json.dumps(record))
    generate(host, "--from", "out")

    name = ".env" if runtime == "docker" else "tts-engine.arguments.env"
    (value,) = [line for line in (host.directory / "out" / name).read_text().splitlines()
                if line[0] != "#"]
    assert value.startswith("TTS_SECRET_1=") and "--" not in value and "(secret)" not in value
    assert "--api-key '${TTS_SECRET_1}'" in path.read_text() and "--debug" in path.read_text()


def test_an_old_secret_whose_place_is_in_doubt_is_refused(host):
    shutil.copytree(SOURCE / "tests/release/0.2.0/generated/secrets-podman", host.directory / "out")
    path = host.directory / "out/tts-engine.deployment.json"
    path.write_text(path.read_text().replace("--api-key", "--debug --api-key"))
    unit = (host.directory / "out/tts-engine.container").read_text()
    refused = host.run("generate", "--from", "out")

    assert refused.returncode == 2 and "give --exec" in refused.stderr
    assert (host.directory / "out/tts-engine.container").read_text() == unit


def test_an_edited_secret_is_taken_up_and_never_overwritten(host):
    generate(host, *CPU, "--env", "HF_TOKEN=first")
    path = host.directory / "out/tts-engine.secrets.env"
    path.write_text(path.read_text().replace("first", "second") + "ADDED=third\n")
    path.chmod(0o644)

    assert "has been edited" in host.run("generate", *CPU, "--env", "HF_TOKEN=first").stderr
    generate(host, "--from", "out")
    assert "HF_TOKEN=second\nADDED=third\n" in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_value_from_dot_env_stays_a_reference(host):
    save(host, "in/.env", "OPENAI_API_KEY=plain\nOTHER=unused\n")
    save(host, "in/compose.yaml", "services:\n  voice:\n    image: x/tts\n"
         "    environment:\n      OPENAI: ${OPENAI_API_KEY}\n")
    generate(host, "--from", "in", "--output-dir", "out")

    assert "OPENAI=${OPENAI_API_KEY}" in (host.directory / "out/compose.yaml").read_text()
    private = (host.directory / "out/.env").read_text()
    assert "OPENAI_API_KEY=plain" in private and "unused" not in private

    (host.directory / "out/.env").unlink()
    refused = host.run("generate", "--from", "out")
    assert refused.returncode == 2 and "${OPENAI_API_KEY}" in refused.stderr


def test_an_env_file_is_private_and_need_not_stay(host):
    save(host, "in/my.env", "# mine\r\nexport GREETING='hello there'\r\n")
    generate(host, *CPU, "--env-file", "in/my.env")
    (host.directory / "in/my.env").unlink()
    generate(host, "--from", "out")
    options = json.loads((host.directory / "out/tts-engine.deployment.json").read_text())["options"]

    assert options["env"] == ["GREETING"] and "env-file" not in options
    assert "\nGREETING=hello there\n" in (host.directory / "out/tts-engine.secrets.env").read_text()


@pytest.mark.parametrize("runtime", ["podman", "docker"])
def test_root_reads_what_it_generated_in_a_home_but_follows_no_link_out(host, runtime):
    host.write("/etc/roots.env", "HF_TOKEN=roots-own\n", mode=0o600)
    generate(host, *CPU, "--runtime", runtime, "--env", "HF_TOKEN=first", "--output-dir",
             "/home/tts/out")
    assert host.path("/home/tts").stat().st_uid != 0
    generate(host, "--from", "/home/tts/out")
    assert host.run("audit", "/home/tts/out").returncode != 2

    host.path("/home/tts/out/tts-engine.secrets.env").unlink()
    for target in ("/etc/roots.env", "../../../etc/roots.env"):
        host.path("/home/tts/out/tts-engine.secrets.env").symlink_to(target)
        assert "Permission denied" in host.run("generate", "--from", "/home/tts/out").stderr
        host.path("/home/tts/out/tts-engine.secrets.env").unlink()


def test_not_even_force_overwrites_the_users_dot_env(host):
    save(host, "out/.env", "DB_PASSWORD=only-copy\n")
    refused = host.run("generate", *CPU, "--runtime", "docker", "--exec", "--api-key k3y",
                       "--force")

    assert refused.returncode == 2 and "another --output-dir" in refused.stderr
    assert (host.directory / "out/.env").read_text() == "DB_PASSWORD=only-copy\n"
