"""For each way a rootless service fails to start: it fails, check predicts it, the fix works."""

import json

import pytest

from rigs.standin import GPU, UNITS, answer, answers, deploy, journal, start, write_unit

pytestmark = pytest.mark.xdist_group("guest")


@pytest.fixture(scope="module", autouse=True)
def deployed(guest):
    """Deploy the generated unit, and a copy without the ExecStartPre= check."""
    deploy(guest, "gated", 8080)
    unit = guest.run(f"grep -v '^ExecStartPre\\|^Restart\\|^WantedBy' {UNITS}/gated.container")
    write_unit(guest, "ungated", unit.stdout.replace("8080", "8081"))
    yield
    guest.run(f"""
        systemctl --user stop ungated; rm {UNITS}/ungated.container; gated/install.sh --undo
        rm -f .config/containers/containers.conf; sudo rm -f /etc/containers/containers.conf""",
              "tts")
    guest.run("gpasswd -d tts render || true; loginctl enable-linger tts")
    restart_manager(guest)


def failures(guest):
    result = guest.run(f"tts-preflight --json --engine generic --device {GPU} --user tts"
                       " --unit gated", check=False)
    return {f["rule"]: f for f in json.loads(result.stdout)["findings"] if f["status"] == "fail"}


def restart_manager(guest):
    guest.run("systemctl restart user@1000")


def assert_denied(guest):
    guest.run("journalctl --rotate; journalctl --vacuum-time=1s")
    guest.run("systemctl --user restart ungated", "tts", check=False)
    journal(guest, "ungated", "Permission denied")
    assert guest.run("systemctl --user restart gated", "tts", check=False).returncode


def assert_mended_by_its_fix(guest, rule):
    found = failures(guest)
    assert set(found) == {rule}
    assert not answers(guest, 8080)

    for command in found[rule]["fix"]["commands"]:
        guest.run(command)

    assert failures(guest) == {}
    assert answer(guest, 8080)["pci"] == GPU  # it started without manual action


def test_user_not_in_the_group(guest):
    guest.run("gpasswd -d tts render")
    restart_manager(guest)

    assert_denied(guest)
    journal(guest, "gated", "tts is not in the group render")
    assert_mended_by_its_fix(guest, "access.node")


def test_stale_user_manager(guest):
    guest.run("gpasswd -d tts render")
    restart_manager(guest)
    guest.run("usermod -aG render tts")

    assert_denied(guest)
    journal(guest, "gated", "after its systemd user manager started")
    assert_mended_by_its_fix(guest, "access.manager-groups")


def test_runc(guest):
    guest.run("usermod -aG render tts; cat >/etc/containers/containers.conf",
              input=b'[engine]\nruntime = "runc"\n')
    restart_manager(guest)

    assert_denied(guest)
    assert_mended_by_its_fix(guest, "access.runtime")
    assert start(guest, "ungated", 8081)["pci"] == GPU


def test_no_linger(guest):
    guest.run("usermod -aG render tts; loginctl disable-linger tts")
    guest.wait_for("systemctl is-active user@1000 | grep -xE 'inactive|failed'")

    assert_mended_by_its_fix(guest, "podman.linger")
