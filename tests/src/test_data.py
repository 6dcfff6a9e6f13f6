"""Tests the data directories, whose files extend the tables and engine profiles without a rebuild.

Set TTS_DATA_MUTANTS=2000 to make the last test run longer.
"""

import json
import os
import random
import re
import shutil

import jsonschema
import pytest

from hosts import EXAMPLE, PLAIN_PROGRAM, SOURCE, GiB, run, written
from rules.status.test_services import set_state
from sweep.test_saved_census import changed, places
from sweep.test_schema_reader import ANNOTATIONS, KEYWORDS, VALUES, subschemas

DATA = "/etc/tts-preflight/data"
TABLES = {path.stem: json.loads(path.read_text()) for path in (SOURCE / "rules/data").iterdir()}
SCHEMAS = {name: json.loads(path.read_text()) for name in sorted(TABLES)
           if (path := SOURCE / f"schemas/{name}.schema.json").exists()}
DATED = {"source": "my own notes", "date": "2026-12-31"}
MINE = {"name": "mine", "summary": "My own server", "need": "1GiB", "port": 7000,
        "image": "registry.example/me/voice:1", "backends": [{"name": "cuda"}, {"name": "cpu"}]}


def document(**members):
    return json.dumps({"schema_version": 1, **members})


def drop(host, file, /, **members):
    return host.write(f"{DATA}/{file}.json", document(**members))


def line_row(**more):
    return {"rule": "log.model", "any_device": True, "has": ["no voice bank"],
            "cause": "the voice bank is missing", "fix": "copy it in", **DATED, **more}


class Prefix:
    """A copy of the program, installed under a prefix of its own."""

    def __init__(self, directory):
        self.program, self.data = directory / "bin/tts-preflight", directory / "share/tts-preflight"
        self.data /= "data"
        self.program.parent.mkdir()
        (self.data / "engines").mkdir(parents=True)
        shutil.copy(PLAIN_PROGRAM, self.program)

    def drop(self, file, /, **members):
        (self.data / f"{file}.json").write_text(document(**members))
        return str(self.data / f"{file}.json")


@pytest.fixture
def prefix(tmp_path):
    return Prefix(tmp_path)


@pytest.fixture
def gpu_host(host):
    host.gpu = host.nvidia()
    host.podman()
    host.cdi(host.gpu)
    host.install()
    return host


def test_a_new_engine_is_planned_and_recognized(gpu_host):
    host = gpu_host
    assert host.run("check", "--engine", "mine").returncode == 2

    file = drop(host, "engines/mine", **MINE)
    plan = host.check("--engine", "mine")["plan"]
    unit = host.run("generate", "--engine", "mine", "--unit", "speaker", "--print",
                    "quadlet").stdout
    assert (plan["engine"], plan["backend"], plan["need_bytes"]) == ("mine", "cuda", GiB)
    # The ExecStartPre= check must keep working if the profile file is removed.
    assert "--engine generic" in unit and f"Image={MINE['image']}" in unit
    assert file in host.run("explain", "mine").stdout

    host.script("/usr/bin/systemctl", "cat /.mock/show")
    set_state(host)
    host.gpu.tenant(host.process("python", unit="speaker.service", container=True), vram=GiB)
    for text in (unit, "[Container]\nImage=registry.example/me/voice:2\n"):
        host.write("/etc/containers/systemd/speaker.container", text)
        assert [row["engine"] for row in host.report("status")["services"]] == ["mine"]
    host.remove(file)
    assert "mine" not in [row["engine"] for row in host.report("status")["services"]]


def test_a_new_wheel_decides_what_was_unknown(gpu_host):
    def status():
        return written.audit(gpu_host, "FROM python:3.12\nRUN pip install torch==7.0.0 --index-url "
                             "https://download.pytorch.org/whl/cu130\n",
                             name="Dockerfile", user="root").status("image.framework")

    wheel = {"package": "torch", "flavor": "cu130", "from": "7.0", "to": "7.0", **DATED}
    assert status() == "unknown"
    drop(gpu_host, "frameworks", wheels=[{**wheel, "targets": "sm_86 sm_120"}])
    assert status() == "pass"
    drop(gpu_host, "frameworks", wheels=[{**wheel, "targets": "sm_120"}])
    assert status() == "fail"


def test_a_new_log_line(host):
    def report():
        return host.report("status", "--log", "-", input="no voice bank\nCUDA out of memory\n")

    assert not report().all("log.model")
    drop(host, "log-lines", lines=[line_row()])
    assert report().rules("fail") == {"log.model", "log.memory"}


def test_a_new_hardware_id(host):
    npu = host.pci("0000:c6:00.1", "1022:1c00", pci_class=0x0b4000)
    assert host.census()["devices"] == []

    drop(host, "hardware", npus=[{"pci_ids": "1022:1c0?", "name": "New NPU", "arch": "npu20",
                                  **DATED}])
    device = host.census().device(npu)
    assert (device["kind"], device["name"], device["arch"]) == ("npu", "New NPU", "npu20")


