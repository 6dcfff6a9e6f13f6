"""Mutants: run commands and Compose projects that differ from a working one in 1 or 2 settings."""

import json
import shlex

IMAGE = "localhost/tts"
# PORT is replaced by a free port unique to the mutant, and TAKEN by a port that is in use.
OPTIONS = [shlex.split(line) for line in """
--rm
--restart always
--restart unless-stopped
--restart on-failure:3
--restart unless_stopped
--restart always:3
--rm --restart always
--rm --restart on-failure
--replace
--prot 80:80
-Z
-it
--init
--read-only
--privileged
-p PORT:80
-p 127.0.0.1:PORT:80/tcp
-p PORT:80 -p PORT:81
-p PORT:80 -p PORT:80
-p PORT:80 -p PORT:80/udp
-p TAKEN:80
-p 70000:80
-p 198.51.100.9:PORT:80
-p PORT:80/tpc
-p PORT:http
-P
-e A=b
-e A
-e =b
--env-file good.env
--env-file gone.env
--env-file spaced.env
-l a=b
-v /srv/data:/data
-v /srv/data:/data:ro
-v /srv/data:/data:rx
-v /srv/data:data
-v /srv/data:/
-v /srv/gone-PORT:/data
-v /srv/data/file:/bin
-v /srv/data:/etc/passwd
-v /srv/data:/bin
-v /srv/data:/a -v /srv/image:/a
-v /srv/data:/b:ro -v /srv/image:/b/c
-v cache:/cache
-v a/b:/cache
-v /anonymous
--mount type=bind,source=/srv/data,target=/m
--mount type=bind,source=/srv/absent,target=/m
--mount type=bind,src=/srv/data
--mount type=volume,source=cache,target=/m,colour=red
--tmpfs /tmp
--tmpfs tmp
--device /dev/null
--device /dev/absent
--device /dev/null:/dev/other:rwx
--device /srv/data/file
--device nvidia.com/gpu=all
--gpus all
--runtime absent
--network host
--network none
--network lan
--network absent
--network container:absent
--network pasta
--network host --network lan
--user 1000
--user 1000:1000
--user app
--user ghost
--user app:ghosts
--user 4294967296
--group-add 44
--group-add audio
--group-add render
--group-add keep-groups
--userns keep-id
--entrypoint sleep
--entrypoint /bin/sleep
--entrypoint /absent
--entrypoint /etc/passwd
--entrypoint /bin
-w /bin
-w /absent
-w relative
--hostname speaker
--shm-size 1g
--shm-size 2gig
--ipc host
--ipc host --shm-size 1g
--ipc nonsense
--memory 1m
--memory lots
--cpus 999
--cpuset-cpus 999
--cap-add SYS_NICE
--cap-add NONSENSE
--cap-drop ALL
--security-opt no-new-privileges
--security-opt nonsense
--sysctl a.b=1
--ulimit nonsense=1
--pull never
--pull always
--pull sometimes
--platform linux/arm64
--log-driver none
--log-driver nonsense
--health-cmd true --health-interval 30s
--health-cmd true --health-interval 30
--stop-signal NONSENSE
--add-host nonsense
--dns nonsense
--expose 80
""".strip().splitlines()]
NAMES = ["taken", "a b", "_a", "x"]
IMAGES = ["localhost/absent", "localhost/TTS", f"{IMAGE}:latest", f"{IMAGE}:", "localhost/bare-tts"]

