"""Tests which files and services audit reads, and how it reports those that Compose rejects."""

import json

import pytest

from hosts import PLAIN_PROGRAM, cap_memory
from hosts.written import save, troubles

from .compose import NVIDIA, audit, service

DATABASE = "  tts-db:\n    image: postgres\n    build: db\n    ports: ['1:2:3:4']\n"


def places(report, rule):
    return [(f["file"], f["line"]) for f in report.all(rule)]


def test_a_finding_is_where_its_value_was_written(nvidia):
    save(nvidia, "p/compose.yaml", "include: [sub/more.yaml]\n"
         + service("extends: {file: base.yaml, service: gpu}"))
    save(nvidia, "p/base.yaml", "x-a: &a\n  devices: [/dev/nvidia7]\nservices:\n  gpu: {<<: *a}\n")
    save(nvidia, "p/compose.override.yaml",
         "services:\n  tts:\n\n    devices:\n    - /dev/nvidia8\n")
    save(nvidia, "p/sub/more.yaml", "services:\n  b:\n    image: b\n    devices: ['${D}']\n")
    save(nvidia, "p/sub/.env", "D=/dev/nvidia9\n")

    assert sorted(places(nvidia.report("audit", "p"), "unit.path")) == [
        ("p/base.yaml", 2), ("p/compose.override.yaml", 5), ("p/sub/more.yaml", 4)]
    alone = nvidia.report("audit", "p/compose.yaml")
    assert len(alone.all("unit.path")) == 2 and "compose.override.yaml" in str(alone["unchecked"])


def test_the_database_and_its_dockerfile_are_left_alone(nvidia):
    save(nvidia, "p/compose.yaml", service(NVIDIA, "build: {context: e, args: {V: '12.8.1'}}")
         + DATABASE + "  off:\n    image: tts\n    profiles: [cpu]\n")
    save(nvidia, "p/e/Dockerfile", "ARG V\nFROM nvidia/cuda:${V}-runtime-ubuntu24.04\n")
    save(nvidia, "p/db/Dockerfile", "NONSENSE\n")
    report = nvidia.report("audit", "p")

    assert [(f["file"], f.get("service")) for f in report["files"]] == [
        ("p/compose.yaml", "tts"), ("p/e/Dockerfile", None)]
    assert report.returncode == 0 and "the service off" in str(report["unchecked"])
    assert "unit.ports" in troubles(nvidia.report("audit", "p", "--service", "tts-db"))
    assert "services are tts, tts-db, off" in nvidia.run("audit", "p", "--service", "x").stderr


def test_a_project_with_no_engine_is_not_called_ready(nvidia):
    save(nvidia, "compose.yaml", "services: {a: {image: redis}, b: {image: nginx}}\n")
    report = nvidia.report("audit", ".")
    assert report.returncode == 3 and "--service" in str(report["unchecked"])


def test_a_saved_census_needs_no_docker(nvidia):
    save(nvidia, "census.json", json.dumps(nvidia.census()))
    nvidia.path("/usr/bin/docker").unlink()

    assert troubles(audit(nvidia, NVIDIA, args=["--census", "census.json"])) == {}
    assert troubles(audit(nvidia, NVIDIA)) == {"docker.version": ("unknown", None)}


@pytest.mark.parametrize("line", ["gpu: all", "user: 1000", "env_file: gone.env", "group_add:",
                                  "volumes: ['data:/data']", "environment: [A: b]",
                                  "deploy: {resources: {reservation: {}}}"])
def test_what_compose_refuses(nvidia, line):
    report = audit(nvidia, "devices: [/dev/nvidia0]", line)
    assert troubles(report)["unit.syntax"] == ("fail", 5)


def test_an_unset_variable_is_a_doubt(nvidia):
    assert troubles(audit(nvidia, NVIDIA, 'user: "${UID}:${GID}"')) == {"unit.syntax": ("warn", 5)}


@pytest.mark.parametrize("output", [["--json"], ["--verbose"]])
def test_no_secret_is_printed(nvidia, output):
    save(nvidia, ".env", "HF_TOKEN=hf_secretsecret\nDSN=postgres://a:hunter22@db\n")
    save(nvidia, "compose.yaml", service(
        "devices: ['/dev/nvidia${HF_TOKEN}']", "env_file: .env", "environment: ['A=${DSN}']",
        "command: serve --key ${HF_TOKEN} --db ${DSN}", "volumes: ['./${HF_TOKEN}.onnx:/v']",
        "ports: ['${HF_TOKEN}:80']", image="tts:${HF_TOKEN}"))
    done = nvidia.run("audit", ".", *output)

    assert done.returncode == 1 and "${HF_TOKEN}" in done.stdout
    assert "secretsecret" not in done.stdout + done.stderr and "hunter22" not in done.stdout


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize("text, cause", [
    ("services:\n  a: [b\n", "compose.yaml:3: did not find expected"),
    ("services:\n\ta: {}\n", "compose.yaml:2: found a tab, but YAML must be indented"),
    (BOMB, "over 100000 values"),
    ("include: [compose.yaml]\n", "compose.yaml:1: compose.yaml includes itself"),
    ("services: {a: {extends: b}, b: {extends: a}}", "extends itself"),
    (service("user: ${WHO:?name one}"), "compose.yaml:4: the environment variable WHO is required"),
    ("[" * 5000, "more than 64 levels"), ("", "file is empty"), ("#" * 2 ** 21, "1 MiB")],
    ids=range(9))
@pytest.mark.parametrize("operand", [".", "compose.yaml"])
def test_bad_input_gets_one_line(host, text, cause, operand):
    save(host, "compose.yaml", text)
    done = host.run("audit", operand, program=PLAIN_PROGRAM, preexec_fn=cap_memory)

    assert (done.returncode, done.stdout) == (2, "") and done.stderr.count("\n") == 1
    assert cause in done.stderr
