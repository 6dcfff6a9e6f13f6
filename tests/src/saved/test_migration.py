"""Tests generate --from on a user's own file. The files are modelled on public examples."""

import json
import subprocess

import pytest

import rigs
from hosts import written

QUADLET = """[Unit]
Description=My voice
Wants=network-online.target
[Container]
Image=ghcr.io/remsky/kokoro-fastapi-gpu:latest
AutoUpdate=registry
AddDevice=/dev/nvidia0
AddDevice=/dev/ttyUSB0
Network=ai.network
PublishPort=8881:8880
PublishPort=127.0.0.1:9000-9001:9000-9001/udp
Volume=%h/voices:/app/voices:ro,Z
Volume=cache.volume:/cache
Mount=type=tmpfs,destination=/tmp
Environment="GREETING=100%% $$5 \\"a\\"" CUDA_VISIBLE_DEVICES=1
Exec=serve --name "two words"
"""
COMPOSE = """name: home
services:
  db: {image: postgres}
  voice:
    image: localhost/my-tts
    command: ["--say", "$$HOME: #1"]
    devices: [/dev/dri/renderD129]
    volumes: ["./models:/models:ro", "data:/data"]
    ports: ["5002:80"]
    healthcheck: {test: "true"}
    environment: {LANG: de, API_KEY: "${API_KEY}"}
volumes: {data: }
"""


@pytest.fixture
def host(reference):
    reference.directory.chmod(0o777)
    reference.docker()
    reference.nvidia_toolkit()
    written.save(reference, "own/voice.container", QUADLET)
    written.save(reference, "project/compose.yaml", COMPOSE)
    written.save(reference, "project/.env", "API_KEY=hunter2hunter2\n")
    return reference


def migrate(host, source, *args):
    result = host.run("generate", "--from", source, "--output-dir", "out", "--json", *args,
                      user="tts")
    assert result.returncode == 0, result.stderr
    assert not json.loads(host.run("generate", "--from", "out", "--json",
                                   user="tts").stdout)["changed"]
    return " | ".join(entry["what"] for entry in json.loads(result.stdout)["not_carried"])


def as_quadlet(host):
    (host.directory / "out/ai.network").write_text("[Network]\n")
    (host.directory / "out/cache.volume").write_text("[Volume]\n")
    result = rigs.quadlet(host.directory / "out")
    assert result.returncode == 0, result.stderr
    return rigs.exec_start(result.stdout.partition("---voice.service---")[2].split("\n---")[0])


def as_compose(host):
    said = subprocess.check_output([rigs.path("compose") / "bin/docker-compose", "config",
                                    "--format", "json"], cwd=host.directory / "out")
    return json.loads(said)["services"]["voice"]


def test_a_quadlet_stays_one_with_its_device_put_right(host):
    left = migrate(host, "own/voice.container")
    words = as_quadlet(host)

    assert words[-4:] == ["ghcr.io/remsky/kokoro-fastapi-gpu:latest", "serve", "--name",
                          "two words"]
    assert {"8881:8880", "127.0.0.1:9000-9001:9000-9001/udp", "%h/voices:/app/voices:ro,Z",
            "systemd-cache:/cache", 'GREETING=100%% $$5 "a"'} <= set(words)
    assert f"nvidia.com/gpu={host.dgpu.uuid}" in str(words) and "/dev/nvidia0" not in str(words)
    assert "AddDevice=/dev/nvidia0" in left and "CUDA_VISIBLE_DEVICES" in left
    for kept in ("AutoUpdate", "Wants=", "Description=My voice", "ttyUSB0", "tmpfs"):
        assert kept not in left and kept in (host.directory / "out/voice.container").read_text()
    assert (host.directory / "own/voice.container").read_text() == QUADLET


def test_from_a_quadlet_to_compose(host):
    assert "the data in the volume" in migrate(host, "own", "--runtime", "docker")
    service = as_compose(host)

    assert service["command"] == ["serve", "--name", "two words"] and len(service["ports"]) == 3
    assert service["environment"]["GREETING"] == '100% $$5 "a"'
    assert [v["source"] for v in service["volumes"]] == ["/home/tts/voices", "systemd-cache"]


