"""audit follows the entry point and the paths to the files that the container will see."""

import os

import pytest

IMAGE = "localhost/tts:1"
LAYER = "/.mock/layers/own/lower"


@pytest.fixture
def host(stocked):
    stocked.images(own=(IMAGE, {"WorkingDir": "/app"}))
    stocked.write(f"{LAYER}/bin/sh", "\x7fELF", mode=0o755)
    stocked.mkdir(f"{LAYER}/app/espeak-ng-data")
    stocked.mkdir("/srv/data")
    return stocked


def finding(host, rule, options, command=""):
    report = host.report("audit", "--command", f"docker run {options} {IMAGE} {command}")
    return next((found for found in report["findings"] if found["rule"] == rule), None)


@pytest.mark.parametrize("content, mode, said", [
    ("#!/bin/sh\ntrue\n", 0o755, None), ("#!/usr/bin/env sh\ntrue\n", 0o755, None),
    ("#!/bin/sh\r\ntrue\r\n", 0o755, "CR LF"), ("#!/bin/sh\n", 0o644, "not executable"),
    ("#!/bin/bash\n", 0o755, "names /bin/bash"), ("\ufeff#!/bin/sh\n", 0o755, "byte order mark")])
def test_a_script_behind_a_shell_in_the_image_or_in_a_mount(host, content, mode, said):
    host.write(f"{LAYER}/app/start.sh", content, mode=mode)
    host.write("/srv/app/start.sh", content, mode=mode)

    for mount in ("", "-v /srv/app:/app"):
        found = finding(host, "unit.entrypoint", f"{mount} --entrypoint sh", "-c ./start.sh")
        assert said in found["message"] if said else not found


def test_a_mount_hides_the_script(host):
    host.write(f"{LAYER}/app/start.sh", "#!/bin/sh\n", mode=0o755)
    found = finding(host, "unit.entrypoint", "-v /srv/data:/app --entrypoint sh", "start.sh")

    assert found["status"] == "fail" and "hides /app/start.sh in the image" in found["message"]


@pytest.mark.parametrize("options, said", [
    ("-e ESPEAK_DATA_PATH=/app/espeak-ng-data", None),
    ("-e ESPEAK_DATA_PATH=/appespeak-ng-data", "names a path that does not exist"),
    ("-v /srv/data:/data", None),
    ("-v /srv/data:/data:ro -u 1234", None),
    ("-v /srv/data:/data -u 1234", "cannot write to the mount at /data"),
    ("-e HF_HOME=/app/cache", None),
    ("-e HF_HOME=/app/cache -u 1234", "cannot write to HF_HOME"),
    ("-e HF_HOME=/app/cache --read-only", "read-only"),
    ("-e HF_HOME=/app/cache --read-only --tmpfs /app/cache", None)])
def test_paths_are_judged_as_the_containers_user(host, options, said):
    found = finding(host, "unit.paths", options)

    assert said in found["message"] and found["fix"] if said else not found


def test_a_folder_that_belongs_to_the_user_passes(host):
    os.chown(host.path("/srv/data"), 1234, 1234)

    assert not finding(host, "unit.paths", "-v /srv/data:/data -u 1234")
