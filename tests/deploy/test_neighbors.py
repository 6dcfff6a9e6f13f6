"""Tests install.sh next to other deployments, over its own earlier runs, and when it is killed.

The accounts, sudo, systemd and the ACLs are real. The GPUs are constructed, udevadm.sh stands in
for udev, and no engine opens a device.
"""

import json
import shlex
from pathlib import Path

import pytest

from hosts import EXAMPLE
from release.interface import RECORDED
from rigs.standin import NEIGHBOR, UNITS, write_unit

from .conftest import add_standin, add_trusting_verify
from .service import TRUSTING

FIRST, SECOND = "0000:c5:00.0", "0000:c7:00.0"
NODES = {FIRST: "/dev/dri/renderD129", SECOND: "/dev/dri/renderD130"}
RULE = "/etc/udev/rules.d/99-tts-engine.rules"
STATE = """
cd /; getfacl -p /dev/dri/* /dev/kfd; find /dev -maxdepth 1 -name '*_gpu' -printf '%p %l\\n' | sort
find /etc/udev/rules.d /etc/containers/systemd /home/*/.config/containers/systemd \\
    /var/lib/systemd/linger -type f -exec md5sum {} + | sort
find /var/lib -path '/var/lib/tts-*' | sort; grep render /etc/group
"""


@pytest.fixture
def host(bare):
    """A machine where both accounts linger and only tts may sudo. Tests must leave it unchanged."""
    bare.put(Path(__file__).with_name("udevadm.sh"), "/usr/bin/udevadm")
    bare.run(f"""
        groupadd render; mkdir -p /dev/dri /etc/udev/rules.d /etc/containers/systemd
        for node in {" ".join(NODES.values())} /dev/kfd; do
            mknod -m 660 $node c 1 3; chgrp render $node
        done
        for user in tts other; do
            runuser -u $user -- mkdir -p /home/$user/.config/containers/systemd
        done
        chmod 700 /home/*; loginctl enable-linger tts other; systemctl start user@1000 user@1001""")
    before = state(bare)
    yield bare
    assert state(bare) == before


def state(host):
    return host.run(STATE).stdout


def generate(host, folder, device, *options, user="tts"):
    """Generate /tmp/FOLDER for a GPU's address, "nvidia" or "cpu". Its gate always passes."""
    census = json.loads(EXAMPLE.read_text().replace(FIRST, device if device in NODES else FIRST))
    census["service"]["user"] = user
    words = ["--backend", "cpu"] if device == "cpu" else ["--device", device]
    words += ["--rootful"] * (user == "root") + ["--self-path", "/bin/true", *options]
    host.run(f"""
        tts-preflight generate --census - --output-dir /tmp/{folder} --force {shlex.join(words)}
        sed -i s,/EDIT-ME/,/srv/, /tmp/{folder}/*.container""", input=json.dumps(census).encode())


def install(host, folder, *options, caller="root"):
    return host.run(f"/tmp/{folder}/install.sh {shlex.join(options)}", caller)


def undo(host, *folders):
    for folder in folders:
        install(host, folder, "--undo")


def refusal(host, folder, *options, caller="root"):
    before = state(host)
    said = host.run(f"/tmp/{folder}/install.sh {shlex.join(options)}", caller, check=False)

    assert said.returncode == 1 and state(host) == before, said
    return said.stderr


def link(host, name="tts_engine"):
    return host.run(f"readlink /dev/{name}_gpu", check=False).stdout.strip()


def opens(host, user, node):
    return host.run(f": <>{node}", user, check=False).returncode == 0


def install_release(host, folder, variant, user="tts"):
    """Install a deployment recorded from an earlier release.

    Only the Vulkan variant's install.sh was recorded, so the others are derived from it. The real
    ones also differed in the gate.
    """
    script = (RECORDED / "generated/vulkan/install.sh").read_text()
    script = script.replace("user=tts\n", f"user={user}\n")
    if variant == "cpu":
        script = script.replace("files='", "files='tts-engine.json ").replace("join render\n", "")
    host.put(RECORDED / "generated" / variant, f"/tmp/{folder}")
    host.run(f"cd /tmp/{folder}; cat >install.sh; chmod -R a+rX .; chmod +x install.sh",
             input=script.encode())
    install(host, folder)


