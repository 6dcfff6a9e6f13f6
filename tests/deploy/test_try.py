"""Runs try next to a real Piper that keeps serving, and checks what try leaves behind."""

import json
import shlex

import pytest

from . import readme
from .proof import prove
from .test_piper import IMAGE, VOICE
from .test_piper_docker import VENV

pytestmark = pytest.mark.xdist_group("status")

TRY = "tts-preflight try --runs 1 --max-rtf 1000 --timeout 60"
NAME = VOICE.removesuffix(".onnx")
PIPER = f"/opt/piper/bin/python -m wyoming_piper --data-dir /srv/voices --voice {NAME}"
FILES = {
    "docker": ("compose.yaml", f"""services:
  voice:
    image: IMAGE
    container_name: voice
    command: --voice {NAME}
    volumes: [/srv/voices:/data:ro, cache:/cache]
    ports: ["127.0.0.1:10200:10200"]
    restart: unless-stopped
    depends_on: [db]
  db:
    image: {IMAGE}
    entrypoint: "true"
    network_mode: none
volumes: {{cache: }}
"""),
    "podman": ("voice.container", f"""[Container]
Image=IMAGE
ContainerName=voice
Exec=--voice {NAME}
Volume=/srv/voices:/data:ro
PublishPort=127.0.0.1:10200:10200
"""),
    "none": ("speaker.service", f"""[Service]
DynamicUser=yes
ExecStart={PIPER} --uri tcp://127.0.0.1:10200
"""),
}
# For each production service: how to start it, how to stop it, and how to detect a restart.
PRODUCTION = {
    "docker": ("docker compose up -d --no-deps voice", "docker compose down --timeout 0 --volumes",
               "docker inspect -f '{{.State.StartedAt}}' voice; docker ps -aq; docker volume ls"),
    "podman": ("mkdir -p ~/.config/containers/systemd; cp voice.container ~/.config/containers/"
               "systemd; systemctl --user daemon-reload; systemctl --user start voice",
               "podman kill voice; systemctl --user stop voice;"
               " rm ~/.config/containers/systemd/voice.container; systemctl --user daemon-reload",
               "podman inspect -f '{{.State.StartedAt}}' voice; podman ps -aq; podman volume ls"),
    "none": ("cp speaker.service /run/systemd/system; systemctl start speaker",
             "systemctl stop speaker; rm /run/systemd/system/speaker.service",
             "systemctl show -P InvocationID speaker; pgrep -fc 'wyomin[g]_piper'"),
}
UNKNOWN_IMAGE = "localhost/own-server:1"
NOTHING_LEFT = """
    test -z "$(docker ps -aq)$(docker volume ls -q)$(ls /var/tmp | grep tts-preflight)"
    test -z "$(systemctl list-units --all --no-legend 'tts-preflight-try-*')"
    if pgrep -f 'wyomin[g].piper|slee[p] 987'; then exit 1; fi"""


@pytest.fixture(scope="module")
def machine(piper_machine):
    piper_machine.run(f"""{VENV}
        mkdir /srv/voices; cp /home/tts/{VOICE}* /srv/voices; chmod 644 /srv/voices/*
        docker tag {IMAGE} {UNKNOWN_IMAGE}
        docker ps -aq | xargs -r docker rm --force
        docker volume ls -q | xargs -r docker volume rm""")
    piper_machine.run(f"podman tag {IMAGE} {UNKNOWN_IMAGE}", "tts")
    return piper_machine


def tried(machine, options, user=None, before=""):
    said = machine.run(f"{before}\n{TRY} --json {options}", user, check=False)
    assert said.stdout, said.stderr
    report = json.loads(said.stdout)
    report["status"] = said.returncode
    report["by_rule"] = {finding["rule"]: finding for finding in report["findings"]}
    report["answers"] = [found["answer"] for found in report["services"][0]["questions"].values()]
    return report


def run_line(options="", image=IMAGE, arguments=f"--voice {NAME}"):
    line = f"docker run -v /srv/voices:/data:ro {options} {image} {arguments}"
    return f"--command {shlex.quote(line)}"


def write_service(command, *lines):
    content = "\n".join(["[Service]", f"ExecStart={command}", *lines, ""])
    return f"printf %s {shlex.quote(content)} >/tmp/speech.service"


def assert_proven(report):
    assert (report["status"], report["answers"]) == (0, ["yes"] * 6), report["findings"]
    assert 50 << 20 < report["trial"]["peak_host_bytes"] < 2 << 30
    assert report["trial"]["seconds_to_start"] > 0 and report["trial"]["real_time_factor"] > 0