def test_a_distribution_moves_a_threshold(host):
    host.podman("5.4.2")
    assert "pasta" in str(host.census()["podman"].values())

    drop(host, "versions", thresholds=[{"name": "podman_pasta", "version": "5.5", **DATED}])
    assert "slirp4netns" in host.census()["podman"].values()


def test_etc_outranks_the_prefix_and_explain_names_each_file(host, prefix):
    shared = prefix.drop("log-lines", lines=[line_row(cause="the distribution's cause")])
    local = drop(host, "log-lines", lines=[line_row()])
    prefix.drop("engines/kokoro", need="5GiB", port=9000, env={"A": "1", "B": "1"})
    engine = drop(host, "engines/kokoro", need="6GiB", env={"B": "2"}, images=[
        {"image": "registry.example/kokoro", "holds": "torch+cpu", **DATED}])

    def explain(*args):
        return host.run("explain", *args, program=prefix.program).stdout

    rows = [(entry["file"], entry["value"]["cause"]) for entry in
            json.loads(explain("--json", "log-lines"))["entries"] if entry["member"] == "lines"]
    assert rows[:2] == [(local, "the voice bank is missing"), (shared, "the distribution's cause")]
    assert rows[2:] == [(None, row["cause"]) for row in TABLES["log-lines"]["lines"]]
    assert re.findall(r"(?m)^lines, from (.*):$", explain("log-lines")) == [
        local, shared, "the built-in copy"]

    profile = json.loads(explain("--json", "kokoro"))
    own = json.loads((SOURCE / "rules/engines/kokoro.json").read_text())
    assert (profile["need"], profile["port"]) == ("6GiB", 9000)
    assert profile["env"] == {"A": "1", "B": "2"}
    assert profile["images"][1:] == own["images"] and profile["backends"] == own["backends"]
    assert f"{engine} (need, env, images)" in explain("kokoro")
    assert {local, shared, engine} < set(explain().splitlines())


def test_engines_extend_each_other_in_any_order(host):
    drop(host, "engines/a-child", name="a-child", summary="A child", extends="mine", port=7001)
    drop(host, "engines/mine", **MINE)
    drop(host, "engines/b-child", name="b-child", summary="Another", extends="qwentts-legacy")
    drop(host, "engines/qwentts", need="9GiB")
    for name, other in (("x", "y"), ("y", "x")):
        drop(host, f"engines/{name}", name=name, summary="A cycle", extends=other)

    def profile(name):
        return json.loads(host.run("explain", "--json", name).stdout)

    assert (profile("a-child")["need"], profile("a-child")["port"]) == ("1GiB", 7001)
    assert profile("b-child")["need"] == "9GiB"
    assert host.run("explain").stderr.count("warning: skipped") == 2


@pytest.mark.parametrize("file, content, fault", [
    ("log-lines", "{\n  lines\n}", ":2: "),
    ("log-lines", "", "empty"),
    ("log-lines", "[]", '"schema_version": 1'),
    ("log-lines", '{"schema_version": 2}', "schema_version is 2"),
    ("log-lines", " " * (2 << 20), "1 MiB"),
    ("log-lines", document(lines=[line_row(), line_row(date="2026")]), "lines[1].date"),
    ("log-lines", document(lines=[line_row(has=[""])]), "lines[0].has[0]"),
    ("log-lines", document(line=[]), 'unknown key "line"'),
    ("log-line", document(), "did you mean log-lines?"),
    ("errors", document(generic="(a"), "regular expression"),
    ("hardware", document(gpus=[{"pci_ids": "10de:2204", "integrated": True}]), '"source"'),
    ("hardware", None, "not a regular file"),
    ("versions", document(thresholds=[{"name": "pasta", "version": "5", **DATED}]), '"pasta"'),
    ("log-lines", document(lines=[line_row(date="2999-01-01")]), "is in the future"),
    ("frameworks", document(wheels=[{"package": "torch", "flavor": "cpu", "from": "3.1",
                                     "to": "3.0", **DATED}]), "from 3.1 to 3.0"),
    ("forecast", document(gpu={"low": "0.5"}), "gpu.low"),
    ("engines/kokoro", document(need="much"), "need"),
    ("engines/kokoro", document(images=[{"image": "a", "holds": "torch"}]), "images[0]"),
    ("engines/qwentts", document(extends="qwentts-legacy"), "cannot be changed"),
    ("engines/mine", document(**{**MINE, "name": "other"}), 'must be "mine"'),
    ("engines/mine", document(name="mine", summary="Half of it"), '"need" is missing'),
], ids=lambda value: str(value)[-24:])
def test_a_bad_file_is_named_and_the_gate_still_opens(gpu_host, file, content, fault):
    path = f"{DATA}/{file}.json"
    if content is None:
        gpu_host.mkdir(DATA)
        os.mkfifo(gpu_host.path(path))
    else:
        gpu_host.write(path, content)
    engine = file.partition("/")[2] or "kokoro"
    result = gpu_host.run("--gate", "--engine", engine, "--backend", "cuda", "--need", "1GiB")

    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stderr.count("\n") == 1 and path in result.stderr and fault in result.stderr


