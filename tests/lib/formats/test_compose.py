"""Checks that our Compose parser yields the same containers as `docker compose config`."""

import json
import random
import subprocess

import pytest

import rigs
from hosts import BUILD

from .projects import Project

PROJECTS = 150


def devices_of(service):
    for request in service.get("deploy", {}).get("resources", {}).get("reservations", {}).get(
            "devices", []):
        count = request.get("count", -1)
        ids = request.get("device_ids") or (range(count) if count > 0 else ["all"])
        yield from (name if request["driver"] == "cdi" else f"nvidia.com/gpu={name}"
                    for name in ids)
    for device in service.get("devices", []):
        yield device["source"] if "=" in device["source"] else ":".join(
            device[key] for key in ("source", "target", "permissions"))


def port_of(port):
    address = port.get("host_ip", "")
    address = f"[{address}]:" if ":" in address else address and f"{address}:"
    return f"{address}{port['published']}:{port['target']}/{port['protocol']}"


def as_ours(service):
    return {
        **{key: service.get(key) for key in ("image", "user", "runtime", "restart", "environment")},
        "command": (service.get("entrypoint") or []) + (service.get("command") or []),
        "groups": service.get("group_add"),
        "devices": list(devices_of(service)),
        "ports": sorted({port_of(port) for port in service.get("ports", [])}),
        "volumes": [f"{v['type']} {v['source']} {v['target']} "
                    + ("ro" if v.get("read_only") else "rw")
                    for v in service.get("volumes", [])]}


def tidy(services):
    """Drop empty values, and valueless environment variables, which the container never gets."""
    for service in (services or {}).values():
        service["ports"] = sorted(service.get("ports", []))
        service["environment"] = {name: value for name, value in
                                  (service.get("environment") or {}).items() if value is not None}
    return services and {name: {key: value for key, value in service.items() if value}
                         for name, service in services.items()}


def read_by_compose(directory):
    compose = rigs.path("compose") / "bin/docker-compose"
    done = subprocess.run([compose, "config", "--format", "json"],
                          cwd=directory, env={"HOME": "/home/a", "SHELL_SET": "shell"},
                          capture_output=True, text=True)
    if done.returncode:
        return None, done.stderr
    services = json.loads(done.stdout.replace("$$", "$"))["services"]
    return {name: as_ours(service) for name, service in services.items()}, ""


@pytest.mark.parametrize("seed", range(4))
def test_generated_projects_read_as_compose_reads_them(tmp_path, seed):
    rng = random.Random(seed)
    projects = [Project(rng) for _ in range(PROJECTS)]
    for number, project in enumerate(projects):
        for name, text in project.files.items():
            path = tmp_path / f"p{number}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    printed = subprocess.check_output([BUILD / "sanitized/tests/lib/formats/compose-json",
                                       *(f"p{n}" for n in range(PROJECTS))], cwd=tmp_path)
    ours = [json.loads(line) for line in printed.splitlines()]

    assert len(ours) == PROJECTS and 3 < ours.count(None) < PROJECTS / 6
    for number, services in enumerate(ours):
        theirs, complaint = read_by_compose(tmp_path / f"p{number}")
        assert tidy(services) == tidy(theirs), f"{tmp_path}/p{number}: {complaint}"
