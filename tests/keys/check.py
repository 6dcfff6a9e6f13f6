"""Checks the JSON keys in the C source against the schemas, the data files and each other.

The getters return "unknown" for a missing key, so a misspelt key would fail silently. `python3 -m
tests.keys.check` prints the errors, and needs no build.
"""

import collections
import difflib
import fnmatch
import json
import pathlib
import re
import sys

from .uses import LOOKUP, PATH, WRITE, find_uses

ROOT = pathlib.Path(__file__).resolve().parents[2]
CENSUS = "schemas/census.schema.json"
# The probes that write the census. The output of the other probes has no schema.
CENSUS_WRITER = re.compile(
    r"probes/(census/(?!saved\.c)|measure/|vendor/|proc/tenants\.c|[^/]+$)")
# Only this code reads the JSON of other programs, or their pyproject.toml.
FOREIGN_READER = re.compile(
    r"probes/|lib/(?!census/)|rules/(recipe/(project|lock)|copy/compose)\.c")

Fault = collections.namedtuple("Fault", "file line key advice")


def read_files(*folders, suffixes=None):
    return {str(path.relative_to(ROOT)): path.read_text(errors="replace")
            for folder in folders for path in sorted((ROOT / folder).rglob("*"))
            if path.is_file() and (not suffixes or path.suffix in suffixes)}


def read_sources():
    return read_files("lib", "probes", "rules", "src", suffixes=(".c", ".h"))


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def schema_keys(schema):
    return {key for place in objects_in(schema) for key in
            (*place.get("properties", ()), *place.get("propertyNames", {}).get("enum", ()))}


def steps_of(use):
    """Split a path into its keys. In a format string, each conversion becomes "*"."""
    key = re.sub(r"%[-0-9.*]*[lz]*[a-z]", "*", use.key)
    return [step for step in (key.split(".") if use.how == PATH else [key])
            if re.search("[a-z]", step)]


def among(step, keys):
    return step in keys or ("*" in step and bool(fnmatch.filter(keys, step)))


def one_slip_apart(a, b):
    """Whether the words differ by one added, dropped or changed letter, or by two swapped ones.

    A plural does not count as such a typo.
    """
    if a.rstrip("s") == b.rstrip("s") or len(b) < 3:
        return False
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b


class Checker:
    def __init__(self):
        documents = {path: json.loads(text) for path, text in
                     read_files("schemas", "rules", suffixes=(".json",)).items()}
        self.census = documents[CENSUS]
        self.census_keys = schema_keys(self.census)
        self.declared = set()
        for path, document in documents.items():
            self.declared.update(*([schema_keys(document)] if path.startswith("schemas/")
                                   else objects_in(document)))
        for text in read_files("quadlet-templates").values():
            self.declared.update(re.findall(r"\{\{\W?(\w+)", text))
        for text in read_files("probes", suffixes=(".py",)).values():
            self.declared.update(re.findall(r'"(\w+)"', text))
        self.tested = {word for path, text in read_files("tests", suffixes=(".py", ".c")).items()
                       if not path.startswith("tests/keys/")
                       for word in re.findall(r"""["']([\w.-]+)\\?["']""", text)
                       + re.findall(r"\[(\w+)\.[\w.]+\]", text)}  # a table of a TOML file

    def census_has(self, place, steps):
        if "$ref" in place:
            place = self.census["$defs"][place["$ref"].rpartition("/")[2]]
        members = place.get("properties", {})
        is_map = place.get("additionalProperties") or (place.get("type") == "object"
                                                       and not members)
        return not steps or bool(is_map) or any(
            self.census_has(members[key], steps[1:]) for key in fnmatch.filter(members, steps[0]))

    def faults(self, sources):
        uses = find_uses(sources)
        read, written = collections.defaultdict(set), set()
        for use in uses:
            (written if use.how == WRITE else read[use.file]).update(steps_of(use))
        # Any other string of one word may become a key in a way that find_uses() cannot follow.
        placed = {(use.file, use.offset) for use in uses}
        others = {match[1] for path, text in sources.items()
                  for match in re.finditer(r'"(\w+)"', text)
                  if (path, match.start()) not in placed}
        readable = self.declared | others | written
        writable = self.declared.union(others, *read.values())
        faults = []
        for use in uses:
            for step in steps_of(use):
                advice = (self.check_write(use, step, read[use.file], writable)
                          if use.how == WRITE else self.check_read(use, step, readable))
                if advice:
                    break
            else:
                advice = self.check_place(use)
            if advice:
                line = sources[use.file].count("\n", 0, use.offset) + 1
                faults.append(Fault(use.file, line, use.key, advice))
        return faults

    def check_read(self, use, step, readable):
        if among(step, readable):
            return None
        if use.how == LOOKUP or FOREIGN_READER.match(use.file):
            return self.check_near_miss(step, readable, "is read and never written")
        return (f'is read, but no schema, data file or other code has "{step}". '
                f"{correction(step, readable)}, or add it to its schema.")

    def check_write(self, use, step, read_in_file, writable):
        if CENSUS_WRITER.match(use.file):
            # A source file may also write private keys, which it reads back itself.
            if among(step, self.census_keys) or among(step, read_in_file):
                return None
            return ("is written by a probe of the census, whose schema lacks it. "
                    f"{correction(step, self.census_keys)}, or add it to {CENSUS}.")
        # Short words, such as "mode" and "node", are often one letter apart by chance.
        if among(step, writable) or len(step) < 5:
            return None
        return self.check_near_miss(step, writable, "is written and never read")

    def check_near_miss(self, step, keys, what):
        """Report only likely typos, since evidence and other programs' JSON may have any key."""
        similar = sorted(key for key in keys if one_slip_apart(step, key))
        if not similar or step in self.tested:
            return None
        return (f'{what}, and looks like "{similar[0]}". Correct it. If it is right, add it to its '
                f'schema, or have a test or a mock name "{step}" in quotes.')

    def check_place(self, use):
        if use.of_census and not self.census_has(self.census, steps_of(use)):
            return f"is no path from the top of a census. Correct it, or add it to {CENSUS}."
        return None


def correction(step, keys):
    close = difflib.get_close_matches(step, keys, 1, 0.8)
    return f'Correct it (to "{close[0]}"?)' if close else "Correct it"


def describe(faults):
    return "\n".join(f'{f.file}:{f.line}: "{f.key}" {f.advice}' for f in faults)


if __name__ == "__main__":
    sys.exit(describe(Checker().faults(read_sources())) or 0)
