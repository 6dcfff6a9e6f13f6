"""Tests that migration keeps each key of a random Compose service, or reports it as not carried.

The real Compose parses both the source and the result.
"""

import json
import os
import random
import subprocess

import pytest

import rigs
from hosts import PLAIN_PROGRAM, SOURCE, run

CENSUS = SOURCE / "tests/release/0.2.0/censuses/docker.json"
SEEDS, SERVICES = range(2), 60

# Maps each key of a Compose service to the ways in which it can be written.
KEYS = {
    "annotations": ["{a.b: c}", "[x=y]"],
    "build": [".", "{context: ./app, args: [A=1, VOICE]}", "{dockerfile: Dockerfile, target: x}"],
    "cap_add": ["[SYS_NICE]"], "cap_drop": ["[ALL]", "[MKNOD, CHOWN]"],
    "command": ["serve --voice ${VOICE} -v", '[sh, -c, "a\\nb $$HOME"]', '[a, "", "b c"]',
                "serve --api-key literal-key-1"],
    "configs": ["[conf]"], "container_name": ["my-voice"], "cpus": ["1.5", '"2"'],
    "depends_on": ["[db]"],
    "deploy": ["{resources: {reservations: {memory: 1g}}}", "{replicas: 1, labels: {a: b}}"],
    "devices": ["[/dev/ttyUSB0]", '["/dev/snd:/dev/snd:r"]'], "dns": ["1.1.1.1", "[9.9.9.9]"],
    "entrypoint": ["[]", "/bin/run", "[python, -m, serve]"],
    "env_file": ["more.env", "[{path: ./more.env}, {path: absent.env, required: false}]"],
    "environment": ["{LANG: de, N: 4, ON: true, EMPTY: ''}", "[A=b=c, VOICE, 'P=1$$ %h']",
                    '{V: "x-${VOICE:-none}", HF_TOKEN: literal-token-2}'],
    "expose": ["[80]"], "extra_hosts": ['["a:10.0.0.1"]', "{b: 10.0.0.2}"],
    "group_add": ["[audio, '44']"], "healthcheck": ['{test: [CMD, "true"], interval: 5s}'],
    "hostname": ["speaker"], "init": ["true"], "ipc": ["host"],
    "labels": ["[a=b, 'c=${VOICE}']", "{traefik.enable: true, 'd e': 'f: #g'}"],
    "logging": ["{driver: local, options: {max-size: 1m}}"], "mem_limit": ["2g"],
    "networks": ["[front]", "{front: {aliases: [v]}, outer: }"],
    "oom_score_adj": ["-10"], "platform": ["linux/amd64"],
    "ports": ['["5002:80"]', '["${PORT}:80", "127.0.0.1:9000-9001:9000-9001/udp"]',
              "[{target: 80, published: '81', host_ip: '::1'}]"],
    "pull_policy": ["never"], "read_only": ["true", "false"], "restart": ["always", "'no'"],
    "secrets": ["[key]", "[{source: key, target: k, mode: 0440}]"],
    "security_opt": ["['no-new-privileges:true']", "[label=disable]"], "shm_size": ["1g"],
    "stop_grace_period": ["1m"], "sysctls": ["{net.core.somaxconn: 64}"],
    "tmpfs": ["/tmp", "['/run:size=1m']"], "tty": ["true"],
    "ulimits": ["{nofile: {soft: 1, hard: 2}, nproc: 9}"], "user": ["'1000:1000'", "${WHO}"],
    "volumes": ["['./models:/models:ro', 'data:/data', /anonymous]", "['nfs:/n', '/srv:/s:rslave']",
                "[{type: volume, source: data, target: /d, volume: {subpath: a}}]",
                "[{type: bind, source: ./x, target: /x, read_only: true}, '${DIR}:/e']",
                "[{type: tmpfs, target: /t, tmpfs: {size: 4096}}, '~/v:/v']"],
    "working_dir": ["/app"], "x-note": ["{a: [1, {b: c}]}"],
}
PROJECT = """
networks: {front: {internal: true}, outer: {external: true}}
volumes: {data: , nfs: {driver_opts: {type: nfs, o: addr=10.0.0.3, device: ':/v'}}}
secrets: {key: {file: ./key}}
configs: {conf: {content: "a\\n  b"}}
"""


