"""A saved census is untrusted: no value anywhere may crash a command or add a line to its output.

Each field of a census is tried with a few values and commands, drawn from a fixed seed. Set
SWEEP_DRAWS for more draws, or SWEEP_SEED for different ones.
"""

import copy
import json
import os
import random
import re

import pytest

from hosts import GiB, reference_host, run
from rules.verify.servers import Speaker

DRAWS = int(os.environ.get("SWEEP_DRAWS", 2))
SEED = os.environ.get("SWEEP_SEED", "1")
SHARES = 8

INTRUSIONS = ["\nINTRUDER=1", "\rINTRUDER=1", "\033[2J", "\\", '" %h $(id) \' {{unit}} %s%n']
NUMBERS = [-1, 0, 2**31, 2**57, 2**63 - 1, -2**63, 1e308]
VALUES = [None, True, False, "", "x" * 5000, [], {}, [None], [[]], [{}], {"": {}},
          *NUMBERS, *INTRUSIONS]
ABSENT = object()

PLANS = {
    "0000:c5:00.0": ["--device", "0000:c5:00.0", "--need", "4GiB"],
    "0000:01:00.0": ["--device", "0000:01:00.0"],
    "0000:c6:00.1": ["--device", "0000:c6:00.1", "--engine", "generic", "--need", "1GiB"],
    "cdsp": ["--device", "cdsp", "--engine", "generic", "--need", "1GiB"],
    "cpu": ["--backend", "cpu", "--need", "64GiB"],
}
URL = "URL"  # placeholder for the URL of a server that the test starts
CENSUS = ["--census", "census.json"]
UNPLANNED = [
    *(["census", *CENSUS, "--verbose", "--format", name]
      for name in ("text", "json", "prometheus")),
    ["census", *CENSUS, "--json", "--redact"],
    ["check", *CENSUS],
    ["diff", "original.json", "census.json"],
    ["diff", "census.json", "original.json", "--json"],
]
PLANNED = [
    ["check", *CENSUS, "--verbose"],
    ["check", *CENSUS, "--gate", "--json", "--passes", "/dev/dri/renderD129"],
    ["check", *CENSUS, "--format", "prometheus"],
    ["generate", *CENSUS, "--force", "--output-dir", "out"],
    ["generate", *CENSUS, "--force", "--output-dir", "out", "--access", "acl"],
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The reference host, with as much added as a census can hold."""
    host = reference_host(tmp_path_factory.mktemp("host"))
    host.hexagon()
    host.pci("0000:05:00.0", "10de:1b80")
    host.vulkan_driver("amd_icd64.json", fault="crash")
    host.cmdline("ttm.pages_limit=9 amdgpu.gttsize=4096 modprobe.blacklist=nouveau")
    host.selinux(container_use_devices=False)
    host.thermal_zone(99)
    host.igpu.render.set(acl=["group:video:rw"])
    host.cgroup("/user.slice", memory_max=32 * GiB, anon=GiB)
    engine = host.process("tts-server", user="tts", unit="tts-engine.service", memory_max=GiB)
    engine.open(host.igpu, gtt=2 * GiB)
    host.npu.context(engine)
    host.dgpu.tenant(engine, vram=GiB)
    lock = host.directory / "lock"
    lock.touch()
    engine.open(lock, fdinfo="lock:\t1: FLOCK  ADVISORY  WRITE 9 00:01:1 0 EOF\n")
    return dict(host.census("--user", "tts", "--lock", lock, "--validate", "--force",
                            "--timeout", 60))


def places(tree, path=()):
    children = tree.items() if isinstance(tree, dict) else enumerate(tree)
    for key, value in children:
        yield (*path, key), value
        if isinstance(value, (dict, list)):
            yield from places(value, (*path, key))


def changed(census, changes):
    census = copy.deepcopy(census)
    for path, value in changes:
        parent = census
        for key in path[:-1]:
            parent = parent[key]
        if value is ABSENT:
            del parent[path[-1]]
        else:
            parent[path[-1]] = value
    return census


def commands(*devices):
    return UNPLANNED + [command + PLANS[name] for command in PLANNED for name in devices]


@pytest.fixture
def survives(tmp_path, original):
    (tmp_path / "original.json").write_text(json.dumps(original))

    def survives(command, changes):
        (tmp_path / "census.json").write_text(json.dumps(changed(original, changes)))
        what = f"{' '.join(command)} with {str(changes)[:200]}"
        print(what)  # shown if a sanitizer reports an error
        result = run(*command, cwd=tmp_path, text=False)
        outputs = [result.stdout, result.stderr]
        for file in tmp_path.glob("out/*"):
            outputs.append(file.read_bytes())
            file.unlink()

        assert result.returncode in (0, 1, 2), what
        assert result.returncode != 2 or result.stderr.startswith(b"tts-preflight: ") or (
            b"\ntts-preflight: " in result.stderr), what
        assert not re.search(rb"\n *INTRUDER|\r|\033|\(null\)", b"\n".join(outputs)), what
        if result.returncode != 2 and {"json", "--json"} & set(command):
            document = json.loads(result.stdout)
            assert (document.get("plan", {}).get("headroom_bytes") or 0) >= 0, what
        return result.returncode
    return survives


def test_every_command_takes_the_unchanged_census(survives):
    assert [command for command in commands(*PLANS) if survives(command, []) == 2] == []


@pytest.mark.parametrize("share", range(SHARES))
def test_any_value_in_any_place(original, survives, share):
    for path, old in list(places(original))[share::SHARES]:
        draw = random.Random(f"{SEED} {path}")
        device = original["devices"][path[1]]["id"] if path[0] == "devices" and path[1:] else None
        # Only a value that the schema allows gets past the reader.
        likely = ([old + s for s in INTRUSIONS] if isinstance(old, str) else
                  [None, 0, 2**31, 2**57, 2**63 - 1] if type(old) is int else
                  [not old, None, ABSENT] if type(old) is bool else
                  [[], old * 2, ABSENT] if isinstance(old, list) else [])
        for turn in range(DRAWS):
            value = draw.choice(likely if likely and turn % 2 else [ABSENT, *VALUES])
            survives(draw.choice(commands(*[device] * 2) if device in PLANS else commands(*PLANS)),
                     [(path, value)])


@pytest.mark.parametrize("number", [0, 2**57, 2**63 - 1])
def test_every_number_at_once(original, survives, number):
    changes = [(path, number) for path, old in places(original)
               if type(old) is int and path != ("schema_version",)]

    assert survives(["census", *CENSUS], changes) == 0
    for command in commands(*PLANS):
        survives(command, changes)


@pytest.mark.parametrize("intrusion", INTRUSIONS[:3])
def test_every_free_text_at_once(original, survives, intrusion):
    steering = ("id", "kind", "driver", "vendor", "type", "status", "bus", "mode", "power_state",
                "permissions")
    changes = [(path, old + intrusion) for path, old in places(original)
               if isinstance(old, str) and path[-1] not in steering]

    assert survives(["census", *CENSUS], changes) == 0
    for command in commands(*PLANS):
        survives(command, changes)


@pytest.mark.parametrize("command", [
    *UNPLANNED, *PLANNED, ["audit", *CENSUS, "own.container"], ["verify", *CENSUS, "--url", URL],
], ids=" ".join)
def test_every_command_names_the_file_and_the_member_of_a_wrong_type(original, tmp_path, command):
    wrong = changed(original, [(("devices", 1, "memory", "vram_total_bytes"), "24GiB")])
    (tmp_path / "census.json").write_text(json.dumps(wrong))
    (tmp_path / "original.json").write_text(json.dumps(original))
    (tmp_path / "own.container").write_text("[Container]\nImage=a\n")
    with Speaker() as engine:
        result = run(*(engine.url if word == URL else word for word in command), cwd=tmp_path)

    assert (result.returncode, result.stdout, result.stderr) == (2, "", (
        "tts-preflight: census.json: devices[1].memory.vram_total_bytes: "
        "expected a JSON integer or null\n"))


@pytest.mark.parametrize("path, value, words", [
    (("host", "memory", "available_bytes"), 1e9, "host.memory.available_bytes: expected a JSON"),
    (("host", "memory", "available_bytes"), -1, "available_bytes: must be at least 0"),
    (("host", "selinux", "mode"), "Enforcing", '"Enforcing" is not one of disabled, permissive'),
    (("devices", 0, "kind"), 1, "devices[0].kind: expected one of gpu, npu"),
    (("devices", 0, "id"), ABSENT, 'devices[0]: "id" is missing'),
    (("devices", 0, "nodes", 0, "mode"), "660", 'nodes[0].mode: "660" is not a mode such as 0660'),
    (("service", "rootful"), None, "service.rootful: expected a JSON boolean"),
    (("schema_version",), "1", "schema_version: must be 1"),
])
def test_what_would_be_misread_is_refused(original, path, value, words):
    result = run("check", "--census", "-", input=json.dumps(changed(original, [(path, value)])))

    assert result.returncode == 2 and words in result.stderr


def test_unknown_members_are_kept_and_a_null_may_be_left_out(original):
    census = changed(original, [
        *((path, ABSENT) for path, old in places(original) if old is None),
        *(((*path, "added_later"), {"a": [1]}) for path in [(), ("host",), ("devices", 0)])])
    result = run("census", "--json", "--census", "-", input=json.dumps(census))

    assert json.loads(result.stdout) == census
