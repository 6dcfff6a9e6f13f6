"""Compares audit's predictions with the result of open() in the containers of a real dockerd.

The machine has no GPU. Its render node is char 10:229, which the device cgroup denies by default.
audit is given a census with a constructed device that has this device node's real permissions.
"""

import json
import re
import shlex

import pytest

from hosts.repairs import apply_edits
from rigs.machine import NamespaceMachine
from rigs.standin import answer, install_program

from .conftest import put_standin

pytestmark = pytest.mark.xdist_group("docker")

NODE, GID = "/dev/dri/renderD128", 944
OPEN = ["sh", "-c", f"exec 3<>{NODE} && echo opened"]
DEVICE = f'devices: ["{NODE}"]'
VOLUME = 'volumes: ["/dev/dri:/dev/dri"]'
USER = 'user: "1234:1234"'
SET_UP = f"""
groupadd -g {GID} render; usermod -aG render tts
mkdir /dev/dri /dev/gpu.d; mknod -m 660 {NODE} c 10 229; chgrp render {NODE}
ln -s {NODE} /dev/gpu; cp -a {NODE} /dev/gpu.d
mkdir /srv/image/etc; echo root:x:0: >/srv/image/etc/group; tar -C /srv/image -cf /srv/engine.tar .
"""
ROOTLESS = """
mkdir -p .config/systemd/user; cat >.config/systemd/user/docker.service <<END
[Service]
Type=notify
NotifyAccess=all
Environment=PATH=/usr/share/docker.io/contrib:/usr/sbin:/usr/bin
ExecStart=/usr/share/docker.io/contrib/dockerd-rootless.sh --exec-opt native.cgroupdriver=cgroupfs
END
systemctl --user daemon-reload; systemctl --user start docker
"""


class Daemon:
    def __init__(self, machine, mode):
        self.machine, self.user = machine, "tts" if mode == "rootless" else "root"
        self.prefix = ""
        machine.run("systemctl stop docker docker.socket; mkdir -p /etc/docker")
        if mode == "rootless":
            self.prefix = "export DOCKER_HOST=unix:///run/user/1000/docker.sock; "
            machine.run("loginctl enable-linger tts; systemctl start user@1000")
            machine.run(ROOTLESS, "tts")
        else:
            settings = {"userns-remap": "other"} if mode == "userns-remap" else {}
            machine.run("cat >/etc/docker/daemon.json; systemctl reset-failed; "
                        "systemctl start docker",
                        input=json.dumps({**settings, "features": {"cdi": True}}).encode())
        machine.wait_for(f"{self.prefix}docker import /srv/engine.tar localhost/engine", self.user,
                         timeout=120)

    def run(self, script, **options):
        return self.machine.run(self.prefix + script, self.user, **options)

    def save_census(self):
        census = json.loads(self.run("tts-preflight census --json").stdout)
        acl = re.findall(r"^(user|group):(\d+):(...)", self.run(f"getfacl -n {NODE}").stdout, re.M)
        census["devices"] = [{
            "id": "0000:03:00.0", "kind": "gpu", "driver": "amdgpu", "vendor": "amd", "arch": None,
            "integrated": False, "power_state": "active", "vulkan": [], "npu": None,
            "memory": dict.fromkeys(f"{pool}_{part}_bytes" for pool in ("gtt", "vram")
                                    for part in ("total", "used")),
            "nodes": [{"path": NODE, "type": "render", "present": True, "major": 10, "minor": 229,
                       "uid": 0, "gid": GID, "owner": "root", "group": "render", "mode": "0660",
                       "links": ["/dev/gpu"], "copies": ["/dev/gpu.d"],
                       "acl": [{"type": kind, "id": int(number), "permissions": rights}
                               for kind, number, rights in acl]}]}]
        self.run("cat >census.json", input=json.dumps(census).encode())
        return census

    def write(self, lines):
        """Writes the definition. A later line replaces an earlier line with the same key."""
        keys = {line.split(":")[0]: line for line in lines}
        text = "\n    ".join(["services:\n  tts:", "image: localhost/engine", "network_mode: none",
                              f"command: {json.dumps(OPEN)}", *keys.values()])
        self.run("mkdir -p p; cat >p/compose.yaml", input=text.encode())

    def failures(self, what="p"):
        done = self.run(f"tts-preflight audit --census census.json --json {what}", check=False)
        assert done.stdout, done.stderr
        return [f for f in json.loads(done.stdout)["findings"]
                if f["status"] in ("fail", "unknown")]

    def opens(self):
        done = self.run("cd p; docker compose run --rm -T tts 2>&1", check=False)
        return "opened" in done.stdout or done.stdout


