"""Tests what install.sh backs up, when it rolls back, and what happens when it is killed.

The stand-in's environment variable VERDICT sets verify's exit status; see service.py.
"""

import pytest

from .service import TRUSTING

pytestmark = pytest.mark.xdist_group("standin")
only_podman = pytest.mark.parametrize("runtime", ["podman"])
# The logic is the same for each runtime, and this one restarts fastest.
only_none = pytest.mark.parametrize("runtime", ["none"])

PROVEN, OFF_ITS_DEVICE, NOT_PROVEN, NO_SPEECH = 0, 1, 3, 5
SPEAKS_AGAIN = "The previous engine is running, and speaks.\n"


def generate(service, version, verdict=PROVEN, *options):
    service.generate_standin("--env", f"VERSION={version}", "--env", f"VERDICT={verdict}", *options)


def version(service):
    return service.report()["env"]["VERSION"]


@pytest.fixture
def installed(service):
    """Installs and starts a working version 1, and returns its files."""
    generate(service, 1)
    service.install("--start")
    return service.files()


@only_none
def test_a_second_run_does_not_touch_the_files(service, installed):
    changed = f"stat -c %z {service.definition}"
    before = service.run(changed).stdout

    assert "nothing has changed" in service.install("--start")
    assert (service.run(changed).stdout, service.files()) == (before, installed)


@only_none
def test_an_engine_that_is_off_its_device_goes_and_one_that_is_not_proven_stays(service, installed):
    generate(service, 2, OFF_ITS_DEVICE)
    assert service.install("--start", status=1).endswith(SPEAKS_AGAIN)
    assert (version(service), service.files()) == ("1", installed)
    assert service.property("UnitFileState") == "enabled"

    generate(service, 3, NOT_PROVEN)
    service.install("--start", status=3)
    assert version(service) == "3" and ".previous" not in service.files()


@only_podman
@pytest.mark.parametrize("fault", [["--image", "localhost/absent"],
                                   ["--need", "1000TiB", "--force"]], ids=["pull", "gate"])
def test_files_of_a_plain_install_are_rolled_back_without_a_restart(service, installed, fault):
    running = service.invocation()
    generate(service, 2)
    service.install()
    generate(service, 3, PROVEN, *fault)
    service.run(f"sed -i /^Image=/aPull=never {service.directory}/{service.name}.container")
    service.install()

    assert service.install("--start", status=1).endswith(SPEAKS_AGAIN)
    assert (service.invocation(), service.files()) == (running, installed)


@only_none
def test_a_restart_by_hand_makes_the_newer_files_the_way_back(service, installed):
    generate(service, 2)
    service.install()
    service.run(f"{service.manager} restart {service.name}")
    generate(service, 3, NO_SPEECH)
    service.install("--start", status=1)

    assert version(service) == "2"


@only_none
def test_a_restart_by_hand_into_a_crash_does_not(service, installed):
    generate(service, 2, PROVEN, "--exec", "--port none")
    service.install()
    service.run(f"{service.manager} restart {service.name}")
    service.machine.wait_for(f"! {service.manager} is-active {service.name}", service.owner)

    assert "bad port" in service.install("--start", status=1)
    assert (version(service), service.files()) == ("1", installed)


@only_none
def test_an_engine_that_never_spoke_is_replaced_by_any_that_runs(service):
    generate(service, 1, NO_SPEECH)
    service.install("--start", status=1)
    generate(service, 2, PROVEN, "--exec", "--port none")
    assert service.install("--start", status=1).endswith("it fails verify too.\n")
    assert version(service) == "1"

    generate(service, 3, NO_SPEECH)
    assert "Keeping the new engine" in service.install("--start", status=1)
    assert version(service) == "3"

    # After a restart, install.sh has no verify result for the running instance.
    service.run(f"{service.manager} restart {service.name}")
    generate(service, 4, NO_SPEECH)
    service.install("--start", status=1)
    assert version(service) == "3"


@pytest.mark.parametrize("runtime, origin", [("podman", "foreign"), ("none", "edited")])
def test_a_file_that_force_replaced_comes_back_as_the_users(service, installed, origin):
    folder, _, name = service.definition.rpartition("/")
    service.run(f"echo '# mine' >>{service.definition}; chmod 664 {service.definition}")
    if origin == "foreign":
        service.run(f"rm {folder}/.{name}.sum")
    mine = service.run(f"stat -c %a {service.definition}; cat {service.definition}").stdout
    generate(service, 2, NO_SPEECH)

    assert service.install("--start --force", status=1).endswith(SPEAKS_AGAIN)
    assert service.run(f"stat -c %a {service.definition}; cat {service.definition}").stdout == mine
    assert ".backup" not in service.files()
    assert "see --force" in service.install(status=1)
    service.run(f"{service.manager} stop {service.name}; : >{folder}/.{name}.sum")
    service.install("--undo --force")
    service.run(f"rm {service.definition}.edited")


@pytest.mark.parametrize("runtime, policy", [
    ("podman", r"/^Image=/a Pull=missing\nAutoUpdate=local"),
    ("docker", r"/^    image:/a \    pull_policy: missing")], ids=["podman", "docker"])
def test_a_pinned_file_loses_its_pull_policy(service, runtime, policy):
    name = service.definition.rpartition("/")[2]
    build = f"{runtime} build --tag localhost/moving -"
    service.run(build, input=b"FROM localhost/engine\nENV VERDICT=0 VERSION=1\n")
    service.generate_standin("--image", "localhost/moving")
    service.run(f"sed -i '{policy}' {service.directory}/{name}")
    service.install("--start")
    service.run(build, input=b"FROM localhost/engine\nENV VERDICT=5 VERSION=2\n")

    # The second attempt starts from the pinned file.
    for _ in range(2):
        assert service.install("--start", status=1).endswith(SPEAKS_AGAIN)
        assert version(service) == "1"
        service.run(f"! grep -Ei 'pull|update|moving' {service.definition}")