EXTERNAL = {"external": True}
SETTINGS = [
    {"restart": value} for value in ("always", "no", "unless_stopped", "on-failure:2", False)] + [
    {"ports": [value]} for value in ("PORT:80", "127.0.0.1:PORT:80", "TAKEN:80", "70000:80",
                                     "198.51.100.9:PORT:80", {"target": 80, "published": "PORT"},
                                     {"published": "PORT"})] + [
    {"volumes": [value]} for value in (
        "/srv/data:/data", "./new:/data", "/srv/data:data", "undeclared:/data", "/srv/data:/",
        "/srv/data/file:/bin", "/srv/data:/data:ro", "/srv/data:/bin", "/anonymous",
        {"type": "bind", "source": "/srv/absent", "target": "/data"},
        {"type": "tmpfs", "target": "/data"})] + [
    {"command": ["--port", 8880]}, {"command": "1d"}, {"entrypoint": ["/absent"]},
    {"entrypoint": "sleep"}, {"environment": {"A": "b"}}, {"environment": ["A=b"]},
    {"environment": {"A": ["b"]}}, {"env_file": "/srv/mutants/good.env"}, {"env_file": "gone.env"},
    {"user": "app"}, {"user": "ghost"}, {"user": 1000}, {"user": "1000:1000"},
    {"group_add": ["audio"]}, {"group_add": ["render"]}, {"shm_size": "1g"}, {"shm_size": "2gig"},
    {"mem_limit": "1m"}, {"mem_limit": "lots"}, {"cpus": 999}, {"cpuset": "999"},
    {"healthcheck": {"test": "true", "interval": 30}}, {"healthcheck": {"tset": "true"}},
    {"healthcheck": {"test": ["CMD", "true"], "interval": "30s"}}, {"secrets": ["undeclared"]},
    {"depends_on": ["undeclared"]}, {"networks": ["undeclared"]}, {"network_mode": "host"},
    {"network_mode": "none"}, {"network_mode": "absent"}, {"network_mode": "service:absent"},
    {"devices": ["/dev/null:/dev/other"]}, {"devices": ["/dev/absent"]}, {"runtime": "absent"},
    {"deploy": {"resources": {"reservations": {"devices": [
        {"driver": "nvidia", "count": 1, "capabilities": ["gpu"]}]}}}},
    {"container_name": "taken"}, {"container_name": "a b"}, {"container_name": "own-PORT"},
    {"working_dir": "relative"}, {"working_dir": "/absent"}, {"cap_add": ["NONSENSE"]},
    {"cap_add": ["SYS_NICE"]}, {"sysctls": {"a.b": 1}}, {"logging": {"driver": "nonsense"}},
    {"ipc": "host"}, {"ipc": "nonsense"}, {"init": True}, {"read_only": True}, {"tty": True},
    {"privileged": "maybe"}, {"labels": {"a": "b"}}, {"hostname": "speaker"}, {"prots": ["80:80"]},
    {"pull_policy": "always"}, {"platform": "linux/arm64"}, {"extra_hosts": ["nonsense"]},
    {"image": "localhost/absent"}, {"image": "localhost/absent", "pull_policy": "never"},
    {"image": "localhost/TTS"}, {"stop_grace_period": "long"}]
PROJECTS = [({}, {"version": 3.8}), ({}, {"version": "3.8"}), ({}, {"servcies": {}}),
            ({"networks": ["lan"]}, {"networks": {"lan": EXTERNAL}}),
            ({"networks": ["gone"]}, {"networks": {"gone": EXTERNAL}}),
            ({"networks": ["own"]}, {"networks": {"own": {"driver": "nonsense"}}}),
            ({"volumes": ["cache:/c"]}, {"volumes": {"cache": EXTERNAL}}),
            ({"volumes": ["gone:/c"]}, {"volumes": {"gone": EXTERNAL}}),
            ({"volumes": ["own:/c"]}, {"volumes": {"own": {}}}),
            ({"volumes": ["own:/c"]}, {"volumes": {"own": {"driver": "local", "driver_opts": {
                "type": "none", "o": "bind", "device": "/srv/absent"}}}})]


def choose(rng, choices, index):
    """Picks choices in turn by index. Once each has been used, adds a second one at random."""
    return [choices[index % len(choices)], *rng.sample(choices, min(index // len(choices), 1))]


def run_line(rng, index, name):
    """Returns the arguments that follow `docker run` or `podman run`."""
    options = [word for option in choose(rng, OPTIONS, index) for word in option]
    image = IMAGE
    if index >= len(OPTIONS) and rng.random() < 0.3:
        name, image = rng.choice([(rng.choice(NAMES), image), (name, rng.choice(IMAGES))])
    return ["--detach", "--name", name, *options, image]


def project(rng, index):
    """Returns the text of a Compose file, written as JSON, which is valid YAML."""
    service, document = {"image": IMAGE}, {}
    for settings, top in choose(rng, [(setting, {}) for setting in SETTINGS] + PROJECTS, index):
        service |= settings
        document |= top
    services = {"tts": service}
    if rng.random() < 0.2:
        services["side"] = {"image": "localhost/engine", **rng.choice([service, *SETTINGS])}
    return json.dumps({**document, "services": services}, indent=1)