class TestRoot:
    @pytest.mark.parametrize("device", ["cpu", "nvidia"])
    def test_a_unit_with_no_rule_needs_none(self, host, device):
        generate(host, "a", device, user="other")

        for options in ([], [], ["--undo"]):
            assert install(host, "a", *options, caller="other").stderr.count("root") == 0

    def test_a_rule_needs_it_once(self, host):
        generate(host, "a", FIRST, "--access", "group", user="other")
        assert "needs root. Nothing was changed" in refusal(host, "a", caller="other")
        install(host, "a")

        generate(host, "a", FIRST, "--access", "group", "--port", "9000", user="other")
        assert "root" not in install(host, "a", caller="other").stderr
        host.run("grep 9000 /home/other/.config/containers/systemd/tts-engine.container")
        assert "needs root. Nothing was changed" in refusal(host, "a", "--undo", caller="other")
        undo(host, "a")

    @pytest.mark.parametrize("damage", ["rm /dev/tts_engine_gpu", f"setfacl -b {NODES[FIRST]}",
                                        f"ln -sf {NODES[SECOND]} /dev/tts_engine_gpu"])
    def test_a_rule_that_is_not_in_effect_is_applied_again(self, host, damage):
        generate(host, "a", FIRST, "--access", "acl")
        install(host, "a", caller="tts")
        installed = state(host)
        assert "needs root" not in install(host, "a", caller="tts").stderr
        host.run(damage)

        assert "needs root: udevadm trigger" in install(host, "a", caller="tts").stderr
        assert state(host) == installed
        install(host, "a", "--undo", caller="tts")

    def test_a_second_unit_shares_the_lingering_without_it(self, host):
        host.run("loginctl disable-linger other")
        for name in "ab":
            generate(host, name, "cpu", "--unit", name, user="other")
        install(host, "a")

        assert "root" not in install(host, "b", caller="other").stderr
        assert "root" not in install(host, "a", "--undo", caller="other").stderr
        assert "Lingering is now off" in install(host, "b", "--undo").stdout
        host.run("test ! -e /var/lib/systemd/linger/other; loginctl enable-linger other")


class TestTwoAccounts:
    @pytest.mark.parametrize("first, second", [("tts", "other"), ("other", "tts"), ("root", "tts"),
                                               ("tts", "root")])
    def test_one_name_cannot_serve_two_gpus(self, host, first, second):
        generate(host, "a", FIRST, user=first)
        generate(host, "b", SECOND, user=second)
        install(host, "a")
        installed = state(host)

        for options in ([], ["--force"]):
            assert f"account {first} has" in refusal(host, "b", *options, caller="tts")
        undo(host, "b")
        assert state(host) == installed

        generate(host, "c", SECOND, "--unit", "voice", user=second)
        install(host, "c")
        assert (link(host), link(host, "voice")) == (NODES[FIRST], NODES[SECOND])
        undo(host, "a", "c")

    def test_the_same_rule_is_shared_and_goes_with_the_last(self, host):
        generate(host, "a", FIRST)
        generate(host, "b", FIRST, user="other")
        install(host, "a")
        install(host, "b")

        assert "other still needs" in install(host, "a", "--undo").stdout
        assert link(host) == NODES[FIRST]
        undo(host, "b")

    def test_a_unit_on_the_cpu_leaves_its_namesakes_rule(self, host):
        generate(host, "a", FIRST)
        generate(host, "b", "cpu", user="other")
        install(host, "a")

        install(host, "b", caller="other")
        install(host, "b", "--undo", caller="other")
        assert link(host) == NODES[FIRST]
        install(host, "b", caller="other")
        undo(host, "a")
        assert not link(host)
        undo(host, "b")