def test_from_compose_to_both(host):
    left = migrate(host, "project")
    service = as_compose(host)
    assert service["command"] == ["--say", "$$HOME: #1"]
    assert [v["source"]
            for v in service["volumes"]] == [f"{host.directory}/project/models", "data"]
    assert "voice_gpu.d" in str(service["devices"])
    assert "healthcheck" in service and "healthcheck" not in left and "the service db" in left
    assert "hunter2" not in left

    migrate(host, "project/compose.yaml", "--runtime", "podman", "--force")
    assert as_quadlet(host)[-3:] == ["localhost/my-tts", "--say", "$$HOME: #1"]


def test_their_file_is_never_changed(host):
    result = host.run("generate", "--from", "project", "--output-dir", "project", "--force")
    assert result.returncode == 2 and "would be overwritten" in result.stderr
    assert (host.directory / "project/compose.yaml").read_text() == COMPOSE


def test_two_engines_need_a_choice(host):
    written.save(host, "two/compose.yaml", "services: {a: {image: x/tts}, b: {image: y/tts}}")
    assert "choose one of a, b" in host.run("generate", "--from", "two", "--print",
                                            "compose").stderr
    assert "y/tts" in host.run("generate", "--from", "two", "--service", "b", "--print",
                               "compose").stdout


def test_the_quadlet_files_that_it_still_needs_are_named(reference):
    (reference.directory / "own.container").write_text(
        "[Container]\nImage=localhost/x\nNetwork=ai.network\nVolume=data.volume:/data\n")
    said = reference.run("generate", "--from", "own.container", "--output-dir", "out").stdout

    assert "3: the file ai.network, which must" in said and "4: the file data.volume" in said


RUN_SERVICE = """[Unit]
Description=Voice
[Service]
ExecStartPre=-/usr/bin/docker pull localhost/my-tts
ExecStart=/usr/bin/docker run --rm -p 5002:80 --user 1000 --read-only --cap-drop ALL -m 2g \\
    --env-file /etc/voice.env {more} localhost/my-tts
[Install]
WantedBy=multi-user.target
"""


def test_a_run_line_stays_as_confined_as_it_was(host):
    host.write("/etc/voice.env", "GREETING=hello there\n")
    written.save(host, "run/voice.service", RUN_SERVICE.format(more=""))
    left = migrate(host, "run/voice.service")
    service = as_compose(host)

    assert (service["user"], service["read_only"]) == ("1000", True)
    assert "ALL" in service["cap_drop"] and int(service["mem_limit"]) == 2 << 30
    assert service["environment"] == {"GREETING": "hello there"}
    assert "ExecStartPre=-/usr/bin/docker ..." in left


@pytest.mark.parametrize("more, status", [("--blkio-weight 10", 1), ("--ip 10.0.0.9", 1),
                                          ("--log-driver local", 0), ("--never-heard-of x", 0)])
def test_dropping_what_confines_or_connects_needs_force(host, more, status):
    host.write("/etc/voice.env", "A=b\n")
    written.save(host, "run/voice.service", RUN_SERVICE.format(more=more))
    done = host.run("generate", "--from", "run/voice.service", "--output-dir", "out", user="tts")

    assert done.returncode == status and (host.directory / "out").exists() == (status == 0)
    assert more.replace(" ", "=") in done.stdout + done.stderr
    assert more.split()[0] in migrate(host, "run/voice.service", "--force")


def test_two_networks_are_kept_or_need_force(host):
    written.save(host, "two/voice.container",
                 "[Container]\nImage=localhost/my-tts\nNetwork=front\nNetwork=back\n")
    migrate(host, "two")
    assert {"front", "back"} <= set(as_quadlet(host))

    refused = host.run("generate", "--from", "out", "--runtime", "docker", "--output-dir", "d")
    assert refused.returncode == 1 and "(needs --force)" in refused.stderr
    assert "Network=back" in refused.stderr


