"""Tests that each earlier release's interface and stored files still work with this build.

record.py made each VERSION/ directory by running that release. The tests compare names, types and
verdicts, but not wording. Additions are always allowed.
"""

import json
import re
import shlex

import pytest

from hosts import PLAIN_PROGRAM, SOURCE, run

from .interface import RECORDINGS, commands_in, options_in, recorded, schemas_in
from .releases import RELEASES
from .scenarios_0_2 import API_KEY, TOKEN

# Audit arguments for the units from 0.1.0 that cannot start, because their model path is still a
# placeholder.
UNFINISHED = [f"generated/{name} --census censuses/{host}.json"
              for name, host in [("vulkan", "reference"), ("cuda", "nvidia"), ("cpu", "no-gpu"),
                                 ("nvidia-vulkan", "reference"), ("hexagon", "npus")]]

# Outcomes that a release got wrong: {call in its outcomes.json: correct outcome}. Give the reason
# for each, and list it in CHANGELOG.md too.
CORRECTED = {
    "0.1.0": {
        # The host RAM that an engine on a graphics card needs is only a rough estimate, so it must
        # not prevent the service from starting.
        "gate of cuda, short of memory": "exit 0",
        "gate of nvidia-vulkan, short of memory": "exit 0",
        # The image has no code for this GPU.
        "audit --json generated/hip --census censuses/reference.json": "exit 1, not-ready",
        **{f"audit --json {line}": "exit 1, not-ready" for line in UNFINISHED},
    },
    "0.2.0": {},
}

# Faults that a release's audit missed: {a line in its audits.json: the rules that now fail}.
MISSED = {
    "0.1.0": {
        "generated/hip --census censuses/reference.json": {"image.framework"},
        **dict.fromkeys(UNFINISHED, {"unit.mounts"}),
    },
    "0.2.0": {},
}

# Maps a placeholder in the release's help to (values it accepted, values it rejected).
REAL = (["0.5", "30"], ["soon", "-1"])
COUNT = (["1", "8080"], ["1.5", "0"])
VALUES = {"SIZE": (["4GiB", "3.5GB", "4096MiB"], ["much"]), "SECONDS": REAL, "FACTOR": REAL,
          "RATIO": REAL, "N": COUNT, "PORT": COUNT, "PID": (["1"], []), "PROBE": (["vulkan"], []),
          "NAME=VALUE": (["A=b"], []), "SOURCE:TARGET[:OPTIONS]": (["/a:/b:ro"], []),
          "URL": (["http://127.0.0.1:8080"], []), "PATH": (["/a"], []),
          "PATH|CDI-NAME": (["/dev/dri/renderD128", "nvidia.com/gpu=all"], []),
          "RATE": (["45GB/s", "45GB"], ["fast"]), "ADDRESS": (["0.0.0.0", "::1"], []),
          "[ADDRESS:]PORT:PORT": (["80:8080", "127.0.0.1:80:8080"], [])}


def of_release(version, *more):
    """Return a pytest parameter set for a release.

    The tests of a release share one replay, so they are grouped on one xdist worker.
    """
    return pytest.param(version, *more, marks=pytest.mark.xdist_group(f"release-{version}"))


each_release = pytest.mark.parametrize("version", [of_release(version) for version in RELEASES])


@pytest.fixture(scope="module")
def replays():
    return {}


@pytest.fixture
def replay(version, replays, tmp_path_factory):
    if version not in replays:
        replay = RELEASES[version](tmp_path_factory.mktemp("release"))
        replay.everything()
        replays[version] = replay
    return replays[version]


def lost(old, new):
    """Return, for each name, the recorded words that are missing from `new`, or "gone"."""
    return {name: set(words.split()) - new[name] if name in new else "gone"
            for name, words in old.items() if name not in new or set(words.split()) - new[name]}


def spellings(name, placeholder):
    """Return ways to write an option that the release accepted, and some that it rejected."""
    if placeholder is None:
        return [f"--{name}"], [f"--{name}=yes"]
    choices = (placeholder.split("|"), ["nonsense"]) if placeholder.islower() else (["word"], [])
    return [[f"--{name}={value}" for value in values]
            for values in VALUES.get(placeholder, choices)]


@pytest.mark.parametrize("version, command", [
    (version, command) for version in RELEASES for command in recorded(version, "options")])
def test_each_option_takes_its_kind_of_value(version, command):
    def status(option):
        # Options are read in order, so --help ends the run once the one before it is accepted.
        return run(command, option, "--help", program=PLAIN_PROGRAM).returncode

    expected = {"--no-such-option": 2}
    for name, placeholder in recorded(version, "options")[command].items():
        taken, refused = spellings(name, placeholder)
        expected.update({**dict.fromkeys(taken, 0), **dict.fromkeys(refused, 2)})

    assert {option: status(option) for option in expected} == expected


