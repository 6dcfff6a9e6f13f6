"""install.sh beside containers, projects, volumes and ports that belong to the user."""

import json
import re

import pytest

from .service import Service

pytestmark = pytest.mark.xdist_group("standin")
both_runtimes = pytest.mark.parametrize("runtime", ["podman", "docker"])
only_docker = pytest.mark.parametrize("runtime", ["docker"])

OWN_PROJECT = """services:
  tts:
    image: localhost/engine
    environment: [VERDICT=0]
    ports: ["127.0.0.1:8081:8080"]
    volumes: [voices:/voices]
  sidecar:
    image: localhost/engine
volumes:
  voices:
"""
DOCKER_STATE = """
docker ps --all --no-trunc --format '{{.ID}} {{.Names}} {{.State}}' | sort
docker network ls --quiet | sort; docker volume ls --quiet | sort
docker images --format '{{.Repository}}:{{.Tag}} {{.ID}}' | sort
"""


def refusal(service):
    """Returns the message with which install.sh refuses. It must also refuse with --force."""
    (said,) = {service.install(options, status=1) for options in ("--force", "--start --force")}
    assert not service.files()
    return said


def run_last_line(service, said):
    service.run(said.splitlines()[-1])


def test_the_users_project_of_the_same_name_is_left_alone(standin_machine):
    service = Service(standin_machine, "docker", "tts")
    service.run("mkdir tts; cd tts; cat >compose.yaml; docker compose up --detach",
                input=OWN_PROJECT.encode())
    before = service.run(DOCKER_STATE).stdout

    service.generate_standin("--from", "tts/compose.yaml", "--service", "tts", "--force")
    assert service.run(DOCKER_STATE).stdout == before
    service.install("--start")
    assert set(service.run(DOCKER_STATE).stdout.splitlines()) > set(before.splitlines())
    service.remove()
    assert service.run(DOCKER_STATE).stdout == before
    service.run("cd tts; docker compose down --volumes")


@both_runtimes
def test_a_container_of_the_same_name_is_named_and_survives(service, runtime):
    name = "systemd-tts-engine" if runtime == "podman" else "tts-engine"
    mine = service.run(f"{runtime} run --detach --name {name} localhost/engine").stdout.strip()

    generated = service.generate_standin(check=False)
    assert generated.returncode == 1 and f"{name} is already in use" in generated.stderr
    service.generate_standin("--env", "VERDICT=0", "--force")
    said = refusal(service)
    assert f"{name} is already in use" in said

    service.run(re.search(f".*{runtime} rename .*", said)[0])
    service.install("--start")
    service.install("--undo")
    assert mine in service.run(f"{runtime} ps --no-trunc; {runtime} rm --force {mine} >&2").stdout


@only_docker
def test_a_namesake_is_not_taken_for_a_unit_that_fails_in_a_loop(service):
    service.generate_standin()
    service.install()
    service.run("""
        docker run --detach --name tts-engine --publish 127.0.0.1:8080:8080 localhost/engine
        systemctl start tts-engine""")
    service.machine.wait_for("systemctl show -P SubState tts-engine | grep auto-restart")

    def ask(command):
        said = service.run(f"tts-preflight {command} --json --timeout 60", check=False)
        assert said.returncode == 1
        return {finding["rule"]: finding for finding in json.loads(said.stdout)["findings"]
                if finding["status"] == "fail"}

    assert ask("verify --unit tts-engine")["verify.residency"]["evidence"]["state"] == "stopped"
    assert {"unit.state", "unit.name"} <= set(ask("status tts-engine"))
    service.install("--undo")
    service.run("docker ps | grep tts-engine; docker rm --force tts-engine")


@pytest.mark.parametrize("runtime", ["podman", "docker", "none"])
def test_a_port_that_is_taken_is_refused(service):
    service.machine.run("systemd-run -G -u squatter -E ENGINE_ON_CPU=1 /srv/image/bin/engine")
    service.report()
    try:
        generated = service.generate_standin(check=False)
        service.generate_standin("--force")
        said = refusal(service)
    finally:
        service.machine.run("systemctl stop squatter")

    assert generated.returncode == 1 and "port 8080 is taken" in generated.stderr
    assert "port 8080 is taken" in said and "sudo " in said


@both_runtimes
def test_a_placeholder_is_refused(service):
    service.generate("--engine", "qwentts", "--backend", "cpu", "--need", "1MiB")

    assert "still has a placeholder" in refusal(service)


@both_runtimes
def test_a_missing_network_is_refused(service, runtime):
    service.generate_standin("--network", "proxy", "--force")
    run_last_line(service, refusal(service))

    service.install()
    service.install("--undo")
    service.run(f"{runtime} network rm proxy")


@only_docker
def test_a_stranger_in_the_compose_project_is_refused(service):
    service.generate_standin()
    service.run("""docker create --name stranger \\
        --label com.docker.compose.project=tts-preflight-tts-engine localhost/engine""")
    said = refusal(service)
    assert "has the container stranger" in said

    run_last_line(service, said)
    service.install()


@only_docker
@pytest.mark.parametrize("project, key, is_own", [
    ("tts-engine", "tts-engine-data", True), ("tts-engine", "voices", False),
    ("home", "tts-engine-data", False)], ids=["0.2.0", "namesake", "other"])
def test_a_volume_of_another_project_is_refused(service, project, key, is_own):
    service.generate("--engine", "piper")
    service.run(f"""docker volume create --label com.docker.compose.project={project} \\
        --label com.docker.compose.volume={key} tts-engine-data""")

    if is_own:
        service.install()
        service.run("docker volume rm tts-engine-data")
    else:
        said = refusal(service)
        assert f"belongs to the Compose project {project}" in said
        run_last_line(service, said)


@pytest.mark.parametrize("runtime", ["podman"])
def test_a_podman_volume_gets_the_units_label_and_outlasts_undo(service):
    service.generate("--engine", "piper")
    service.install()
    service.install("--undo")

    assert service.run("""
        podman volume ls --quiet --filter label=io.tts-preflight.unit=tts-engine
        podman volume rm tts-engine-data >&2""").stdout == "tts-engine-data\n"
