"""What release 0.1.0 offered and stored still works. record.py made 0.1.0/ with its program.

This pins names, types and verdicts, but no wording. Anything may be added.
"""

import json

import pytest

from hosts import PLAIN_PROGRAM, SOURCE, run

from .interface import RECORDED, commands_in, options_in, recorded, schemas_in
from .scenarios import DEPLOYMENTS, Replay

pytestmark = pytest.mark.xdist_group("release")

# Where the release was wrong: {a call in outcomes.json: its right outcome}, with the reason.
CORRECTED = {
    # The host side of an engine on a card has only a rough size, which must not keep it down.
    "gate of cuda, short of memory": "exit 0",
    "gate of nvidia-vulkan, short of memory": "exit 0",
    # The image has no code for this GPU.
    "audit --json generated/hip --census censuses/reference.json": "exit 1, not-ready",
    # These units cannot start, as their model is still a placeholder.
    **{f"audit --json generated/{name} --census censuses/{host}.json": "exit 1, not-ready"
       for name, host in [("vulkan", "reference"), ("cuda", "nvidia"), ("cpu", "no-gpu"),
                          ("nvidia-vulkan", "reference"), ("hexagon", "npus")]},
}

# By the placeholder in the release's help: (values that it took, values that it refused).
REAL = (["0.5", "30"], ["soon", "-1"])
COUNT = (["1", "8080"], ["1.5", "0"])
VALUES = {"SIZE": (["4GiB", "3.5GB", "4096MiB"], ["much"]), "SECONDS": REAL, "FACTOR": REAL,
          "RATIO": REAL, "N": COUNT, "PORT": COUNT, "PID": (["1"], []), "PROBE": (["vulkan"], []),
          "NAME=VALUE": (["A=b"], []), "SOURCE:TARGET[:OPTIONS]": (["/a:/b:ro"], []),
          "URL": (["http://127.0.0.1:8080"], []), "PATH": (["/a"], []),
          "PATH|CDI-NAME": (["/dev/dri/renderD128", "nvidia.com/gpu=all"], [])}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    replay = Replay(tmp_path_factory.mktemp("release"))
    replay.everything()
    return replay


def lost(old, new):
    """Of the words recorded for each name, those that are gone."""
    return {name: set(words.split()) - new[name] if name in new else "gone"
            for name, words in old.items() if name not in new or set(words.split()) - new[name]}


def spellings(name, placeholder):
    """The ways to give an option that the release took, and some that it refused."""
    if placeholder is None:
        return [f"--{name}"], [f"--{name}=yes"]
    choices = (placeholder.split("|"), ["nonsense"]) if placeholder.islower() else (["word"], [])
    return [[f"--{name}={value}" for value in values]
            for values in VALUES.get(placeholder, choices)]


@pytest.mark.parametrize("command", recorded("options"))
def test_each_option_takes_its_kind_of_value(command):
    def status(option):
        # Options are read in order, so --help ends the run once the one before it is accepted.
        return run(command, option, "--help", program=PLAIN_PROGRAM).returncode

    expected = {"--no-such-option": 2}
    for name, placeholder in recorded("options")[command].items():
        taken, refused = spellings(name, placeholder)
        expected.update({**dict.fromkeys(taken, 0), **dict.fromkeys(refused, 2)})

    assert {option: status(option) for option in expected} == expected


def test_each_command_and_option_keeps_its_full_name():
    """An option would also be accepted as the abbreviation of a new, longer one."""
    commands = commands_in(run("--help").stdout)
    offered = set().union(*(options_in(run(name, "--help").stdout) for name in commands))

    assert set(recorded("options")) - set(commands) == set()
    assert set().union(*recorded("options").values()) - offered == set()


def test_rule_ids():
    rules = {rule["id"] for rule in json.loads(run("explain", "--json").stdout)["rules"]}

    assert set(recorded("rules")) - rules == set()


def test_the_schemas_keep_every_member_type_and_value():
    assert lost(recorded("schemas"), schemas_in(SOURCE)) == {}


def test_exit_statuses_and_verdicts(replay):
    expected, seen = {**recorded("outcomes"), **CORRECTED}, replay.seen
    changed = [f"{call}\n  was: {expected[call]}\n  now: {outcome}\n  {seen.errors[call]}"
               for call, outcome in seen.outcomes.items() if outcome != expected[call]]

    assert set(seen.outcomes) == set(expected)
    assert not changed, "\n".join(changed)


def test_json_keys_and_their_types(replay):
    changed = {}
    for path, words in recorded("keys").items():
        old, new = set(words.split()) - {"null"}, replay.seen.keys.get(path)
        if new is None or (old and old != new - {"null"}):
            changed[path] = f"was {words}, now {new or 'gone'}"

    assert changed == {}


def test_metric_names_types_and_labels(replay):
    assert lost(recorded("metrics"), replay.seen.metrics) == {}


def test_audit_reads_the_generated_files_and_finds_no_new_failure(replay):
    for line, old in recorded("audits").items():
        new = replay.seen.audits[line]

        assert old["read"] and set(old["read"]) <= set(new["read"]), line
        # The release called a unit Ready whose model was still a placeholder.
        unfinished = any("=/EDIT-ME/" in unit.read_text()
                         for unit in (RECORDED / line.split()[0]).glob("*.container"))
        corrected = {"unit.mounts"} if unfinished else set()
        if f"audit --json {line}" in CORRECTED and "generated/hip" in line:
            corrected.add("image.framework")
        assert set(new["failed"]) <= {*old["failed"], *corrected}, line


@pytest.mark.parametrize("name", DEPLOYMENTS)
def test_generated_files_keep_their_names(replay, name):
    """But for those that held only comments, which are no longer written."""
    old, new = ({file.name for file in directory.iterdir()
                 if any(line and line[0] != "#" for line in file.read_text().splitlines())}
                for directory in (RECORDED / "generated" / name, replay.work / "again" / name))

    assert old | {"install.sh"} <= new