class TestSimilarNames:
    def test_one_link_cannot_lead_to_two_gpus(self, host):
        generate(host, "a", FIRST, "--unit", "tts-a")
        install(host, "a")

        for name in ("tts.a", "tts_a"):
            generate(host, name, SECOND, "--unit", name)
            assert "99-tts-a.rules already gives /dev/tts_a_gpu" in refusal(host, name, "--force")
        undo(host, "a")

    def test_on_one_gpu_each_keeps_its_link_and_access(self, host):
        for name in ("tts-a", "tts_a"):
            generate(host, name, FIRST, "--unit", name, "--access", "acl")
            install(host, name)
        undo(host, "tts-a")

        assert opens(host, "tts", "/dev/tts_a_gpu")
        undo(host, "tts_a")

    def test_another_service_of_that_name_is_not_hidden(self, host):
        generate(host, "a", "cpu", "--unit", "systemd-journald", user="root")
        assert "already defines systemd-journald.service" in refusal(host, "a")

        host.run(f"mkdir {UNITS}/mine", "tts")
        write_unit(host, "mine/tts-engine", NEIGHBOR)
        generate(host, "b", "cpu")
        assert "mine/tts-engine.container already defines" in refusal(host, "b")
        host.run(f"rm -r {UNITS}/mine")
        install(host, "b")
        undo(host, "b")

    def test_a_packaged_rule_of_that_name_is_not_hidden(self, host):
        host.run("mkdir -p /usr/lib/udev/rules.d; touch /usr/lib/udev/rules.d/99-voice.rules")
        generate(host, "a", FIRST, "--unit", "voice")

        assert "would hide /usr/lib/udev/rules.d/99-voice.rules" in refusal(host, "a")


class TestChanges:
    def test_another_engine_removes_the_configuration(self, host):
        generate(host, "a", "cpu", "--engine", "inflect")
        install(host, "a")
        host.run(f"test -e {UNITS}/tts-engine.json")
        generate(host, "a", "cpu", "--engine", "llama")
        install(host, "a")

        assert "tts-engine.json" not in host.run(f"ls -A {UNITS} /tmp/a").stdout
        undo(host, "a")

    def test_undo_alone_removes_it_too_but_not_an_edited_one_or_the_users_own(self, host):
        generate(host, "a", "cpu", "--engine", "inflect")
        generate(host, "b", "cpu", "--engine", "llama")
        install(host, "a")
        undo(host, "b")
        assert host.run(f"ls -A {UNITS}").stdout == ""

        install(host, "a")
        host.run(f"echo mine >{UNITS}/tts-engine.json")
        assert "tts-engine.json has been edited" in refusal(host, "b")
        host.run(f"rm {UNITS}/.tts-engine.json.sum")
        install(host, "b")
        undo(host, "b")
        assert host.run(f"cat {UNITS}/*; rm {UNITS}/*").stdout == "mine\n"

    @pytest.mark.parametrize("access, device", [("acl", "cpu"), ("acl", FIRST), ("world", SECOND)])
    def test_the_old_nodes_are_closed_again(self, host, access, device):
        generate(host, "a", FIRST, "--access", access, "--engine", "kokoro", "--backend", "hip")
        install(host, "a")
        assert opens(host, "tts", "/dev/kfd") and opens(host, "tts", NODES[FIRST])
        generate(host, "a", device, "--access", access)
        install(host, "a")

        assert link(host) == NODES.get(device, "")
        assert [node for node in ["/dev/kfd", *NODES.values()] if opens(host, "tts", node)] == \
            ([NODES[device]] if device in NODES else [])
        assert bool(host.run("ls -A /etc/udev/rules.d").stdout) == (device in NODES)
        undo(host, "a")


class TestOverTheRelease:
    @pytest.mark.parametrize("upgraded", [False, True])
    def test_its_link_stays_and_it_can_be_undone(self, host, upgraded):
        install_release(host, "a", "vulkan")
        generate(host, "a", FIRST)
        if upgraded:
            assert "needs root" not in install(host, "a", caller="tts").stderr

        assert link(host) == NODES[FIRST]
        install(host, "a", "--undo", caller="tts")

    def test_its_own_script_undoes_an_upgrade(self, host):
        install_release(host, "old", "vulkan")
        generate(host, "new", FIRST, "--access", "acl")
        install(host, "new")

        undo(host, "old")

    def test_a_rule_that_two_accounts_installed_outlasts_the_first(self, host):
        for user in ("tts", "other"):
            install_release(host, user, "vulkan", user)
            generate(host, f"{user}-new", FIRST, user=user)
            install(host, f"{user}-new")
        undo(host, "tts-new")

        assert link(host) == NODES[FIRST]
        undo(host, "other-new")

    @pytest.mark.parametrize("caller", ["root", "other"])
    def test_its_rule_of_comments_keeps_no_one_waiting_for_root(self, host, caller):
        install_release(host, "old", "cpu", "other")
        generate(host, "new", "cpu", "--engine", "llama", user="other")

        assert "root" not in install(host, "new", caller="other").stderr
        said = install(host, "new", "--undo", caller=caller)
        if caller == "other":
            assert f"Keeping {RULE}" in said.stderr
            host.run(f"rm {RULE} /etc/udev/rules.d/.*.sum")


