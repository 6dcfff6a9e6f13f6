"""scripts/measure_wheels.py on a local index of made-up wheels, and the table that it writes."""

import http.server
import io
import json
import re
import subprocess
import sys
import threading
import urllib.parse
import zipfile

import jsonschema
import pytest

from hosts import SOURCE

from .binaries import ctranslate2, distribution, onnxruntime_gpu, torch

SCHEMA = json.loads((SOURCE / "schemas/frameworks.schema.json").read_text())
OLD, NEW = "sm_50 sm_90", "sm_75 sm_120 compute_120"
WHEELS = [
    ("torch", "2.5.0", torch("2.5.0", "12.4", OLD)),
    ("torch", "2.5.1", torch("2.5.1", "12.4", OLD)),
    ("torch", "2.9.0", torch("2.9.0", "12.8", NEW, before="ipc_h")),
    ("torch", "2.10.0", torch("2.10.0", "12.8", NEW)),
    ("torch", "2.11.0rc1", torch("2.11.0rc1", "13.0", NEW)),
    ("torch", "2.10.0", torch("2.10.0"), "aarch64"),
    ("onnxruntime-gpu", "1.23.0", onnxruntime_gpu("1.23.0", "sm_90a compute_90a", cuda="12.2")),
    ("onnxruntime-gpu", "1.23.2", onnxruntime_gpu("1.23.2", "sm_90a compute_90", cuda="12.2")),
    ("onnxruntime-gpu", "1.32.0", onnxruntime_gpu("1.32.0", *["sm_100f sm_75"] * 5, "sm_121a",
                                                  links_cudnn=False)),
    ("ctranslate2", "4.4.0", ctranslate2("4.4.0", "sm_86", needed="libcudnn-4f.so.8.9.7")),
    ("ctranslate2", "4.7.0", ctranslate2("4.7.0", "sm_86")),
    ("ctranslate2", "4.7.0", ctranslate2("4.7.0"), "aarch64"),
    ("torchaudio", "2.5.0", distribution("torchaudio", "2.5.0", "torch (==2.5.0)")),
    ("torchaudio", "2.5.1", distribution("torchaudio", "2.5.1", "torch==2.5.1")),
    ("torchaudio", "2.11.0", distribution("torchaudio", "2.11.0", 'torch==2.0; extra == "x"')),
    ("torchvision", "0.29.1", distribution("torchvision", "0.29.1", "torch>=2.14")),
]
BY_HAND = {"package": "torch", "flavor": "rocm6.4", "from": "2.8", "to": "2.9",
           "targets": "gfx1100", "source": "a report", "date": "2026-01-01"}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = urllib.parse.unquote(self.path), self.server.files
        links = [f'<a href="{urllib.parse.quote(name[len(path):])}#sha256=0">x</a>'
                 for name in files if name.startswith(path)]
        body = files.get(path, "\n".join(links).encode())
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(404 if not links else 206 if wanted and self.server.ranges else 200)
        if wanted and self.server.ranges:
            self.send_header("Content-Range", f"bytes {wanted[1]}-{wanted[2]}/{len(body)}")
            body = body[int(wanted[1]):int(wanted[2]) + 1]
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Index(http.server.ThreadingHTTPServer):
    def __init__(self, table):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.ranges, self.table = {}, True, table
        self.url = f"http://127.0.0.1:{self.server_port}"
        for wheel in WHEELS:
            self.publish(*wheel)
        self.start_table(BY_HAND)

    def publish(self, package, version, members, machine="x86_64", index="simple"):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        name = f"{package.replace('-', '_')}-{version}-cp312-cp312-manylinux_2_28_{machine}.whl"
        self.files[f"/{index}/{package}/{name}"] = content.getvalue()

    def start_table(self, row):
        self.table.write_text(f'{{\n  "wheels": [\n    {json.dumps(row)}\n  ],\n'
                              '  "default_flavors": [],\n  "pins": [],\n'
                              '  "native_modules":   ["kept"]\n}\n')

    def measure(self, *args):
        return subprocess.run(
            [sys.executable, SOURCE / "scripts/measure_wheels.py", "--table", self.table, *args],
            env={"PIP_INDEX_URL": f"{self.url}/simple"}, capture_output=True, text=True)

    def rows(self, name):
        return [" ".join(str(value) for key, value in row.items() if key not in ("source", "date"))
                for row in json.loads(self.table.read_text())[name]]


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "frameworks.json") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_rows_are_those_of_the_wheels(index):
    assert index.measure().returncode == 0
    assert index.rows("wheels") == [
        f"torch cu128 2.9.0 2.10.0 12.8 {NEW}", f"torch cu124 2.5.0 2.5.1 12.4 {OLD}",
        "torch rocm6.4 2.8 2.9 gfx1100 False", "ctranslate2 cu12 4.4.0 4.7.0 12 sm_86",
        "onnxruntime-gpu cu13 1.32.0 1.32.0 13.0 sm_75 sm_100f",
        "onnxruntime-gpu cu12 1.23.2 1.23.2 12.2 sm_90a compute_90",
        "onnxruntime-gpu cu12 1.23.0 1.23.0 12.2 sm_90a compute_90a"]
    assert index.rows("default_flavors") == [
        "torch cu128 2.9.0", "torch cu124 2.5.0", "torch cpu 2.10.0 aarch64",
        "ctranslate2 cu12 4.7.0", "ctranslate2 cu12 4.4.0 8 True", "ctranslate2 cpu 4.7.0 aarch64",
        "onnxruntime-gpu cu13 1.32.0 9 True", "onnxruntime-gpu cu12 1.23.0 9"]
    assert index.rows("pins") == ["torchaudio 2.5.0 2.5.1 torch 2.5 2.6",
                                  "torchvision 0.29.1 0.29.1 torch 2.14"]
    written = index.table.read_text()
    jsonschema.validate(json.loads(written), SCHEMA)
    assert '"native_modules":   ["kept"]' in written and "127.0.0.1" not in written