@pytest.mark.parametrize("runtime", FILES)
def test_piper_is_proven_beside_another_with_and_without_its_profile(machine, runtime):
    (file, content), (start, stop, identify) = FILES[runtime], PRODUCTION[runtime]
    user, enter = "tts" if runtime == "podman" else "root", "mkdir -p ~/beside; cd ~/beside"
    service = "--service voice" if runtime == "docker" else ""
    machine.run(f"{enter}; cat >{file}; {start}", user,
                input=content.replace("IMAGE", IMAGE).encode())
    prove(machine, "--runs 1 --wait 600 --url tcp://127.0.0.1:10200")
    before = machine.run(identify, user).stdout

    known = tried(machine, f"{service} {file} --engine piper --reference cpu", user, enter)
    machine.run(f"{enter}; sed -i s,{IMAGE},{UNKNOWN_IMAGE}, {file}", user)
    unknown = tried(machine, f"{service} {file}", user, enter)
    after = machine.run(identify, user).stdout
    prove(machine, "--runs 1 --url tcp://127.0.0.1:10200")
    machine.run(f"{enter}; {stop}; cd; rm -r beside", user)

    assert_proven(known)
    assert_proven(unknown)
    assert (known["services"][0]["engine"], unknown["services"][0]["engine"]) == ("piper", None)
    assert ":10200" not in known["by_rule"]["verify.speech"]["evidence"]["url"]
    assert known["by_rule"]["verify.reference"]["evidence"]["runs"] == 1
    assert after == before


def test_a_port_that_nothing_names_is_found(machine):
    report = tried(machine, run_line(image=UNKNOWN_IMAGE))

    assert_proven(report)
    assert report["trial"]["port"] == 10200


def test_a_plain_service_whose_port_cannot_be_moved_gets_its_own_network(machine):
    machine.run("systemd-run --unit=squatter systemd-socket-activate -l 127.0.0.1:10200 true")
    report = tried(machine, "/tmp/speech.service",
                   before=write_service(f"/bin/sh -c 'exec {PIPER} --uri tcp://0.0.0.0:10200'"))
    # The squatter exits on its first connection, so this shows that try never connected to it.
    machine.run("systemctl is-active squatter; systemctl stop squatter")

    assert report["by_rule"]["verify.speech"]["status"] == "pass"


@pytest.mark.parametrize("options, starts", [
    ("--runtime docker", "yes"),
    ("--runtime none --entrypoint /opt/piper/bin/wyoming-piper", "open")])
def test_a_deployment_that_is_not_generated_yet(machine, options, starts):
    report = tried(machine, f"--engine piper --model /srv/voices/{VOICE} {options}")

    assert report["answers"] == [starts] + ["yes"] * 5
    machine.run(NOTHING_LEFT)


@pytest.mark.parametrize("options, arguments, said", [
    ("-p 8000:8000", f"--voice {NAME}", "publishes the container's port 8000"),
    ("-p 10200:10200", f"--voice {NAME} --uri tcp://127.0.0.1:10200", "own loopback")])
def test_a_port_that_no_client_would_reach(machine, options, arguments, said):
    report = tried(machine, run_line(options, UNKNOWN_IMAGE, arguments))

    assert report["status"] == 1 and said in report["by_rule"]["try.port"]["message"]


@pytest.mark.parametrize("options, said", [
    (f"{run_line()} --need 900TiB", "current services running"),
    (run_line(image="example.org/tts:1"), "is not on this host"),
    (f"{run_line(image='127.0.0.1:9/tts:1')} --pull", "the pull of 127.0.0.1:9/tts:1"),
    (f"{run_line(image='localhost/tts:1')} --pull", "is not built yet")])
def test_no_copy_is_started(machine, options, said):
    report = tried(machine, options)

    assert report["status"] in (1, 3) and said in report["by_rule"]["try.start"]["message"]
    assert "seconds_to_start" not in report["trial"] and report["answers"][5] == "open"


def test_a_long_start_shows_progress_without_secrets_and_is_not_waited_for_forever(machine):
    script = shlex.quote("echo fetching with $HF_TOKEN: 40%; sleep 987")
    options = run_line("-e HF_TOKEN=Sw0rdF1sh9xQ --entrypoint sh", arguments=f"-c {script}")
    said = machine.run(f"{TRY} --wait 8 {options}", check=False)

    assert said.returncode == 3 and "not listening on any port" in said.stdout
    assert ": 40%" in said.stderr and "Sw0rdF1sh9xQ" not in said.stdout + said.stderr
    machine.run(NOTHING_LEFT)


