"""Tests that a repair changes only what it should, in any YAML style.

The real `docker compose config` is used to compare the files.
"""

import copy
import json
import os
import random
import re

import pytest

from hosts import run
from hosts.repairs import compose_config

from .styles import Alias, Anchored, Writer

PROJECTS = int(os.environ.get("TTS_REPAIR_PROJECTS", 40))
KOKORO = "ghcr.io/remsky/kokoro-fastapi"
LIMITS = {"resources": {"limits": {"memory": "8G"}}}
SHAREABLE = ("environment", "ports", "deploy", "volumes")


class Project:
    """A Kokoro service with some faults, beside two services that share its settings."""

    def __init__(self, seed):
        self.random = r = random.Random(seed)
        self.amd = r.random() < 0.4
        self.env = {}
        self.tts = {"image": self.image(), "restart": "unless-stopped"}
        self.wrong_port, self.hidden = r.random() < 0.5, r.random() < 0.5
        self.add_settings()
        self.document = self.share()

    def image(self):
        if self.amd:
            return f"{KOKORO}-rocm:latest"
        way = self.random.randrange(4)
        if way == 1:
            self.env["TAG"] = "latest"
        return KOKORO + "-gpu" + [":latest", ":${TAG}", ":${TAG:-latest}", ""][way]

    def add_settings(self):
        r, tts = self.random, self.tts
        variables = {"TZ": "UTC", **({"MIOPEN_FIND_MODE": "2"} if self.amd else {})}
        if self.hidden:
            variables["HIP_VISIBLE_DEVICES" if self.amd else "CUDA_VISIBLE_DEVICES"] = "1"
        variables = dict(r.sample(sorted(variables.items()), len(variables)))
        tts["environment"] = r.choice([variables, [f"{k}={v}" for k, v in variables.items()]])
        tts["ports"] = ["8000" if self.wrong_port else "8880"]
        if r.random() < 0.5:
            tts["deploy"] = copy.deepcopy(LIMITS)
        if self.amd and r.random() < 0.5:
            tts["devices"] = ["/dev/kfd"]
        self.volumes = r.sample(["/srv/a:/a", "/srv/b:/b"], r.randrange(3))
        self.mounts_node = self.amd and r.random() < 0.5
        if self.volumes or self.mounts_node:
            volumes = self.volumes + ["/dev/dri:/dev/dri"] * self.mounts_node
            tts["volumes"] = r.sample(volumes, len(volumes))
        self.tts = dict(r.sample(sorted(tts.items()), len(tts)))

    def share(self):
        """Share settings with a neighboring service, except those that would give it a finding."""
        r, tts = self.random, self.tts
        keys = [key for key in SHAREABLE if key in tts and r.random() < 0.6
                and not (key == "volumes" and self.mounts_node)]
        db, top = {"image": "postgres:17"}, {}
        way = r.choice(["none", "alias", "merge", "own anchor", "service"])
        if way == "alias":
            top = {f"x-{key}": Anchored(key, tts[key]) for key in keys}
            for service in (tts, db):
                service.update({key: Alias(key) for key in keys})
        elif way == "merge" and keys:
            top = {"x-common": Anchored("common", {key: tts.pop(key) for key in keys})}
            tts, db = ({"<<": Alias("common"), **service} for service in (tts, db))
        elif way == "own anchor":
            tts.update({key: Anchored(key, tts[key]) for key in keys})
            db.update({key: Alias(key) for key in keys})
        elif way == "service":
            own = {key: [] for key in ("volumes", "devices") if key in tts}
            tts, db = Anchored("base", tts), {"<<": Alias("base"), **db, **own}
        web = {"image": "nginx:${TAG:-latest}" if r.random() < 0.3 else "nginx"}
        return {**top, "services": {"tts": tts, "db": db, "web": web}}

    def write(self, directory):
        writer = Writer(self.random)
        (directory / "compose.yaml").write_bytes(writer.document(self.document))
        (directory / ".env").write_text("".join(f"{k}={v} # kept\n" for k, v in self.env.items()))
        return writer.comments

    def intended(self, services, uuid):
        tts = services["tts"]
        if self.wrong_port:
            tts["ports"][0]["target"] = 8880
        if self.hidden:
            tts["environment"]["HIP_VISIBLE_DEVICES" if self.amd else "CUDA_VISIBLE_DEVICES"] = "0"
        if self.amd:
            tts["volumes"] = [v for v in tts.get("volumes", []) if v["source"] != "/dev/dri"]
            tts["devices"] = [{"source": node, "target": node, "permissions": "rwm"}
                              for node in ("/dev/dri/renderD128", "/dev/kfd")]
        else:
            tts["image"] = f"{KOKORO}-gpu:latest-cu128"
            tts.setdefault("deploy", {}).setdefault("resources", {})["reservations"] = {
                "devices": [{"capabilities": ["gpu"], "driver": "nvidia", "device_ids": [uuid]}]}
        return services


def without_empty(value):
    if not isinstance(value, dict):
        return value
    members = {key: without_empty(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member not in ({}, [])}


def services_in(directory):
    done = compose_config(directory, "config", "--format", "json")
    assert done.returncode == 0, done.stderr + (directory / "compose.yaml").read_text()
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("seed", range(PROJECTS))
def test_only_the_intended_changes_and_every_comment_survives(sites, tmp_path, seed):
    project = Project(seed)
    comments = project.write(tmp_path)
    census = sites.census("gfx1100" if project.amd else "sm_120")
    uuid = json.loads(census.read_text())["devices"][0].get("uuid")
    before, old = services_in(tmp_path), (tmp_path / "compose.yaml").read_bytes()

    fixed = run("audit", "--census", census, "--fix", "--json", ".", cwd=tmp_path)
    new = (tmp_path / "compose.yaml").read_bytes()
    after = services_in(tmp_path)
    # A non-root user also needs the device nodes' group.
    if project.amd:
        after["tts"].pop("group_add", None)
        after["tts"]["devices"].sort(key=lambda device: device["source"])

    assert without_empty(after) == without_empty(project.intended(before, uuid)), new.decode()
    assert fixed.returncode == 0
    assert sorted(re.findall(r"# note.*y", new.decode())) == sorted(comments)
    assert len(set(re.findall(rb"\r?\n", old + b" " + new))) == 1
    assert (tmp_path / ".env").read_text().count("# kept") == len(project.env)