def test_a_bad_file_spoils_neither_the_others_nor_the_layer_below(host, prefix):
    prefix.drop("engines/kokoro", need="5GiB")
    bad = [drop(host, "engines/kokoro", need="6GiB", port=0), drop(host, "engines/mine")]
    good = drop(host, "log-lines", lines=[line_row()])
    host.write(f"{DATA}/log-lines.json.dpkg-old", "not read")
    data = json.loads(host.run("explain", "--json", program=prefix.program).stdout)["data"]
    refusal = host.run("check", "--engine", "mine")

    assert [entry["file"] for entry in data["skipped"]] == bad and good in data["files"]
    assert "5GiB" in host.run("explain", "kokoro", program=prefix.program).stdout
    assert refusal.returncode == 2 and f"until {bad[1]} is corrected" in refusal.stderr


def test_a_directory_that_cannot_be_read_is_named(host):
    host.user("tts")
    drop(host, "engines/mine", **MINE)
    host.mkdir(DATA, mode=0o700)
    result = host.run("explain", user="tts")

    assert result.returncode == 0 and f"{DATA}: Permission denied" in result.stderr


def test_without_directories_the_cost_is_two_failed_stats(host):
    host.program("strace")
    host.run("-o", "trace", PLAIN_PROGRAM, "--gate", "--backend", "cpu", program="/usr/bin/strace",
             env={"LD_PRELOAD": None})
    trace = (host.directory / "trace").read_text().splitlines()
    calls = [call for call in trace if "tts-preflight/data" in call]

    assert len(calls) == 2 and all(re.match(r"\w*stat\w*\(.*ENOENT", call) for call in calls)
    assert sum("/proc/self/exe" in call for call in trace) == 1


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_built_in_table_meets_its_schema(name):
    jsonschema.Draft202012Validator(SCHEMAS[name]).validate(TABLES[name])
    for schema in subschemas(SCHEMAS[name]):
        assert set(schema) <= KEYWORDS | ANNOTATIONS, schema
        assert "pattern" not in schema or "title" in schema, schema


def test_a_copy_of_each_built_in_file_is_accepted(prefix):
    files = [prefix.drop(name, **table) for name, table in TABLES.items()]
    files += [prefix.drop(f"engines/{path.stem}", **json.loads(path.read_text()))
              for path in (SOURCE / "rules/engines").iterdir()]
    result = run("explain", "--json", program=prefix.program)

    assert result.stderr == "" and set(files) <= set(json.loads(result.stdout)["data"]["files"])


def test_the_code_and_the_table_have_the_same_thresholds():
    used = {name for folder in ("lib", "probes", "rules", "src")
            for path in (SOURCE / folder).rglob("*.[ch]")
            for name in re.findall(r'version_threshold\("(\w+)"\)', path.read_text())}
    allowed = SCHEMAS["versions"]["properties"]["thresholds"]["items"]["properties"]["name"]["enum"]

    assert used == {row["name"] for row in TABLES["versions"]["thresholds"]} == set(allowed)


def test_no_table_with_one_value_changed_makes_the_program_crash(prefix, tmp_path):
    draw, skipped = random.Random(1), 0
    rounds = int(os.environ.get("TTS_DATA_MUTANTS", 15))
    (tmp_path / "log").write_text("no kernel image is available\nImportError: libGL.so.1: cannot "
                                  "open shared object file\n")
    (tmp_path / "compose.yaml").write_text("services:\n  tts:\n    build: .\n    gpus: all\n")
    (tmp_path / "Dockerfile").write_text("FROM ubuntu:24.04\nRUN apt-get install -y libvulkan1\n"
                                         "RUN pip install torch onnxruntime-gpu\n")
    for _ in range(rounds):
        # Every table is changed in each round, to make the most of a run.
        changes = {name: (draw.choice(list(places(table)))[0], draw.choice(VALUES))
                   for name, table in sorted(TABLES.items())}
        for name, change in changes.items():
            prefix.drop(name, **changed(TABLES[name], [change]))
        for args in (["status", "--log", "log"], ["audit", "."], ["check", "--engine", "kokoro"],
                     ["generate", "--print", "containerfile"]):
            result = run(*args, "--census", EXAMPLE, program=prefix.program, cwd=tmp_path)
            assert 0 <= result.returncode <= 3, (args, changes)
        skipped += result.stderr.count("warning: skipped")

    assert 0 < skipped < rounds * len(TABLES)