WAITING = {
    "docker": ("", run_line("--entrypoint sleep", arguments="987")),
    "systemd": (write_service("/bin/sleep 987", "Description=speech"), "/tmp/speech.service"),
    "child": ("", "--engine generic --backend cpu --need 1MiB --runtime none --entrypoint /bin/sh"
                  """ --exec "-c 'setsid sleep 987 & wait' --port 1" """)}


@pytest.mark.parametrize("signal", ["INT", "KILL"])
@pytest.mark.parametrize("kind", WAITING)
def test_nothing_is_left_after_a_signal_or_after_the_run_that_follows_a_kill(machine, kind, signal):
    before, options = WAITING[kind]
    machine.run("cat >/tmp/waiting.sh", input=f"{before}\nexec {TRY} {options} \"$@\"".encode())
    machine.run(f"""
        env --default-signal=INT sh /tmp/waiting.sh >/dev/null 2>&1 &
        until pgrep -fx '(/bin/)?slee[p] 987'; do sleep 0.1; done
        kill -{signal} $!; wait $! || [ $? -gt 128 ]""")
    if signal == "KILL":
        machine.run("pgrep -fx '(/bin/)?slee[p] 987'; sh /tmp/waiting.sh --wait 0.1 || [ $? = 3 ]")
    machine.run(NOTHING_LEFT)


@pytest.mark.parametrize("runtime, user", [("docker", "root"), ("podman", "tts")])
def test_an_upgrade_that_fails_its_trial_never_stops_the_engine(machine, runtime, user):
    generate = (f"tts-preflight generate --engine piper --runtime {runtime} --output-dir ~/up"
                f" --model /srv/voices/{VOICE}")
    invocation = f"systemctl {'--user' * (user == 'tts')} show -P InvocationID tts-engine"
    machine.run(f"{generate}; ~/up/install.sh --start --max-rtf 1000", user)
    running = machine.run(invocation, user).stdout
    said = machine.run(f"{generate} --env PYTHONHOME=/nowhere; ~/up/install.sh --start", user,
                       check=False)
    still_running = machine.run(invocation, user).stdout
    machine.run("~/up/install.sh --undo; rm -r ~/up", user)
    machine.run(f"{runtime} volume rm tts-engine-data", user)

    assert said.returncode == 1 and "failed its trial" in said.stderr, said
    assert still_running == running


def test_what_the_copy_cannot_show_leaves_the_start_open(machine):
    unit = write_service(f"{PIPER} --uri tcp://0.0.0.0:80", "User=tts", "Type=notify",
                         "[Unit]", "Requires=gone.service")
    report = tried(machine, "/tmp/speech.service", before=unit)

    assert report["status"] != 0 and report["answers"][0] != "yes"
    assert [part[:12] for part in report["trial"]["left_out"]] == [
        "Type=notify", "Requires=gon", "its own port"]


@pytest.mark.parametrize("user, file, content", [
    ("root", "compose.yaml", f"""services:
  tts: {{image: {IMAGE}, entrypoint: [cat, /run/secrets/key], secrets: [key]}}
secrets: {{key: {{file: ./key}}}}"""),
    ("tts", "tts.container",
     f"[Container]\nImage={IMAGE}\nEntrypoint=env\nSecret=key,type=env,target=UPSTREAM")],
    ids=["compose", "podman"])
def test_a_runtimes_own_secret_is_hidden_in_the_log(machine, user, file, content):
    said = machine.run(f"""
        cd $(mktemp -d); cat >{file}; echo Sw0rdF1sh9xQ >key; podman secret create key key
        {TRY} {file} || true; podman secret rm key""", user, input=content.encode()).stdout

    assert "(secret)" in said and "Sw0rdF1sh9xQ" not in said


def test_the_readmes_command(machine):
    (command,) = readme.commands("Will it really start?")
    content = f"services: {{tts: {{image: {IMAGE}, entrypoint: 'false'}}}}"
    said = machine.run(f"cd $(mktemp -d); cat >compose.yaml; {command}", input=content.encode(),
                       check=False)

    assert said.returncode == 1 and "[try.start]" in said.stdout


def test_docker_and_compose_have_the_members_that_a_copy_relies_on(machine):
    content = f"services: {{tts: {{image: {IMAGE}, healthcheck: {{disable: true}}}}}}"
    project = machine.run("docker compose -p keys -f - config --format json",
                          input=content.encode()).stdout
    container, volume = json.loads(machine.run(f"""
        docker create --name keys --volume keys-data:/data {IMAGE} >/dev/null
        docker inspect keys keys-data
        docker rm keys >/dev/null; docker volume rm keys-data >/dev/null""").stdout)

    assert json.loads(project)["services"]["tts"]["healthcheck"]["disable"]
    assert "Networks" in container["NetworkSettings"] and "Options" in volume