@pytest.mark.parametrize("runtime", ["docker"])
def test_compose_validates_and_builds_before_anything_changes(service, installed):
    running, file = service.invocation(), f"{service.directory}/compose.yaml"
    service.run(f"sed -i 's/^    cap_drop:/    cap_dorp:/' {file}")
    said = service.install("--start", status=1)
    assert "Compose rejects" in said and "cap_dorp" in said

    service.run(f"""
        sed -i 's/cap_dorp/cap_drop/; s,^    image:.*,    build: {service.directory},' {file}
        printf 'FROM localhost/engine\\nRUN false\\n' >{service.directory}/Dockerfile""")
    assert "Cannot build" in service.install("--start", status=1)
    assert (service.invocation(), service.files()) == (running, installed)

    service.run(f"sed -i 's/RUN false/ENV BUILT=yes/' {service.directory}/Dockerfile")
    assert "Building" in service.install("--start")
    assert service.report()["env"]["BUILT"] == "yes"


# Wraps each command that changes the deployment: the wrapper decrements a counter, and kills
# install.sh when it reaches zero.
TRIPWIRES = """
mkdir -p /tmp/upgrade-wires; cd /tmp/upgrade-wires
cat >wire <<'END'
#!/bin/sh
case "$*" in
*show* | *is-active* | *.sum.new*) ;;
*)
    read -r left </tmp/upgrade-wires/left
    [ "$left" != 0 ] || kill -KILL 0
    echo $((left - 1)) >/tmp/upgrade-wires/left
esac
PATH=/usr/sbin:/usr/bin exec "${0##*/}" "$@"
END
chmod +x wire; touch left; chmod 666 left
for name in mv touch systemctl; do ln -sf wire $name; done
"""


def kill_upgrade(service, steps):
    """Returns whether install.sh --start was killed before it had finished."""
    said = service.run(f"""
        echo {steps} >/tmp/upgrade-wires/left
        PATH=/tmp/upgrade-wires:$PATH setsid --wait {service.directory}/install.sh --start 2>&1""",
                       check=False)
    return not said.stdout.endswith(SPEAKS_AGAIN)


# The strides save time. With a stride of 1, the script is killed at every step.
@pytest.mark.parametrize("runtime, stride", [("none", 3), ("podman", 7), ("docker", 11)])
def test_after_a_kill_the_last_good_state_is_still_the_way_back(service, installed, stride):
    service.machine.run(TRIPWIRES)
    generate(service, 2, NO_SPEECH, "--env", "HF_TOKEN=hf_addsAFile")

    for steps in range(0, 100, stride):
        if not kill_upgrade(service, steps):
            break
        # Simulate a reboot, which starts the service with whatever files were left.
        if steps % 2 and steps > 2:
            service.run(f"{service.manager} daemon-reload")
            service.run(f"{service.manager} restart {service.name}", check=False)
        assert service.install("--start", status=1).endswith(SPEAKS_AGAIN), steps
        assert (version(service), service.files()) == ("1", installed), steps
    assert 10 < steps < 99


@only_none
def test_ctrl_c_rolls_back(service, installed):
    generate(service, 2)
    said = service.run(f"""
        sed 's,^until,mkdir /tmp/pressed \\&\\& kill -INT 0; &,' {TRUSTING} >/tmp/pressing
        chmod +x /tmp/pressing; cd {service.directory}
        sed 's,{TRUSTING},/tmp/pressing,' install.sh >pressed
        ! setsid --wait sh pressed --start""")

    assert "was interrupted" in said.stderr and said.stderr.endswith(SPEAKS_AGAIN)
    assert (version(service), service.files()) == ("1", installed)


@only_none
def test_a_good_upgrade_that_was_killed_is_finished(service, installed):
    generate(service, 2)
    service.run(f"""
        sed 's/^until/kill -KILL 0; &/' {TRUSTING} >/tmp/killing; chmod +x /tmp/killing
        sed 's,{TRUSTING},/tmp/killing,' {service.directory}/install.sh >{service.directory}/killed
        ! setsid --wait sh {service.directory}/killed --start""")
    assert ".previous" in service.files()

    service.install("--start")
    assert version(service) == "2" and ".previous" not in service.files()


@only_podman
def test_two_runs_take_turns(service):
    other = f"{service.directory}/other"
    generate(service, 2, PROVEN, "--output-dir", other)
    generate(service, 1)
    # Both runs wait for a lock that the test holds, so they start at the same moment.
    service.run(f"""
        exec 8<"$HOME"; flock 8
        {service.directory}/install.sh --start >{other}/1.log 2>&1 8<&- & first=$!
        {other}/install.sh --start >{other}/2.log 2>&1 8<&- & second=$!
        for log in {other}/1.log {other}/2.log; do
            until grep -qs 'Waiting for another' $log; do sleep 0.1; done
        done
        test ! -e {service.definition}
        flock -u 8; wait $first; wait $second""")

    assert f"VERSION={version(service)}" in service.run(f"cat {service.definition}").stdout
    service.run(f"sha256sum --check {service.places}/.{service.name}.container.sum")


def test_podmans_pause_process_does_not_keep_the_lock(machine):
    machine.run("""
        podman system migrate
        tts-preflight generate --engine piper --output-dir piper; piper/install.sh
        pgrep -u tts 'catatonit|podman'; flock --nonblock "$HOME" true""", "tts")
