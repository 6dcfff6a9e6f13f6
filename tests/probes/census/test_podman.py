"""Tests the census of Podman and of the account that the service will run as."""

import json

import pytest

import rigs
from hosts import GiB, run


def test_podman_litters_only_a_scratch_directory(host):
    host.user("tts")
    host.program("mkdir")
    host.script("/usr/bin/podman", 'mkdir -p "$HOME/.config" "$XDG_RUNTIME_DIR/libpod" || exit\n'
                "echo podman version 5.8.2-dev")

    assert host.census(user="tts")["podman"]["version"] == "5.8.2"
    assert host.log("podman") == ["podman --version"]
    assert list(host.path("/tmp").glob("tts-preflight*")) == []
    assert list(host.path("/home/tts").iterdir()) == []


def test_real_podman_leaves_nothing(tmp_path):
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_RUNTIME_DIR"), str(tmp_path))
    result = run("census", "--json", "--skip", "vulkan", "--timeout", 60,
                 env={"PATH": str(rigs.path("podman") / "bin"), **places})

    assert json.loads(result.stdout)["podman"]["version"] == "5.8.2"
    assert list(tmp_path.iterdir()) == []


def test_absent_or_broken_podman(host):
    assert host.census()["podman"]["installed"] is False

    host.script("/usr/bin/podman", "echo 'Error: no storage' >&2; exit 125")
    census = host.census()
    assert census["podman"]["version"] is None
    assert "no storage" in census.troubles()["podman"]


@pytest.mark.parametrize("path, content, runtime", [
    ("/etc/containers/containers.conf", '[engine]\n#runtime = "runc"\n', "crun"),
    ("/etc/containers/containers.conf", '[engine]\r\n  runtime="runc" # old\r\n', "runc"),
    ("/etc/containers/containers.conf", '\ufeff[engine]\nruntime = "runc"\n', "runc"),
    ("/etc/containers/containers.conf", '[network]\nruntime = "runc"\n', "crun"),
    ("/etc/containers/containers.conf.d/a.conf", "engine.runtime = '/usr/bin/runc'\n", "runc"),
    ("/home/tts/.config/containers/containers.conf", '[engine]\nruntime = "runc"', "runc")])
def test_runtime_follows_containers_conf(host, path, content, runtime):
    host.user("tts")
    host.podman()
    host.write(path, content)

    assert host.census("--user", "tts")["podman"]["runtime"] == runtime


def test_runtime_is_unknown_behind_a_closed_home(host):
    host.user("tts"), host.user("guest")
    host.podman()
    host.mkdir("/home/tts", mode=0o700)

    assert host.census("--user", "tts", user="guest")["podman"]["runtime"] is None


def test_manager_groups_are_not_the_account_groups(host):
    host.user("tts", groups=["render"], manager_groups=[], memlock="unlimited", linger=False)
    service = host.census("--user", "tts")["service"]

    assert host.gid("render") in service["groups"]
    assert service["manager"]["groups"] == [host.gid("tts")]
    assert (service["manager"]["memlock_unlimited"], service["linger"]) == (True, False)


def test_account_without_a_manager_or_subordinate_ids(host):
    host.user("tts", manager=False, subids=0)
    service = host.census(user="tts")["service"]

    assert service["manager"] == {"running": False, "groups": None}
    assert service["subuid"]["count"] == 0


def test_whose_service_it_is(host):
    host.user("tts")

    assert host.census()["service"]["rootful"] is True
    assert host.census(env={"SUDO_USER": "tts"})["service"]["user"] == "tts"
    assert host.census("--rootful", user="tts")["service"]["rootful"] is True
    assert 'no user "ttz"' in host.run("census", "--user", "ttz").stderr


def test_tightest_memory_limit_is_the_one_with_least_room(host):
    account = host.user("tts")
    host.cgroup("/user.slice", memory_max=16 * GiB, anon=15 * GiB)
    host.cgroup(account.cgroup, memory_max=8 * GiB, anon=GiB)

    assert host.census("--user", "tts")["service"]["memory_limit"] == {
        "cgroup": "/user.slice", "max_bytes": 16 * GiB, "used_bytes": 15 * GiB}
