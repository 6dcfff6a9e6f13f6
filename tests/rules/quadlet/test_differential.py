"""Compares audit's reading of mutated units with the real Quadlet generators and real Podman.

The constructed host has no generator, so audit must rely on its own parser.
"""

import re
import subprocess

import pytest

import rigs
from hosts import PLAIN_PROGRAM, Report
from hosts.written import save

from ..image.stage import Stage, with_libraries
from .mutants import IMAGE, NEIGHBORS, mutants

COUNT = 1000
OF_THE_TEXT = {"unit.syntax", "unit.keys", "unit.references"}
# Podman options that only tie a container to systemd, and are irrelevant to the unit's validity.
OF_THE_SERVICE = re.compile("-d|--rm|--(sdnotify|cgroups|cidfile)=.*")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("stage"))
    stage.derive(IMAGE, "scratch", with_libraries("/usr/bin/true"), 'ENTRYPOINT ["/usr/bin/true"]')
    yield stage
    stage.close()


def generate(host, podman, folder, units):
    """Return the words of each unit's ExecStart=, or None if the generator creates no service.

    Each unit gets its own directory, because a syntax error makes the generator skip the rest of a
    directory.
    """
    for name, content in NEIGHBORS.items():
        save(host, f"{folder}/{name}", content)
    for number, content in enumerate(units):
        save(host, f"{folder}/{number}/u{number}.container", content)
    result = rigs.quadlet(host.directory / folder, version=podman)
    if "panic: " in result.stderr:  # a panic also loses all later units
        half = len(units) // 2
        return [None] if half == 0 else [*generate(host, podman, f"{folder}a", units[:half]),
                                         *generate(host, podman, f"{folder}b", units[half:])]
    printed = f"\n{result.stdout}"
    services = {int(found[1]): rigs.exec_start(service) for service in printed.split("\n---")
                if (found := re.search(r"^SourcePath=.*/u(\d+)\.container$", service, re.M))}
    return [services.get(number) for number in range(len(units))]


def podman_accepts(stage, words):
    """True if Podman creates the container and initializes it, up to running the engine."""
    words = [word.replace("%N", "unit") for word in words[2:] if not OF_THE_SERVICE.fullmatch(word)]
    network = [] if any(word.startswith("--network") for word in words) else ["--network=none"]

    def podman(*argv):
        return subprocess.run(stage.command("podman", *argv, user="tts"), text=True,
                              capture_output=True, timeout=120)

    created = podman("create", "--pull=never", *network, *words)
    if created.returncode != 0:
        return False
    accepted = podman("init", created.stdout.strip()).returncode == 0
    podman("rm", "--force", "--time=0", created.stdout.strip())
    return accepted


def without_line(content, number):
    """Return the unit with line `number` and its continuation lines made ineffective."""
    *before, rest = content.split("\n", number - 1)
    line = re.match(r"(.*\\\s*\n)*.*", rest)[0]
    key = line.partition("=")[0].strip()
    # An unparsable boolean counts as false, and the last Exec= overrides earlier ones even if its
    # value is dropped.
    nothing = f"{key}=false" if "=true" in line else "Exec=" * (key == "Exec")
    return "\n".join([*before, nothing + rest.removeprefix(line)])


@pytest.mark.xdist_group("differential")
@pytest.mark.parametrize("podman, seed", [("5.4.2", 1), ("5.8.2", 2)])
def test_audit_agrees_with_the_generator_and_podman(host, stage, podman, seed):
    units = mutants(seed, COUNT)
    host.podman(podman)
    host.user("tts")
    services = generate(host, podman, "units", units)
    # Under umockdev, ASan misses fclose() and aborts when a long run reuses a stream's address.
    # Mutants have several faults at once, so they bypass the repair test harness.
    report = Report(host.run("audit", "--json", "--backend", "cpu", "units", user="tts",
                             program=PLAIN_PROGRAM,
                             env={"QUADLET_UNIT_DIRS": host.directory / "units"}))
    failures = {int(f["file"].split("/")[1]): f for f in report["findings"]
                if f["status"] == "fail" and f["rule"] in OF_THE_TEXT}

    assert COUNT / 5 < services.count(None) < COUNT * 4 / 5
    assert [units[n] for n in range(COUNT) if not services[n] and n not in failures] == []

    # A line that the generator silently drops also counts as rejected.
    disputed = [n for n in failures if services[n]]
    emptied = generate(host, podman, "emptied",
                       [without_line(units[n], failures[n]["line"]) for n in disputed])
    assert [(units[n], failures[n]["message"]) for n, words in zip(disputed, emptied)
            if services[n] != words and podman_accepts(stage, services[n])] == []
