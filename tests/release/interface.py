"""Reduces the program's help and output to its interface: names and types, without wording."""

import collections
import functools
import json
import re
from pathlib import Path

RECORDINGS = Path(__file__).parent
RECORDED = RECORDINGS / "0.1.0"  # the oldest release's files, which other tests also read
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer",
          float: "number", type(None): "null"}


def recorded(version, name):
    return json.loads((RECORDINGS / version / f"{name}.json").read_text())


def commands_in(usage):
    return re.findall(r"^  ([a-z]+) ", usage, re.MULTILINE)


def options_in(usage):
    """Return {option name: placeholder of its value, or None for a flag} for a help text."""
    return {name: value or None
            for name, value in re.findall(r"^  --([a-z-]+)(?: (\S+))?", usage, re.MULTILINE)}


def key_types(value, path):
    """Yield (path, type) for a JSON value and for everything nested in it.

    The path of a finding's "evidence" member includes the rule id.
    """
    yield path, _TYPES[type(value)]
    if isinstance(value, list):
        for item in value:
            yield from key_types(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, member in value.items():
            suffix = f"({value['rule']})" if key == "evidence" and "rule" in value else ""
            yield from key_types(member, f"{path}.{key}{suffix}")


def schema_members(files, file, schema, path):
    """Yield (path, allowed types and enum values) for each member of a JSON schema."""
    schema = schema.get("anyOf", [schema])[0]  # the other alternative is null
    if "$ref" in schema:
        other, _, pointer = schema["$ref"].partition("#/")
        file = other or file
        schema = functools.reduce(dict.get, pointer.split("/"), files[file])
    types = schema.get("type", [])
    yield path, {*([types] if isinstance(types, str) else types),
                 *(f"={value}" for value in schema.get("enum", []))} - {"null", "=None"}
    below = {f".{key}": member for key, member in schema.get("properties", {}).items()}
    below.update({"[]": schema.get("items"), ".*": schema.get("additionalProperties")})
    for step, member in below.items():
        if isinstance(member, dict):
            yield from schema_members(files, file, member, path + step)


def schemas_in(source):
    files = {path.name: json.loads(path.read_text())
             for path in sorted(source.glob("schemas/*.schema.json"))}
    return {path: words for file, schema in files.items()
            for path, words in schema_members(files, file, schema, file.partition(".")[0])}


class Observations:
    """The parts of the program's interface that were observed while the scenarios ran."""

    def __init__(self):
        self.outcomes, self.errors, self.audits = {}, {}, {}
        self.keys, self.metrics = collections.defaultdict(set), collections.defaultdict(set)
        self.options = set()

    def add(self, name, args, result):
        assert name not in self.outcomes, f"two calls are named {name}"
        command = "check" if not args or args[0].startswith("-") else args[0]
        self.outcomes[name], self.errors[name] = f"exit {result.returncode}", result.stderr
        self.options.update(word[2:] for word in args if word.startswith("--"))
        if result.stdout.startswith("# HELP"):
            self._add_metrics(result.stdout)
        elif "nfd" in args:
            self.metrics["node labels"].update(re.findall(r"^([^#=\n]+)=", result.stdout, re.M))
        elif result.stdout.startswith("{") and "--print" not in args:
            self._add_document(name, command, json.loads(result.stdout))

    def _add_document(self, name, command, document):
        for path, kind in key_types(document, command):
            self.keys[path].add(kind)
        if "verdict" in document:
            self.outcomes[name] += f", {document['verdict']}"
        if command == "check" and document["verdict"] == "ready":
            self.outcomes[name] += ", {backend} on {device}".format(**document["plan"])

    def _add_metrics(self, text):
        for metric, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE):
            self.metrics[metric].add(f"({kind})")
        for metric, labels in re.findall(r"^(\w+)\{(.*)\} ", text, re.MULTILINE):
            self.metrics[metric].update(re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels))
