#!/usr/bin/env python3
"""Regenerates the measured rows of rules/data/frameworks.json from the published wheels.

It reads one Linux wheel of each release and processor, and fetches only the members that it needs,
by range requests. A full run transfers about 12 GB, and keeps one library on disk for each job.

  wheels           each build's CUDA release and compiled architectures
  default_flavors  what the default index's wheel of a release is built for, and its cuDNN
  pins             the PyTorch release that torchaudio and torchvision require

Rows from an index that was not read are kept. Those that come from no wheel at all are marked
"measured": false.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import datetime
import fnmatch
import html
import http.client
import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import Any, Callable, Iterable, NamedTuple

SOURCE = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(SOURCE / "probes/helper"))

import frameworks  # noqa: E402

Row = dict[str, Any]

MACHINES = ("x86_64", "aarch64")
DEFAULT_INDEX = "https://pypi.org/simple"
# Rows name the original index rather than the URL that was read, which may be a mirror.
PYPI, TORCH_INDEX = "the wheels on PyPI", "the wheels on PyTorch's index"
BLOCK_BYTES = 4 << 20
ATTEMPTS = 3


class Failure(Exception):
    """An error that stops the script without writing the table."""


class Wheel(NamedTuple):
    package: str
    version: str
    local: str
    machine: str
    url: str
    source: str


def fetch(url: str, headers: dict[str, str]) -> tuple[bytes, http.client.HTTPMessage]:
    for _ in range(ATTEMPTS):
        try:
            request = urllib.request.Request(url, headers=headers)
            with urllib.request.urlopen(request, timeout=180) as response:
                if "Range" in headers and response.status != 206:
                    raise Failure(f"{url}: the server does not answer range requests")
                return response.read(), response.headers
        except (OSError, ValueError, http.client.HTTPException) as error:
            problem = error
    raise Failure(f"{url}: {problem}")


class RemoteFile(io.RawIOBase):
    """A file on a web server, which zipfile can seek in."""

    def __init__(self, url: str) -> None:
        self.url, self.position = url, 0
        self.size = int(fetch(url, {"Range": "bytes=0-0"})[1]["Content-Range"].split("/")[1])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        end = min(self.position + len(buffer), self.size)
        if end <= self.position:
            return 0
        data = fetch(self.url, {"Range": f"bytes={self.position}-{end - 1}"})[0]
        buffer[:len(data)] = data
        self.position += len(data)
        return len(data)


def release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def list_wheels(index: str, package: str, source: str) -> list[Wheel]:
    """Lists one wheel per final release, local version and CPU architecture, oldest first."""
    page = f"{index.rstrip('/')}/{package}/"
    wheels = {}
    for tag in re.findall(r"<a\s[^>]*>", fetch(page, {"Accept": "text/html"})[0].decode()):
        link = re.search(r"""href=["']([^"'#]*)""", tag)
        url = urllib.parse.urljoin(page, html.unescape(link[1])) if link else ""
        name = re.fullmatch(rf"\w+-([\d.]+)(?:\+([\w.]+))?-.*linux.*_({'|'.join(MACHINES)})\.whl",
                            urllib.parse.unquote(url.rpartition("/")[2]))
        if name and "data-yanked" not in tag and release(name[1]) >= PACKAGES[package].oldest:
            wheels[name.groups()] = Wheel(package, name[1], name[2] or "", name[3], url, source)
    if not wheels:
        raise Failure(f"{page}: no wheels for Linux")
    return sorted(wheels.values(), key=lambda wheel: release(wheel.version))


def cuda_facts(seen: Row, digits: int) -> Row:
    """Returns a wheel's CUDA details.

    The flavor includes CUDA's major and minor version for PyTorch, and only the major version for
    other packages.
    """
    if not seen["cuda"] or not seen["targets"]:
        raise Failure("its CUDA release or its architectures were not found")
    parts = seen["cuda"].split(".")
    return {"flavor": "cu" + "".join(parts[:digits]), "cuda": ".".join(parts[:2]),
            "targets": " ".join(seen["targets"])}


def cudnn_facts(seen: Row) -> Row:
    for name in seen["needs"]:
        if name.startswith("libcudnn"):
            on_use = {"cudnn_on_use": True} if name in seen["on_use"] else {}
            return {"cudnn": name.rpartition(".")[2], **on_use}
    return {}


def measure_torch(folder: Path) -> Row:
    seen = frameworks.read_torch(f"{folder}/torch/version.py")
    if seen["hip"] and seen["targets"]:
        return {"flavor": "rocm" + ".".join(seen["hip"].split(".")[:2]),
                "targets": " ".join(seen["targets"])}
    if seen["cuda"] or seen["hip"]:
        return cuda_facts(seen, 2)
    return {"flavor": "xpu" if seen["xpu"] else "cpu"}


def measure_onnx(folder: Path) -> Row:
    capi = f"{folder}/onnxruntime/capi"
    seen = frameworks.read_onnx(capi)
    # In older releases, only the linked cuBLAS library reveals the CUDA version.
    cublas = [name.rpartition(".")[2] for name in seen["needs"] if name.startswith("libcublas.")]
    seen["cuda"] = seen["cuda"] or next(iter(cublas), None)
    return {**cuda_facts(seen, 1), **cudnn_facts(seen)}


def measure_ctranslate2(folder: Path) -> Row:
    seen = frameworks.read_ctranslate2(f"{folder}/ctranslate2/version.py")
    if seen["backend"] == "cpu":
        return {"flavor": "cpu"}
    return {**cuda_facts(seen, 1), **cudnn_facts(seen)}


def measure_pin(folder: Path) -> Row:
    """Returns the range of PyTorch releases that a wheel requires.

    A pin on a patch release is widened to its minor release, within which the ABI is stable.
    """
    metadata = "".join(path.read_text(errors="replace") for path in folder.glob("*/METADATA"))
    pin = re.search(r"^Requires-Dist: torch ?\(?([=>])= ?(\d+)\.(\d+)[^;\n]*$", metadata, re.M)
    if not pin:
        return {}
    below = {"below": f"{pin[2]}.{int(pin[3]) + 1}"} if pin[1] == "=" else {}
    return {"needs": "torch", "at_least": f"{pin[2]}.{pin[3]}", **below}


class Package(NamedTuple):
    oldest: tuple[int, ...]
    measure: Callable[[Path], Row]
    members: tuple[str, ...]
    machines: tuple[str, ...] = MACHINES


METADATA = "*.dist-info/METADATA"
PACKAGES = {
    "torch": Package((1, 8), measure_torch,
                     ("torch/version.py", "torch/lib/libtorch_python.so",
                      "torch/lib/rocblas/library/TensileLibrary_lazy_gfx*.dat")),
    "onnxruntime-gpu": Package((1, 11), measure_onnx,
                               (METADATA, "onnxruntime/capi/*.py",
                                "onnxruntime/capi/libonnxruntime_providers_cuda.so")),
    "ctranslate2": Package((3, 16), measure_ctranslate2,
                           ("ctranslate2/version.py", "ctranslate2.libs/libctranslate2*",
                            "ctranslate2.libs/libcudnn_ops*")),
    "torchaudio": Package((2, 0), measure_pin, (METADATA,), MACHINES[:1]),
    "torchvision": Package((0, 15), measure_pin, (METADATA,), MACHINES[:1]),
}


def measure(wheel: Wheel) -> Row:
    package = PACKAGES[wheel.package]
    title = f"{wheel.package} {wheel.version}{wheel.local and '+'}{wheel.local} ({wheel.machine})"
    try:
        with zipfile.ZipFile(io.BufferedReader(RemoteFile(wheel.url), BLOCK_BYTES)) as archive, \
                tempfile.TemporaryDirectory() as folder:
            archive.extractall(folder, [name for name in archive.namelist() if any(
                fnmatch.fnmatch(name, pattern) for pattern in package.members)])
            facts = package.measure(Path(folder))
    except (Failure, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise Failure(f"{title}: {error}") from error
    sys.stderr.write(f"{title}: {' '.join(map(str, facts.values()))}\n")
    return facts


def ranges(measured: list[tuple[Wheel, Row]], keys: tuple[str, ...]) -> Iterable[Row]:
    """Joins the consecutive releases of a series that agree in `keys` into one row."""
    def series(item: tuple[Wheel, Row]) -> tuple[str, ...]:
        return item[0].package, item[0].machine, item[0].source, item[0].local

    def agreement(item: tuple[Wheel, Row]) -> tuple[Any, ...]:
        return series(item), {key: item[1][key] for key in keys if key in item[1]}

    for (_, facts), run in itertools.groupby(sorted(measured, key=series), agreement):
        wheels = [wheel for wheel, _ in run]
        first = wheels[0]
        flavor = {"flavor": facts["flavor"]} if "flavor" in facts else {}
        machine = {"machine": first.machine} if first.machine != MACHINES[0] else {}
        yield {"package": first.package, **flavor, "from": first.version, "to": wheels[-1].version,
               **machine, **facts, "source": first.source}


def measured_tables(measured: list[tuple[Wheel, Row]]) -> dict[str, list[Row]]:
    default = [item for item in measured if item[0].source == PYPI]
    return {
        "wheels": [row for row in ranges(measured, ("flavor", "cuda", "targets"))
                   if "targets" in row],
        # These rows have no upper bound: each applies until the next row's release, and the newest
        # applies to all later releases.
        "default_flavors": [{key: value for key, value in row.items() if key != "to"}
                            for row in ranges(default, ("flavor", "cudnn", "cudnn_on_use"))
                            if "flavor" in row],
        "pins": [row for row in ranges(default, ("needs", "at_least", "below")) if "needs" in row],
    }


def is_superseded(row: Row, wheels: list[Wheel], fresh: list[Row]) -> bool:
    """Whether this run replaces an existing row.

    A run reads all of a package's wheels on PyPI, but PyTorch's index one flavor at a time.
    """
    if row["source"] == PYPI:
        return any(wheel.package == row["package"] for wheel in wheels)
    return any(new["source"] == TORCH_INDEX and
               all(new.get(key) == row.get(key) for key in ("package", "flavor", "machine"))
               for new in fresh)


def merge(old: list[Row], fresh: list[Row], wheels: list[Wheel]) -> list[Row]:
    """A row that is measured again gets today's date. Each package's newest rows come first."""
    def age(row: Row) -> list[int]:
        return [-part for part in (*release(row.get("to", row["from"])), sys.maxsize)[:2]]

    today = datetime.datetime.now(datetime.timezone.utc).date().isoformat()
    rows = [row if row["source"] in (PYPI, TORCH_INDEX) else {**row, "measured": False}
            for row in old if not is_superseded(row, wheels, fresh)]
    rows += [{**row, "date": today} for row in fresh]
    rows.sort(key=lambda row: release(row["from"]), reverse=True)
    return sorted(rows, key=lambda row: (
        row["package"] != "torch", row["package"], row.get("flavor", "").startswith("rocm"),
        row.get("machine", ""), age(row), "measured" in row))


def check_for_contradictions(rows: list[Row]) -> None:
    """Checks that overlapping rows agree, since the program may use any of them."""
    def last(row: Row) -> tuple[int, ...]:
        return (*release(row["to"]), sys.maxsize)

    for a, b in itertools.combinations(rows, 2):
        if (all(a.get(key) == b.get(key) for key in ("package", "flavor", "machine")) and
                release(a["from"]) <= last(b) and release(b["from"]) <= last(a) and
                set(a["targets"].split()) != set(b["targets"].split())):
            raise Failure("two rows contradict each other; correct the one that was not measured: "
                          f"{format_row(a)} and {format_row(b)}")


def format_row(row: Row) -> str:
    return "{ " + json.dumps(row)[1:-1] + " }"


def replace_table(text: str, name: str, rows: list[Row]) -> str:
    """Replaces one table, and keeps the formatting of the rest of the file."""
    body = ",\n".join(f"    {format_row(row)}" for row in rows)
    text, count = re.subn(rf'^  "{name}": \[(?:\]|\n.*?^  \])',
                          lambda _: f'  "{name}": [\n{body}\n  ]', text, flags=re.M | re.S)
    if count != 1:
        raise Failure(f'the table has no member "{name}" on lines of its own')
    return text


def differences(old: list[Row], new: list[Row]) -> list[str]:
    before, after = ([format_row({key: row[key] for key in row if key != "date"}) for row in rows]
                     for rows in (old, new))
    return ([f"- {row}" for row in before if row not in after] +
            [f"+ {row}" for row in after if row not in before])


def configured_index() -> str:
    pip = subprocess.run([sys.executable, "-m", "pip", "config", "get", "global.index-url"],
                         capture_output=True, text=True)
    return os.environ.get("PIP_INDEX_URL") or pip.stdout.strip() or DEFAULT_INDEX


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE",
                        help=f"measure only these of: {', '.join(PACKAGES)}")
    parser.add_argument("--index-url", metavar="URL",
                        help="PyPI or a mirror of it (default: pip's index)")
    parser.add_argument("--torch-index", metavar="URL", action="append", default=[],
                        help="also read one flavor of PyTorch's own index, such as "
                             "https://download.pytorch.org/whl/cu126; may be repeated")
    parser.add_argument("--table", metavar="FILE", type=Path,
                        default=SOURCE / "rules/data/frameworks.json", help="the file to update")
    parser.add_argument("--check", action="store_true",
                        help="write nothing, and exit with 1 if a row would change")
    parser.add_argument("--jobs", metavar="N", type=int, default=4,
                        help="wheels to read at once (default: 4)")
    arguments = parser.parse_args()
    for name in set(arguments.packages) - set(PACKAGES):
        parser.error(f"{name} is not one of {', '.join(PACKAGES)}")
    return arguments


def update(arguments: argparse.Namespace) -> int:
    text = arguments.table.read_text()
    table = json.loads(text)
    index = arguments.index_url or configured_index()
    wheels = [wheel for name in arguments.packages or PACKAGES
              for wheel in list_wheels(index, name, PYPI)
              if wheel.machine in PACKAGES[name].machines]
    extra = [wheel for url in arguments.torch_index
             for wheel in list_wheels(url, "torch", TORCH_INDEX) if wheel.local]
    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        measured = list(zip(wheels + extra, pool.map(measure, wheels + extra)))

    changes = []
    for name, fresh in measured_tables(measured).items():
        rows = merge(table.get(name, []), fresh, wheels)
        if name == "wheels":
            check_for_contradictions(rows)
        changes += differences(table.get(name, []), rows)
        text = replace_table(text, name, rows)
    for line in changes:
        print(line)
    if not arguments.check:
        arguments.table.write_text(text)
    return int(arguments.check and bool(changes))


def main() -> int:
    try:
        return update(parse_arguments())
    except (Failure, OSError, ValueError) as error:
        print(f"measure_wheels.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