def test_check_notices_a_new_release_and_writes_nothing(index):
    index.measure()
    written = index.table.read_text()
    assert index.measure("--check").returncode == 0

    index.publish("torch", "2.17.0", torch("2.17.0", "13.4", NEW))
    result = index.measure("--check", "torch")
    assert result.returncode == 1 and index.table.read_text() == written
    assert [line[:42] for line in result.stdout.splitlines()] == [
        '+ { "package": "torch", "flavor": "cu134",'] * 2


def test_pytorchs_own_index_replaces_the_rows_that_were_not_measured(index):
    index.publish("torch", "2.8.0+rocm6.4", torch("2.8.0", hip="6.4.43", targets="gfx942 gfx1201"),
                  index="whl/rocm6.4")
    index.measure("torch", "--torch-index", f"{index.url}/whl/rocm6.4")
    index.measure("torch")
    assert index.rows("wheels")[2:] == ["torch rocm6.4 2.8.0 2.8.0 gfx942 gfx1201"]


@pytest.mark.parametrize("fault, said", [
    (lambda index: index.publish("torch", "2.12.0", torch("2.12.0", "13.0")), "were not found"),
    (lambda index: index.files.update(dict.fromkeys(index.files, b"junk")), "not a zip file"),
    (lambda index: setattr(index, "ranges", False), "range requests"),
    (lambda index: index.files.clear(), "404"),
    (lambda index: index.start_table({**BY_HAND, "flavor": "cu128"}), "contradict")])
def test_a_fault_leaves_the_table_alone(index, fault, said):
    fault(index)
    before = index.table.read_text()
    result = index.measure("torch")
    assert result.returncode == 2 and said in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr and index.table.read_text() == before


def test_the_schema_takes_the_built_in_tables_and_a_single_row():
    facts = json.loads((SOURCE / "rules/data/frameworks.json").read_text())
    for document in (facts, {}, {"wheels": [BY_HAND]}):
        jsonschema.validate(document, SCHEMA)
    for row in facts["wheels"] + facts["default_flavors"] + facts["pins"]:
        assert row.get("measured", True) == row["source"].startswith("the wheels on"), row
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"wheels": [{**BY_HAND, "date": "2026-10"}]}, SCHEMA)