def test_another_services_network_is_kept_or_refused(host):
    written.save(host, "vpn/compose.yaml", "services:\n  tunnel: {image: x/wireguard}\n"
                 "  voice: {image: x/tts, network_mode: 'service:tunnel'}\n")
    migrate(host, "vpn")
    assert as_compose(host)["network_mode"] == "container:vpn-tunnel-1"

    refused = host.run("generate", "--from", "vpn", "--runtime", "podman", "--output-dir", "p")
    assert refused.returncode == 1 and "service:tunnel" in refused.stderr


def test_options_win_over_kept_settings(host):
    migrate(host, "project")
    migrate(host, "out", "--publish", "6000:80", "--volume", "/srv:/models", "--exec", "other",
            "--env", "API_KEY=new-key-1", "--image", "localhost/newer")
    service = as_compose(host)

    assert [port["published"] for port in service["ports"]] == ["6000"]
    assert sorted(v["source"] for v in service["volumes"]) == ["/srv", "data"]
    assert (service["command"], service["image"]) == (["other"], "localhost/newer")
    assert service["environment"]["API_KEY"] == "new-key-1" and "healthcheck" in service


def test_a_plain_service_keeps_its_own_lines(host):
    written.save(host, "bare/voice.service", "[Service]\nUser=tts\nWorkingDirectory=/opt/tts\n"
                 "ExecStart=/opt/tts/serve --port 9\nMemoryMax=1G\nRestart=always\n")
    migrate(host, "bare/voice.service", "--device", "cpu")
    lines = (host.directory / "out/voice.service").read_text().splitlines()

    assert {"User=tts", "WorkingDirectory=/opt/tts", "MemoryMax=1G", "Restart=always",
            "ExecStart=/opt/tts/serve --port 9"} <= set(lines)
    assert "Restart=on-failure" not in lines


def test_an_override_file_counts_as_it_does_for_compose(host):
    written.save(host, "project/compose.override.yaml", "services: {voice: {read_only: true}}")
    migrate(host, "project/compose.yaml")

    assert as_compose(host)["read_only"]


def test_an_env_file_keeps_the_variables_that_it_refers_to(host):
    written.save(host, "in/compose.yaml", "services: {voice: {image: x/tts, env_file: p.env}}")
    written.save(host, "in/p.env", "GREETING=${WORD}\n")
    written.save(host, "in/.env", "WORD=hello\n")
    migrate(host, "in")

    assert as_compose(host)["environment"] == {"GREETING": "hello"}


def test_a_variable_that_the_unit_passes_on_is_carried(host):
    written.save(host, "run/voice.service", "[Service]\nEnvironment=VOICE=amy\n"
                 "ExecStart=docker run -e VOICE localhost/my-tts\n")
    migrate(host, "run/voice.service")

    assert as_compose(host)["environment"] == {"VOICE": "amy"}


def test_a_plain_service_of_roots_gets_no_sandbox_and_no_guessed_device(host):
    written.save(host, "bare/voice.service", "[Service]\nUser=root\nExecStart=/opt/tts/serve\n")
    refused = host.run("generate", "--from", "bare/voice.service", "--output-dir", "out")
    assert refused.returncode == 2 and "--device" in refused.stderr

    assert migrate(host, "bare/voice.service", "--device", "cpu") == ""
    unit = (host.directory / "out/voice.service").read_text()
    assert "User=root" in unit and "DynamicUser" not in unit and "ProtectSystem" not in unit


@pytest.mark.parametrize("source, advice", [
    ("project", "docker compose --file project/compose.yaml rm --stop --force voice"),
    ("own", "install.sh --force")])
def test_it_says_how_to_retire_the_old_service(host, source, advice):
    assert advice in host.run("generate", "--from", source, "--output-dir", "out").stderr
    assert advice not in host.run("generate", "--from", "out").stderr