@pytest.fixture(scope="module")
def daemons(tmp_path_factory, standin):
    """Returns a function that switches to the Docker daemon of the given mode."""
    with NamespaceMachine(tmp_path_factory.mktemp("docker")) as machine:
        install_program(machine)
        put_standin(machine, standin)
        machine.run(SET_UP)
        running = {}

        def switch(mode):
            if mode not in running:
                running.clear()
                running[mode] = Daemon(machine, mode)
            machine.run(f"setfacl -b {NODE}")
            assert running[mode].save_census()["docker"]["mode"] == mode
            return running[mode]
        yield switch


def test_a_stopped_daemon_stays_stopped(daemons):
    daemon = daemons("rootful")
    daemon.run("systemctl stop docker; systemctl start docker.socket")
    census = json.loads(daemon.run("tts-preflight census --json").stdout)

    assert census["docker"]["running"] is False and census["docker"]["compose_version"]
    assert daemon.run("systemctl is-active docker; true", check=False).stdout == "inactive\n"
    daemon.run("test ! -e .docker; systemctl start docker")
    other = json.loads(daemon.machine.run("tts-preflight census --json", "other").stdout)
    assert other["docker"]["denied"] and other["docker"]["version"] is None


@pytest.mark.parametrize("mode, lines, error", [
    ("rootful", [DEVICE, "cap_drop: [ALL]"], None),
    ("rootful", [DEVICE, USER], "Permission denied"),
    ("rootful", ["privileged: true", USER], "Permission denied"),
    ("rootful", [DEVICE, USER, f'group_add: ["{GID}"]'], None),
    ("rootful", [DEVICE, f'user: "1234:{GID}"'], None),
    ("rootful", [DEVICE, USER, "group_add: [render]"], "Unable to find group"),
    ("rootful", [DEVICE, "group_add: [render]"], "Unable to find group"),
    ("rootful", [DEVICE, "group_add: [keep-groups]"], "Unable to find group"),
    ("rootful", [f'devices: ["{NODE}:{NODE}:r"]'], "not permitted"),
    ("rootful", [VOLUME], "not permitted"),
    ("rootful", [VOLUME, 'device_cgroup_rules: ["c 10:* rw"]'], None),
    ("rootful", [VOLUME, 'device_cgroup_rules: ["c 226:* rw"]'], "not permitted"),
    ("rootful", ["devices: [/dev/gpu]"], "nonexistent directory"),
    ("rootful", ['devices: ["/dev/gpu.d:/dev/dri"]'], None),
    ("rootful", ["devices: [/dev/dri]"], None),
    ("rootful", ["gpus: all"], "nonexistent directory"),
    ("userns-remap", [DEVICE], "Permission denied"),
    ("userns-remap", [DEVICE, f'group_add: ["{GID}"]'], "Permission denied"),
    ("userns-remap", [DEVICE, "userns_mode: host"], None),
    ("rootless", [DEVICE], "Permission denied"),
    ("rootless", [DEVICE, f'group_add: ["{GID}"]'], "Permission denied"),
], ids=str)
def test_the_prediction_is_what_open_does_and_each_fix_mends_it(daemons, tmp_path, mode, lines,
                                                                error):
    daemon = daemons(mode)
    daemon.write(lines)
    failures = daemon.failures()
    if not error:
        assert not failures and daemon.opens() is True
        return

    assert len(failures) == 1 and error in daemon.opens(), failures
    (tmp_path / "p").mkdir()
    for way in [failures[0]["fix"], *failures[0].get("alternatives", [])]:
        daemon.write(lines)
        (tmp_path / "p/compose.yaml").write_text(daemon.run("cat p/compose.yaml").stdout)
        apply_edits(tmp_path, {"edits": [], **way})
        daemon.run("cat >p/compose.yaml", input=(tmp_path / "p/compose.yaml").read_bytes())
        # There is no udev here to run the rule's command.
        acl = re.search(r"setfacl -m \S+", " ".join(way["commands"]))
        daemon.machine.run(f"{acl[0] if acl else 'setfacl -b'} {NODE}")
        daemon.save_census()
        assert not daemon.failures() and daemon.opens() is True, way