# Wraps each command that changes something: the wrapper decrements a counter, and kills install.sh
# when it reaches zero. systemctl does nothing, to save time.
TRIPWIRES = """
mkdir /tmp/wires; cd /tmp/wires; ln -s /bin/true systemctl
cat >wire <<'END'
#!/bin/sh
read -r left </tmp/wires/left
[ "$left" != 0 ] || kill -KILL 0
echo $((left - 1)) >/tmp/wires/left
PATH=/usr/sbin:/usr/bin exec "${0##*/}" "$@"
END
chmod +x wire; echo -1 >left; chmod 666 left
for name in mv rm rmdir tee touch setfacl usermod gpasswd; do ln -s wire $name; done
"""


@pytest.mark.parametrize("killed, then", [("gpu", "gpu"), ("gpu", "cpu"), ("cpu", "cpu --undo"),
                                          ("a --undo", "a --undo")])
def test_a_killed_run_is_finished_or_undone_by_the_next(host, killed, then):
    def script(words, steps=-1):
        folder, _, options = words.partition(" ")
        return (f"echo {steps} >/tmp/wires/left; PATH=/tmp/wires:$PATH "
                f"setsid --wait /tmp/{folder}/install.sh {options} >/dev/null")

    host.run(TRIPWIRES)
    generate(host, "a", FIRST, "--access", "group" if "undo" in killed else "acl",
             "--engine", "inflect")
    generate(host, "gpu", SECOND, "--access", "world")
    generate(host, "cpu", "cpu")
    expected = host.run(f"{script('a')}; {script(killed)}; {script(then)}; {STATE}").stdout

    for steps in range(100):
        ended = host.run(f"{script('a')} || exit 0; {script(killed, steps)}", check=False)
        assert host.run(f"{script(then)}; {STATE}").stdout == expected, steps
        if ended.returncode == 0:
            break
    assert 8 < steps < 99
    undo(host, "a")


@pytest.mark.parametrize("old, new", [(FIRST, SECOND), (FIRST, "cpu"), ("cpu", FIRST)])
def test_a_failed_upgrade_restores_the_rule_from_a_copy_of_roots(host, standin, old, new):
    def generate_standin(device, verdict):
        """Generate without the device, because systemd would wait for it and time out."""
        generate(host, "a", device, "--access", "acl", "--self-path", TRUSTING, "--need", "1MiB",
                 "--engine", "generic", "--image", "localhost/engine", "--port", "8080",
                 "--exec", "--port 8080", "--env", f"VERDICT={verdict}")
        host.run("sed -Ei '/^(AddDevice|ExecStartPre)=|\\.device$/s/^/#/' /tmp/a/*.container")

    add_standin(host, standin)
    add_trusting_verify(host)
    host.run(f"sed -i '2i [ $1 != check ] || exit 0' {TRUSTING}")
    generate_standin(old, 0)
    install(host, "a", "--start", caller="tts")
    installed = state(host)

    generate_standin(new, 5)
    install(host, "a", caller="tts")
    assert link(host) == NODES.get(new, "")
    assert not host.run("find /etc/udev/rules.d ! -user root").stdout
    host.run(f"! grep -r SYMLINK {UNITS}")
    said = host.run("/tmp/a/install.sh --start", "tts", check=False)

    assert said.returncode == 1 and "is running, and speaks" in said.stderr, said
    assert state(host) == installed
    undo(host, "a")
