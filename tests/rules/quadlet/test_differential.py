"""audit's own reading of mutated units, against the real generators and real Podman.

The constructed host has no generator for audit to ask.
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
# These tie a container to its service, and say nothing of the unit.
OF_THE_SERVICE = re.compile("-d|--rm|--(sdnotify|cgroups|cidfile)=.*")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("stage"))
    stage.derive(IMAGE, "scratch", with_libraries("/usr/bin/true"), 'ENTRYPOINT ["/usr/bin/true"]')
    yield stage
    stage.close()


def generate(host, podman, folder, units):
    """The words of each unit's ExecStart=, or None where the generator makes no service.

    Each has a directory of its own, as a syntax error takes the rest of a directory with it.
    """
    for name, content in NEIGHBORS.items():
        save(host, f"{folder}/{name}", content)
    for number, content in enumerate(units):
        save(host, f"{folder}/{number}/u{number}.container", content)
    result = rigs.quadlet(host.directory / folder, version=podman)
    if "panic: " in result.stderr:  # which takes all the later units with it
        half = len(units) // 2
        return [None] if half == 0 else [*generate(host, podman, f"{folder}a", units[:half]),
                                         *generate(host, podman, f"{folder}b", units[half:])]
    printed = f"\n{result.stdout}"
    services = {int(found[1]): rigs.exec_start(service) for service in printed.split("\n---")
                if (found := re.search(r"^SourcePath=.*/u(\d+)\.container$", service, re.M))}
    return [services.get(number) for number in range(len(units))]


def podman_accepts(stage, words):
    """Whether it creates the container, and sets it up as far as the engine's first instruction."""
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
    """The unit as if that line, with its continuations, said nothing."""
    *before, rest = content.split("\n", number - 1)
    line = re.match(r"(.*\\\s*\n)*.*", rest)[0]
    key = line.partition("=")[0].strip()
    # A boolean that is misread is false, and the last Exec= hides the others even if it is lost.
    nothing = f"{key}=false" if "=true" in line else "Exec=" * (key == "Exec")
    return "\n".join([*before, nothing + rest.removeprefix(line)])


@pytest.mark.xdist_group("differential")
@pytest.mark.parametrize("podman, seed", [("5.4.2", 1), ("5.8.2", 2)])
def test_audit_agrees_with_the_generator_and_podman(host, stage, podman, seed):
    units = mutants(seed, COUNT)
    host.podman(podman)
    host.user("tts")
    services = generate(host, podman, "units", units)
    # Under umockdev ASan misses fclose(), and stops once a long run reuses a stream's address.
    # Mutants have several faults at once, so they do not go through the harness of repairs.
    report = Report(host.run("audit", "--json", "--backend", "cpu", "units", user="tts",
                             program=PLAIN_PROGRAM,
                             env={"QUADLET_UNIT_DIRS": host.directory / "units"}))
    failures = {int(f["file"].split("/")[1]): f for f in report["findings"]
                if f["status"] == "fail" and f["rule"] in OF_THE_TEXT}

    assert COUNT / 5 < services.count(None) < COUNT * 4 / 5
    assert [units[n] for n in range(COUNT) if not services[n] and n not in failures] == []

    # A line that the generator drops without a word was not accepted either.
    disputed = [n for n in failures if services[n]]
    emptied = generate(host, podman, "emptied",
                       [without_line(units[n], failures[n]["line"]) for n in disputed])
    assert [(units[n], failures[n]["message"]) for n, words in zip(disputed, emptied)
            if services[n] != words and podman_accepts(stage, services[n])] == []