def write_project(directory, rng):
    keys = rng.sample(sorted(KEYS), rng.randint(3, 14))
    lines = [f"    {key}: {rng.choice(KEYS[key])}" for key in keys]
    image = rng.choice(["localhost/tts", "example.org/tts:${TAG}"])
    other = "  db: {image: postgres}\n" * ("depends_on" in keys or rng.random() < 0.3)
    directory.mkdir()
    (directory / "compose.yaml").write_text(
        "\n".join([f"services:\n{other}  voice:\n    image: {image}", *lines]) + PROJECT)
    (directory / ".env").write_text("VOICE=ann-2\nPORT=8881\nTAG=v2\nWHO=77\nDIR=/srv/d\n")
    (directory / "more.env").write_text("MORE='x y'\nOTHER=\"a\\\"b \\\\ $$c\"\n")


def config(directory):
    done = subprocess.run([rigs.path("compose") / "bin/docker-compose", "config", "--format",
                           "json"], cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, f"{directory}: {done.stderr}"
    return json.loads(done.stdout)


def generate(source, target, *args):
    done = run("generate", "--census", CENSUS, "--from", source, "--output-dir", target, "--json",
               "--force", *args, program=PLAIN_PROGRAM, env={"HOME": os.environ["HOME"]})
    assert done.returncode == 0, f"{source}: {done.stderr}"
    return json.loads(done.stdout)


def within(part, whole):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(within(v, whole.get(k)) for k, v in part.items())
    if isinstance(part, list):
        return all(any(within(item, other) for other in whole or []) for item in part)
    return part == whole


def meaning(project):
    """Return the normalized service, with volumes and networks under their Docker names."""
    service = {key: value for key, value in project["services"]["voice"].items()
               if value is not None}
    for mount in service.get("volumes", []):
        if mount["type"] == "volume" and "source" in mount:
            definition = project["volumes"][mount["source"]]
            mount.update(source=definition["name"], driver_opts=definition.get("driver_opts"))
        mount.get("bind", {}).pop("create_host_path", None)
        for options in ("bind", "volume"):
            if not mount.get(options):
                mount.pop(options, None)
    # The name of a default network does not matter if no other service uses it.
    service["networks"] = {project["networks"][key]["name"]: options or {}
                           for key, options in service["networks"].items()
                           if key != "default" or len(project["services"]) > 1
                           or project["networks"][key].get("external")}
    for kind in ("secrets", "configs"):
        for use in service.get(kind, []):
            use["definition"] = {**project[kind][use["source"]], "name": None}
    words = service.pop("entrypoint", None)
    if words is not None:
        service["entrypoint"] = words[:1]
    service["command"] = json.dumps((words or [])[1:] + service.get("command", []))
    return service


def lost(source, result, listed):
    new = meaning(result)
    return {key: (value, new.get(key)) for key, value in meaning(source).items()
            if not within(value, new.get(key)) and key not in listed}


def keys_in(*documents):
    return {entry["key"] if not entry["what"].startswith(("networks:", "volumes:"))
            else entry["what"].partition(":")[0]
            for document in documents for entry in document["not_carried"]
            if not entry["what"].endswith("it stays in your file")}


@pytest.mark.parametrize("seed", SEEDS)
def test_within_compose_every_key_is_kept(tmp_path, seed):
    rng = random.Random(seed)
    for number in range(SERVICES):
        source, out = tmp_path / f"in{number}", tmp_path / f"out{number}"
        write_project(source, rng)
        listed = keys_in(generate(source, out, "--runtime", "docker"))

        assert listed <= {"depends_on", "deploy"}, source
        assert lost(config(source), config(out), listed) == {}, source
        assert not generate(out, out)["changed"], source


@pytest.mark.parametrize("seed", SEEDS)
def test_through_a_quadlet_and_back_every_key_is_kept_or_listed(tmp_path, seed):
    rng = random.Random(100 + seed)
    carried = set()
    for number in range(SERVICES // 2):
        source, unit, back = (tmp_path / f"{name}{number}" for name in ("in", "unit", "back"))
        write_project(source, rng)
        # A Quadlet cannot express these commands, and generate reports that.
        if any(command in (source / "compose.yaml").read_text()
               for command in KEYS["command"][1:3]):
            continue
        listed = keys_in(generate(source, unit, "--runtime", "podman"),
                         generate(unit, back, "--runtime", "docker"))
        carried |= set(config(source)["services"]["voice"]) - listed

        assert rigs.quadlet(unit, version="5.8.2").returncode == 0, source
        assert lost(config(source), config(back), listed) == {}, source
    assert len(carried) > 15
