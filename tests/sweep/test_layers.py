"""Checks the layering rules of the architecture against the object files and the source tree."""

import collections
import subprocess

import pytest

from hosts import BUILD, SOURCE

# Functions that look at the machine, or end the program.
IMPURE = {"exit", "_exit", "abort", "open", "open64", "openat", "fopen", "fopen64", "opendir",
          "scandir", "stat", "lstat", "access", "readlink", "realpath", "glob", "getenv", "fork",
          "getpwnam", "getpwuid", "getgrnam", "socket", "dlopen", "json_load_file", "die"}
# lib/util.c exits only when memory has run out.
HARMLESS = {"lib/util.c"}


def symbols(path):
    listing = subprocess.run(["nm", "-Pg", path], capture_output=True, text=True, check=True).stdout
    rows = [line.split()[:2] for line in listing.splitlines()]
    return {name for name, kind in rows if kind != "U"}, {n for n, kind in rows if kind == "U"}


def objects(*folders):
    return {str(source.relative_to(SOURCE)): symbols(BUILD / source.relative_to(SOURCE)
                                                     .with_suffix(".o"))
            for folder in folders for source in sorted((SOURCE / folder).rglob("*.c"))
            if source.parent.name != "helper"}


def impure_calls(folder):
    """Yield each call chain from the folder's object files, via lib/, to an IMPURE function."""
    library = objects("lib")
    home = {name: file for file, (defined, _) in library.items() for name in defined}
    for start, (_, used) in objects(folder).items():
        ways, seen = collections.deque([([start], used)]), set()
        while ways:
            way, used = ways.popleft()
            yield from (" > ".join([*way, name]) for name in used & IMPURE)
            for file in {home[name] for name in used - IMPURE if name in home} - seen - HARMLESS:
                seen.add(file)
                ways.append(([*way, file], library[file][1]))


def test_rules_read_no_file_and_never_exit():
    assert list(impure_calls("rules")) == []


def test_the_search_finds_what_probes_do():
    assert any(way.endswith("lib/file.c > open") for way in impure_calls("probes"))


@pytest.mark.parametrize("lower, higher", [("lib", ["probes", "rules", "src"]),
                                           ("probes", ["rules", "src"]),
                                           ("rules", ["probes", "src"])])
def test_no_layer_calls_one_that_it_should_not_know(lower, higher):
    forbidden = set().union(*(defined for defined, _ in objects(*higher).values()))

    assert {file: used & forbidden for file, (_, used) in objects(lower).items()
            if used & forbidden} == {}


def test_no_folder_grows_past_about_twenty_source_files():
    counts = collections.Counter(source.parent for top in ("lib", "probes", "rules", "src")
                                 for source in (SOURCE / top).rglob("*.c"))

    assert {folder: n for folder, n in counts.items() if n > 20} == {}
