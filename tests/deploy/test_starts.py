"""Compares the answer to "Will it start?" with what the real Docker and Podman do."""

import collections
import json
import os
import random
import shlex

import pytest

from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from . import start_mutants
from .conftest import put_standin

MUTANTS = int(os.environ.get("TTS_START_MUTANTS", 60))  # for each runtime
RUN_LINES, PROJECTS = MUTANTS * 3 // 5, MUTANTS * 2 // 5
TAKEN = 19999
FILES = """
mkdir -p /srv/data /srv/mutants /srv/image/etc /srv/image/tmp; touch /srv/data/file
printf 'root:x:0:0::/:/bin/sh\\napp:x:1000:1000::/:/bin/sh\\n' >/srv/image/etc/passwd
printf 'root:x:0:\\naudio:x:29:\\napp:x:1000:\\n' >/srv/image/etc/group
tar -C /srv/image -cf /srv/engine.tar .
rm -f /usr/bin/podman-compose
echo A=b >/srv/mutants/good.env; echo 'A B=c' >/srv/mutants/spaced.env
"""
STOCK = f"""
for name in tts engine; do
    $1 import --change 'ENTRYPOINT ["/bin/sleep"]' --change 'CMD ["1d"]' \\
        --change 'STOPSIGNAL SIGKILL' /srv/engine.tar localhost/$name
done
$1 import /srv/engine.tar localhost/bare-tts
$1 network create lan; $1 volume create cache
$1 run --detach --name taken --publish {TAKEN}:80 localhost/engine
"""
PLUGIN = "/usr/libexec/docker/cli-plugins/docker-compose"
# Compose reaches Podman through its socket, as "podman compose" arranges.
COMPOSE = {"docker": PLUGIN, "podman": f"env DOCKER_HOST=unix:///run/podman/podman.sock {PLUGIN}"}
TRIAL = """
cd /srv/mutants; {prepare}
tts-preflight audit --json --timeout 60 {audit} >/run/report 2>/run/refusal || true
if timeout 60 {start} >/run/said 2>&1; then echo started; else echo refused; fi
tail -n 1 /run/said | tr -d '\\n'; echo; cat /run/report
{remove} >/dev/null 2>&1 || true
"""


@pytest.fixture(scope="module", params=[
    pytest.param(name, marks=pytest.mark.xdist_group(f"starts-{name}")) for name in COMPOSE])
def stocked(request, tmp_path_factory, standin):
    with NamespaceMachine(tmp_path_factory.mktemp("starts")) as machine:
        install_program(machine)
        put_standin(machine, standin)
        machine.runtime = request.param
        machine.run(FILES + "systemctl start " + request.param.replace("podman", "podman.socket"))
        machine.run(f"set -- {request.param}; {STOCK}")
        yield machine


def trial(machine, index, **parts):
    """Returns the predicted answer, whether the runtime started the service, and both messages."""
    script = TRIAL.format(**parts).replace("PORT", str(20000 + index)).replace("TAKEN", str(TAKEN))
    outcome, said, report = machine.run(script).stdout.split("\n", 2)
    # A file that cannot be read at all is refused with exit status 2, and has no report.
    rows = json.loads(report)["services"] if report else []
    answers = [row["questions"]["starts"] for row in rows] if report else [
        {"answer": "no", "summary": machine.run("cat /run/refusal").stdout}]
    worst = min(answers, key=lambda found: ["no", "open", "yes"].index(found["answer"]))
    return worst["answer"], outcome, f"audit: {worst['summary']}; the runtime: {said}"


def try_run_line(machine, rng, index):
    line = shlex.join([machine.runtime, "run", *start_mutants.run_line(rng, index, f"m{index}")])
    return line, trial(machine, index, prepare="", audit=f"--command {shlex.quote(line)}",
                       start=line, remove=f"{machine.runtime} rm --force m{index} x")


def try_project(machine, rng, index):
    content, compose = start_mutants.project(rng, index), COMPOSE[machine.runtime]
    prepare = f"mkdir p{index}; cd p{index}; echo {shlex.quote(content)} >compose.yaml"
    return " ".join(content.split()), trial(
        machine, index, prepare=prepare, audit=f"--runtime {machine.runtime} --service tts",
        start=f"{compose} up --detach", remove=f"{compose} down --timeout 0")


@pytest.mark.parametrize("attempt, count", [(try_run_line, RUN_LINES), (try_project, PROJECTS)])
def test_no_answer_is_wrong(stocked, attempt, count):
    rng, tally, wrong = random.Random(1), collections.Counter(), []
    for index in range(count):
        mutant, (answer, outcome, said) = attempt(stocked, rng, index)
        tally[answer, outcome] += 1
        if (answer, outcome) in (("yes", "refused"), ("no", "started")):
            wrong.append(f"{answer}, and it was {outcome}: {mutant}\n    {said}")
    print(dict(tally))

    assert not wrong, "\n".join(wrong)
    # Always answering "open" (unknown) would never be wrong, so require enough definite answers.
    assert tally["yes", "started"] > 2 * tally["open", "started"]
    assert 2 * tally["no", "refused"] > tally["open", "refused"]