@each_release
def test_each_command_and_option_keeps_its_full_name(version):
    """Running an option is not enough: it could be accepted as an abbreviation of a new one."""
    commands = commands_in(run("--help").stdout)
    offered = set().union(*(options_in(run(name, "--help").stdout) for name in commands))

    assert set(recorded(version, "options")) - set(commands) == set()
    assert set().union(*recorded(version, "options").values()) - offered == set()


@each_release
def test_rule_ids(version):
    rules = {rule["id"] for rule in json.loads(run("explain", "--json").stdout)["rules"]}

    assert set(recorded(version, "rules")) - rules == set()


@each_release
def test_the_schemas_keep_every_member_type_and_value(version):
    assert lost(recorded(version, "schemas"), schemas_in(SOURCE)) == {}


@each_release
def test_exit_statuses_and_verdicts(version, replay):
    expected, seen = {**recorded(version, "outcomes"), **CORRECTED[version]}, replay.seen
    changed = [f"{call}\n  was: {expected[call]}\n  now: {outcome}\n  {seen.errors[call]}"
               for call, outcome in seen.outcomes.items() if outcome != expected[call]]

    assert set(seen.outcomes) == set(expected)
    assert not changed, "\n".join(changed)


@each_release
def test_json_keys_and_their_types(version, replay):
    changed = {}
    for path, words in recorded(version, "keys").items():
        old, new = set(words.split()) - {"null"}, replay.seen.keys.get(path)
        if new is None or (old and old != new - {"null"}):
            changed[path] = f"was {words}, now {new or 'gone'}"

    assert changed == {}


@each_release
def test_metric_names_types_and_labels(version, replay):
    assert lost(recorded(version, "metrics"), replay.seen.metrics) == {}


@each_release
def test_audit_reads_the_generated_files_and_finds_no_new_failure(version, replay):
    for line, old in recorded(version, "audits").items():
        new = replay.seen.audits[line]

        assert old["read"] and set(old["read"]) <= set(new["read"]), line
        assert set(new["failed"]) <= {*old["failed"], *MISSED[version].get(line, ())}, line


@pytest.mark.parametrize("version, name", [
    of_release(version, name) for version in RELEASES for name in RELEASES[version].deployments])
def test_generated_files_keep_their_names(version, replay, name):
    """Files that held only comments are exempt, because they are no longer written."""
    old, new = ({file.name for file in directory.iterdir()
                 if any(line and line[0] != "#" for line in file.read_text().splitlines())}
                for directory in (RECORDINGS / version / "generated" / name,
                                  replay.work / "again" / name))

    assert old | {"install.sh"} <= new


def saved_options(directory):
    (file,) = directory.glob("*.deployment.json")
    return json.loads(file.read_text())["options"]


@pytest.mark.parametrize("version, name", [
    of_release(file.parts[-4], file.parent.name)
    for file in sorted(RECORDINGS.glob("*/generated/*/*.deployment.json"))])
def test_a_saved_deployment_keeps_its_options(version, replay, name):
    """Which values count as secrets may change, so one that was hidden may now be shown."""
    old = saved_options(RECORDINGS / version / "generated" / name)
    new = saved_options(replay.work / "from" / name)
    variables = {*new.get("env", []), *(entry.partition("=")[0] for entry in new.get("env", []))}
    old_words, new_words = (shlex.split(options.get("exec", "")) for options in (old, new))

    assert {option: (value, new.get(option)) for option, value in old.items()
            if option not in ("env", "exec") and new.get(option) != value} == {}
    assert set(old.get("env", [])) <= variables
    assert len(old_words) == len(new_words)
    assert all(was in (now, "(secret)") for was, now in zip(old_words, new_words)), new_words


@pytest.mark.parametrize("version, runtime", [
    of_release("0.2.0", runtime) for runtime in ("podman", "docker", "none")])
def test_values_that_were_only_in_the_unit_are_carried_over(version, replay, runtime):
    """The values may move to any generated file, but secrets must stay out of the saved deployment.
    """
    directory = replay.work / "from" / f"secrets-{runtime}"
    written = "".join(file.read_text() for file in directory.iterdir())

    for value in (rf"HF_TOKEN\W+{TOKEN}", r"TOKENIZERS_PARALLELISM\W+false", API_KEY,
                  r"--max-tokens\W+4096"):
        assert re.search(value, written), value
    assert not re.search(f"{TOKEN}|{API_KEY}", str(saved_options(directory)))