@pytest.mark.parametrize("options, works", [
    (f"--device {NODE}", True), (f"-u 1234 --device={NODE}", False),
    (f"-u 1234 --group-add {GID} --device /dev/dri", True), ("-v /dev/dri:/dev/dri", False)])
def test_a_run_line_and_its_container_are_judged_alike(daemons, options, works):
    daemon = daemons("rootful")
    line = f"docker run --name tts --network none {options} localhost/engine {shlex.join(OPEN)}"
    failures = daemon.failures(f"--command {shlex.quote(line)}")

    assert (not failures) == works
    assert ("opened" in daemon.run(line, check=False).stdout) == works
    audit = json.loads(daemon.run("tts-preflight audit --container tts --json; docker rm tts >&2",
                                  check=False).stdout)
    daemon.run("docker rm -f tts")
    (passed,) = audit["files"][0]["passes"]
    assert "/dev/dri" in passed["value"] and audit["plan"]["runtime"] == "docker"


def test_users_text_reaches_the_container_as_it_was_given(daemons):
    daemon = daemons("rootful")
    words = ["$HOME", "${A:-b}", "010", "22:22", "no", 'q"\\', "#x", "a\u2028 b", "", ";", "%h"]
    command = shlex.join(["sh", "-c", 'printf "%s|" "$V" "$@"; cat /models/*', "sh", *words])
    daemon.run(f"""
        printf model >'a$b: c.bin'
        tts-preflight generate --runtime docker --engine generic --backend cpu --network none \\
            --image localhost/engine --exec {shlex.quote(command)} --env 'V=$x "y"' \\
            --model 'a$b: c.bin' --print compose >p/compose.yaml""")

    assert daemon.run("cd p; docker compose run --rm -T tts-engine").stdout == "|".join(
        ['$x "y"', *words, "model"])


def test_rootless_docker_gets_a_unit_of_the_accounts_own(daemons):
    daemon = daemons("rootless")
    daemon.run("""
        tts-preflight generate --runtime docker --engine generic --backend cpu --unit own \\
            --image localhost/engine --env ENGINE_ON_CPU=1 --entrypoint /bin/engine \\
            --output-dir own
        own/install.sh; systemctl --user start own""")

    assert answer(daemon.machine, 8080)["status"] == "ok"
    proof = daemon.run("tts-preflight verify --unit own --passive --window 0.1 --json", check=False)
    assert re.search(r"engine \(pid \d+\) was idle", proof.stdout)

    # As root, upgrade the deployment to a version that cannot start.
    daemon.run("sed -i s,/bin/engine,/bin/false, own/compose.yaml")
    said = daemon.machine.run("/home/tts/own/install.sh --start", check=False)
    assert "own was not restarted.\nThe previous engine is running" in said.stderr, said
    assert answer(daemon.machine, 8080)["status"] == "ok"
    daemon.run('own/install.sh --undo; test -z "$(docker ps -aq)"; test ! -e .config/tts-preflight')


def test_podman_compose_runs_the_printed_file_with_the_accounts_groups(daemons):
    daemon = daemons("rootless")
    daemon.run(f"""
        podman import --quiet /srv/engine.tar localhost/engine
        tts-preflight generate --census census.json --runtime podman --engine generic --unit a \\
            --backend vulkan --network none --image localhost/engine --print compose \\
            --exec {shlex.quote(shlex.join(OPEN))} >p/compose.yaml
        sudo ln -s {NODE} /dev/a_gpu""")

    assert "opened" in daemon.run("cd p; podman-compose up").stdout
    audit = json.loads(daemon.run("tts-preflight audit --container a --runtime podman --json",
                                  check=False).stdout)
    assert audit["files"][0]["passes"][0]["value"] == "/dev/a_gpu"
