"""Docker, Compose and the toolkit in the census of a constructed host."""

import hashlib
import json

import pytest


def calls(host):
    return {line.split()[0] for line in host.path("/tmp/docker.calls").read_text().splitlines()}


@pytest.mark.parametrize("mode", ["rootful", "rootless", "userns-remap"])
def test_the_daemon_is_described(host, mode):
    host.user("tts")
    host.docker("26.1.5+dfsg1", compose="2.26.1-4", mode=mode, runtimes=["nvidia"])
    host.nvidia_toolkit("1.18.0", no_cgroups=True)
    census = host.census("--user", "tts")
    docker = census["docker"]

    assert (docker["version"], docker["compose_version"]) == ("26.1.5+dfsg1", "2.26.1-4")
    assert (docker["mode"], docker["rootless"]) == (mode, mode == "rootless")
    assert docker.get("remap_uid") == (231072 if mode == "userns-remap" else None)
    assert docker["runtimes"] == ["runc", "nvidia"] and docker["cdi_directories"] == []
    assert census["toolkit"]["nvidia"]["version"] == "1.18.0"
    assert census["toolkit"]["nvidia"]["no_cgroups"] and not census.troubles()


def test_a_daemon_that_systemd_would_start_is_not_asked(host):
    host.docker()
    host.write("/lib/systemd/system/docker.socket", "")
    docker = host.census()["docker"]

    assert (docker["running"], docker["version"]) == (False, None) and calls(host) == {"compose"}
    host.process("dockerd", unit="docker.service")
    assert host.census()["docker"]["running"]


def test_an_account_that_may_not_ask_learns_nothing(host):
    host.user("tts")
    host.docker()
    host.path("/run/docker.sock").chmod(0o660)
    docker = host.census(user="tts")["docker"]

    assert docker["denied"] and docker["version"] is None and "running" not in docker


def test_a_context_for_another_machine_is_not_followed(host):
    host.docker()
    host.write("/root/.docker/config.json", '{"currentContext": "far"}')
    host.write(f"/root/.docker/contexts/meta/{hashlib.sha256(b'far').hexdigest()}/meta.json",
               json.dumps({"Name": "far", "Endpoints": {"docker": {"Host": "ssh://far.invalid"}}}))

    assert "remote or TCP" in host.census()["docker"]["error"] and calls(host) == {"compose"}


def test_podman_under_dockers_name_is_no_docker(host):
    host.podman()
    host.podman_compose("1.3.0")
    host.script("/usr/bin/docker", 'exec /usr/bin/podman "$@"')
    census = host.census()

    assert not census["docker"]["installed"] and census["podman"]["compose_version"] == "1.3.0"


def test_desktop_has_a_version_of_its_own(host):
    host.docker(desktop="4.30.0")
    docker = host.census()["docker"]

    assert (docker["edition"], docker["desktop_version"]) == ("desktop", "4.30.0")


@pytest.mark.parametrize("hosts, kind", [("", "lxc"), ("# --- BEGIN PVE ---\n", "proxmox")])
def test_a_system_container_is_known(host, hosts, kind):
    assert host.census()["host"]["lxc"] is None
    host.write("/run/systemd/container", "lxc\n")
    host.write("/etc/hosts", hosts)
    assert host.census()["host"]["lxc"] == kind


def test_the_daemons_own_file_is_read_without_it(host):
    host.docker(running=False)
    host.write("/etc/docker/daemon.json", json.dumps({"ip": "127.0.0.1", "userns-remap": "a"}))
    docker = host.census()["docker"]

    assert (docker["publish_address"], docker["mode"]) == ("127.0.0.1", "userns-remap")


def test_compose_is_not_run_where_docker_info_gives_its_version(host):
    host.docker(compose=None, ClientInfo={"Plugins": [{"Name": "compose", "Version": "v2.40.1"}]})

    assert host.census()["docker"]["compose_version"] == "2.40.1"
