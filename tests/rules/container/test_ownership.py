"""Tests a container whose name, Compose project or ports are already in use on the host."""

import json
import subprocess

import pytest

import rigs
from rules.docker.test_commands import inspected

DOCKER = ["--engine", "piper", "--runtime", "docker", "--unit", "tts", "--output-dir", "out"]
PODMAN = ["--engine", "piper", "--rootful", "--unit", "tts", "--output-dir", "out"]


def container(name="tts", **labels):
    made = inspected()
    made["Name"], made["Config"]["Labels"] = f"/{name}", labels
    return made


def composed(project, file, **labels):
    return container(**{"com.docker.compose.project": project, "com.docker.compose.service": "tts",
                        "com.docker.compose.project.config_files": file}, **labels)


GENERATED = {"io.tts-preflight.engine": "piper"}
INSTALLED = "/etc/tts-preflight/tts/compose.yaml"


@pytest.mark.parametrize("existing, own", [
    (container(), False), (container("tts2"), True),
    (composed("tts", "/home/me/tts/compose.yaml"), False),
    (composed("tts-preflight-tts", "/home/me/compose.yaml"), False),
    (composed("home", "/home/me/compose.yaml", **GENERATED), False),
    (composed("tts-preflight-tts", "/home/me/out/compose.yaml", **GENERATED), True),
    (composed("tts", INSTALLED, **GENERATED), True)])
def test_a_name_under_docker_is_free_or_carries_the_units_labels(host, existing, own):
    host.docker(containers=[existing])
    generated = host.run("generate", *DOCKER)

    assert generated.returncode == (0 if own else 1), generated.stderr
    assert (host.directory / "out").exists() == own
    assert ("sudo docker rename tts tts-old" in generated.stderr) != own

    host.run("generate", *DOCKER, "--force")
    report = host.report("audit", "--rule", "unit.name", "out")
    assert report.rules("fail") == (set() if own else {"unit.name"})


def test_the_project_is_never_one_of_the_users(host):
    host.docker()
    host.run("generate", *DOCKER)

    assert 'name: "tts-preflight-tts"' in (host.directory / "out/compose.yaml").read_text()


@pytest.mark.parametrize("holder, command", [
    ({"unit": "nginx.service"}, "sudo systemctl stop nginx.service"), ({}, "sudo kill 4000")])
def test_a_taken_port_stops_generate_with_the_command_that_frees_it(host, holder, command):
    host.podman()
    host.process("nginx", pid=4000, **holder).listen(10200)
    refused = host.run("generate", *PODMAN)

    assert refused.returncode == 1 and command in refused.stderr
    assert not (host.directory / "out").exists()
    assert host.run("generate", *PODMAN, "--port", "10201").returncode == 0


@pytest.mark.parametrize("unit", ["a", "_x", "A.b", "tts"])
def test_compose_accepts_every_unit_name(host, unit):
    host.docker()
    host.run("generate", *DOCKER, "--unit", unit)
    said = subprocess.check_output([rigs.path("compose") / "bin/docker-compose", "config",
                                    "--format", "json"], cwd=host.directory / "out")

    assert json.loads(said)["services"][unit]["container_name"].endswith(unit)


@pytest.mark.parametrize("name", ["docker-compose.yml", "compose.yml", "compose.override.yaml"])
def test_a_new_compose_file_never_hides_or_joins_the_users(host, name):
    host.docker()
    (host.directory / "out").mkdir()
    (host.directory / "out" / name).write_text("services: {tts: {image: x/tts}}")
    refused = host.run("generate", *DOCKER, "--force")

    assert refused.returncode == 2 and name in refused.stderr
    assert [file.name for file in (host.directory / "out").iterdir()] == [name]


def test_an_unknown_rule_is_refused(host):
    refused = host.run("audit", "--rule", "verify.speech", "--command", "docker run x")

    assert refused.returncode == 2 and "no rule" in refused.stderr
