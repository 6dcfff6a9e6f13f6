"""Tests how install.sh grants access to a GPU, on a host with other users and another service."""

import pytest

from rigs.standin import (GPU, NEIGHBOR, OTHER_GPU, UNITS, answer, deploy, generate, start,
                          write_unit)

pytestmark = pytest.mark.xdist_group("guest")

NODE = "/dev/dri/renderD129"
STATE = f"""
getfacl -p /dev/dri/render*; ls -A /dev /etc/udev/rules.d /var/lib/systemd/linger {UNITS}
ls -A /etc/containers/systemd; ls -d /var/lib/tts-* || true; cat /etc/group
"""


@pytest.fixture(scope="module", autouse=True)
def neighbor(guest):
    write_unit(guest, "llm", NEIGHBOR)
    guest.run("systemctl --user start llm", "tts")
    yield guest.run("systemctl --user show -p ActiveState,InvocationID llm", "tts").stdout
    guest.run(f"systemctl --user stop llm; rm {UNITS}/llm.container", "tts")


@pytest.fixture(autouse=True)
def leaves_the_host_as_it_was(guest, neighbor):
    before = guest.run(STATE).stdout
    yield
    assert guest.run(STATE).stdout == before
    assert guest.run("systemctl --user show -p ActiveState,InvocationID llm",
                     "tts").stdout == neighbor


def assert_other_keeps_access(guest):
    guest.run(f": <>{NODE}", "other")


def undo(guest, name, user="tts"):
    guest.run(f"{name}/install.sh --undo", user)


def test_group_names_what_a_restart_would_stop_and_offers_the_acl(guest):
    said = deploy(guest, "grouped", 8080)

    assert "needs root: usermod -aG render tts" in said.stderr
    assert "(stops llm.service)" in said.stdout and "--access acl" in said.stdout
    assert_other_keeps_access(guest)
    installed = guest.run(STATE).stdout
    guest.run("grouped/install.sh", "tts")
    assert guest.run(STATE).stdout == installed
    undo(guest, "grouped")


def test_acl_serves_runc_with_no_restart(guest):
    guest.run("cat >/etc/containers/containers.conf", input=b'[engine]\nruntime = "runc"\n')
    generate(guest, "listed", 8080, "--access", "acl")
    guest.run("/home/tts/listed/install.sh")  # this time as root

    assert start(guest, "listed", 8080)["pci"] == GPU
    assert_other_keeps_access(guest)
    assert guest.run(": <>/dev/dri/renderD128", "tts", check=False).returncode
    undo(guest, "listed")
    guest.run("rm /etc/containers/containers.conf")


def test_world_on_request(guest):
    deploy(guest, "open", 8080, "--access", "world")

    assert guest.run(f"stat -c %a {NODE} /dev/dri/renderD128").stdout == "666\n660\n"
    assert start(guest, "open", 8080)["pci"] == GPU
    undo(guest, "open")


def test_rootful(guest):
    deploy(guest, "system", 8080, "--network", "host", user="root")
    guest.run("systemctl start system")

    assert answer(guest, 8080)["pci"] == GPU
    undo(guest, "system", "root")


def test_a_change_to_the_cpu_takes_back_the_link_and_the_acl_but_stops_nothing(guest):
    deploy(guest, "moved", 8080, "--access", "acl")
    start(guest, "moved", 8080)
    assert "needs root" not in guest.run("moved/install.sh", "tts").stderr
    guest.run("""tts-preflight generate --engine generic --backend cpu --image localhost/engine \\
                     --unit moved --need 64MiB --exec '--port 8080' --output-dir moved
                 moved/install.sh""", "tts")

    guest.run("test ! -e /dev/moved_gpu; test ! -e /etc/udev/rules.d/99-moved.rules")
    assert guest.run(f": <>{NODE}", "tts", check=False).returncode
    guest.run("systemctl --user is-active moved", "tts")
    undo(guest, "moved")


def test_a_link_or_a_rule_that_serves_another_gpu_is_not_taken(guest):
    deploy(guest, "tts-a", 8080, "--access", "acl")

    for name, user, reason in (("tts_a", "tts", "already gives"), ("tts-a", "root", "account tts")):
        generate(guest, name, 8081, "--device", OTHER_GPU, user=user)
        assert reason in guest.run(f"{name}/install.sh", user, check=False).stderr
        undo(guest, name, user)
        assert guest.run("readlink -f /dev/tts_a_gpu").stdout == f"{NODE}\n"
    undo(guest, "tts-a")


class TestOpenNodes:
    @pytest.fixture(scope="class", autouse=True)
    def open_nodes(self, guest):
        reload = "udevadm control --reload; udevadm trigger --settle -c add -s drm"
        guest.run(f"cat >/etc/udev/rules.d/70-open.rules; {reload}",
                  input=b'KERNEL=="renderD*", MODE="0666"\n')
        yield
        guest.run(f"rm /etc/udev/rules.d/70-open.rules; {reload}")

    def test_the_node_stays_open_and_no_group_is_joined(self, guest):
        deploy(guest, "plain", 8080)

        assert start(guest, "plain", 8080)["pci"] == GPU
        assert guest.run(f"stat -c %a {NODE}; id -nG tts").stdout == "666\ntts\n"
        undo(guest, "plain")

    def test_dropin_mends_a_unit_that_passed_the_wrong_card(self, guest):
        write_unit(guest, "own", "[Container]\nImage=localhost/engine\n"
                   "AddDevice=/dev/dri/renderD128\nPublishPort=127.0.0.1:8080:8080\n")
        assert start(guest, "own", 8080)["pci"] == OTHER_GPU

        generate_part = f"tts-preflight generate --engine generic --device {GPU} --unit own --print"
        guest.run(f"""
            {generate_part} udev | sudo tee /etc/udev/rules.d/99-own.rules
            sudo udevadm control --reload; sudo udevadm trigger --settle {NODE}
            mkdir {UNITS}/own.container.d
            {generate_part} dropin >{UNITS}/own.container.d/50-tts-preflight.conf
            systemctl --user daemon-reload""", "tts")
        engine = start(guest, "own", 8080)

        assert (engine["pci"], engine["nodes"]) == (GPU, ["renderD129"])
        guest.run(f"""
            systemctl --user stop own; rm -r {UNITS}/own.*; sudo rm /etc/udev/rules.d/99-own.rules
            sudo udevadm control --reload; sudo udevadm trigger --settle {NODE}""", "tts")
