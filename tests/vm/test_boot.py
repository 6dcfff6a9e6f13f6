"""A Quadlet, a Compose project and a plain service through three boots. The tests run in order."""

import pytest

from guest import OFFER_VENUS, Guest
from hosts import SOURCE
from rigs.standin import (GPU, OTHER_GPU, answer, answers, deploy, install_program, journal,
                          write_unit)

pytestmark = pytest.mark.xdist_group("reboots")

NUMBERED = """
[Container]
Image=localhost/engine
AddDevice=/dev/dri/renderD129
GroupAdd=keep-groups
PublishPort=127.0.0.1:8081:8080
[Service]
TimeoutStartSec=600
[Install]
WantedBy=default.target
"""
BARE = f"""
docker create --name files localhost/engine; docker cp files:/bin/engine /usr/local/bin
tts-preflight generate --runtime none --engine generic --device {GPU} --unit bare --port 8091 \\
    --exec '/usr/local/bin/engine --port 8091' --output-dir bare
bare/install.sh
"""
CDI = f"""
mkdir -p /etc/tts-preflight/cdi.d; echo 'OPTIONS=--unit tts' >/etc/tts-preflight/cdi.d/{GPU}.conf
sed -i 's/^{{/&"features": {{"cdi": true}}, /' /etc/docker/daemon.json
"""
SPEC = f"/run/cdi/tts-preflight-{GPU}.json"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """These tests change the hardware, so they have a guest of their own."""
    with Guest(tmp_path_factory.mktemp("guest")) as machine:
        yield machine


@pytest.fixture(scope="module", autouse=True)
def deployed(guest):
    install_program(guest)
    deploy(guest, "tts-engine", 8080)
    guest.put(SOURCE / "contrib/tts-preflight-cdi@.service",
              "/etc/systemd/system/tts-preflight-cdi@.service")
    guest.put(SOURCE / "contrib/90-tts-preflight-cdi.rules", "/etc/udev/rules.d/90-cdi.rules")
    guest.run(CDI + "systemctl enable --now docker")
    deploy(guest, "composed", 8090, "--runtime", "docker", "--network", "host", user="root")
    guest.run(BARE)
    write_unit(guest, "numbered", NUMBERED)
    write_unit(guest, "first", NUMBERED.replace("D129", "D128").replace("8081", "8082"))


def by_cdi_name(guest, runtime):
    """Return the device nodes that a container gets by the CDI name, and their GPU's address."""
    guest.wait_for(f"test -e {SPEC}")
    return guest.run(f"""
        {runtime} run --rm --network host --device tts-preflight/gpu=tts \\
            --entrypoint sh localhost/engine -c '
            ls /dev/dri; realpath /sys/dev/char/226:$((0x$(stat -c %T /dev/dri/*))) | cut -d/ -f5'
        """).stdout.split()


def test_starts_at_boot_on_the_chosen_gpu_alone(guest):
    guest.reboot()
    engine = answer(guest, 8080)

    assert (engine["pci"], engine["nodes"]) == (GPU, ["renderD129"])
    assert (answer(guest, 8090)["pci"], answer(guest, 8090)["nodes"]) == (GPU, ["renderD129"])
    assert answer(guest, 8091)["pci"] == GPU
    assert answer(guest, 8081)["pci"] == GPU
    assert answer(guest, 8082)["pci"] == OTHER_GPU
    assert by_cdi_name(guest, "podman") == ["renderD129", GPU]
    assert guest.run("stat -c '%a %G' /dev/dri/renderD129").stdout == "660 render\n"
    assert " user " not in guest.run("loginctl list-sessions --no-legend").stdout
    assert "127.0.0.1:8080" in guest.run("ss -Hltn sport = 8080").stdout
    assert guest.run("cat /proc/$(pgrep -fx '/bin/engine --port 8080')/oom_score_adj"
                     ).stdout == "500\n"


def test_keeps_its_gpu_when_the_nodes_are_renumbered(guest):
    guest.reboot(gpus=("03", "04", "05"))
    engine = answer(guest, 8080)

    assert (engine["pci"], engine["nodes"]) == (GPU, ["renderD130"])
    assert (answer(guest, 8090)["pci"], answer(guest, 8090)["nodes"]) == (GPU, ["renderD130"])
    assert answer(guest, 8091)["pci"] == GPU
    assert answer(guest, 8081)["pci"] == OTHER_GPU
    assert answer(guest, 8082)["pci"] == "0000:00:03.0"
    assert by_cdi_name(guest, "podman") == by_cdi_name(guest, "docker") == ["renderD130", GPU]


def test_stops_with_its_gpu_and_returns_with_it(guest):
    driver = "/sys/bus/pci/drivers/virtio-pci"

    guest.run(f"echo {GPU} >{driver}/unbind")
    guest.wait_for("systemctl --user is-active tts-engine | grep -xE 'inactive|failed'", "tts")
    guest.wait_for("systemctl is-active composed | grep -xE 'inactive|failed'")
    assert not answers(guest, 8080) and not answers(guest, 8090)
    guest.run("test ! -e /dev/composed_gpu.d")
    guest.wait_for(f"test ! -e {SPEC}")
    guest.run(f"echo {GPU} >{driver}/bind")

    assert {answer(guest, port)["pci"] for port in (8080, 8090, 8091)} == {GPU}
    guest.run(OFFER_VENUS)
    guest.wait_for(f"test -e {SPEC}")


def test_does_not_start_without_its_gpu(guest):
    # Shorten systemd's device timeout, and change nothing else.
    guest.run("mkdir -p .config/systemd; tee .config/systemd/user.conf | sudo tee -a "
              "/etc/systemd/system.conf", "tts", input=b"[Manager]\nDefaultDeviceTimeoutSec=20\n")
    guest.reboot(gpus=("03", "04"))

    journal(guest, "tts-engine", f'no device matches "{GPU}"')
    assert answer(guest, 8081)["pci"] == OTHER_GPU
    assert not answers(guest, 8080)
    guest.wait_for("test $(systemctl --user show -P NRestarts tts-engine) -ge 1", "tts")
    for name, port in (("composed", 8090), ("bare", 8091)):
        guest.wait_for(f"journalctl -b -u {name} | grep 'no device matches'")
        assert not answers(guest, port)
    assert guest.run("docker ps -q").stdout == ""
