"""The program's JSON documents, as dictionaries that are validated against their schemas."""

import functools
import json

import jsonschema

from .root import SOURCE


def _closed(schema):
    """Forbid unknown members. Readers allow them, but in probe output they are misspelt keys."""
    return {"additionalProperties": False, **schema} if "properties" in schema else schema


@functools.lru_cache(maxsize=None)
def validator(name):
    schema = json.loads((SOURCE / f"schemas/{name}.schema.json").read_text(),
                        object_hook=_closed if name == "census" else None)
    resolver = jsonschema.RefResolver((SOURCE / "schemas").as_uri() + "/", schema)
    return jsonschema.Draft202012Validator(schema, resolver=resolver)


def _only(matches, what, among):
    assert len(matches) == 1, f"{len(matches)} of {what} in {json.dumps(among, indent=1)}"
    return matches[0]


class Document(dict):
    """A JSON document that the program printed, with the run's returncode and stderr."""

    schema = None

    def __init__(self, result):
        assert result.stdout, f"exit {result.returncode} with no output: {result.stderr}"
        super().__init__(json.loads(result.stdout))
        self.returncode, self.stderr = result.returncode, result.stderr
        if self.schema:
            validator(self.schema).validate(self)


class Census(Document):
    schema = "census"

    def device(self, device):
        """Look up a device by its id, or by the object that host.amdgpu() or the like returned."""
        name = getattr(device, "id", device)
        return _only([d for d in self["devices"] if d["id"] == name], name, self["devices"])

    def probe(self, name):
        return _only([p for p in self["probes"] if p["name"] == name], name, self["probes"])

    def troubles(self):
        """The reason of each probe that failed or timed out, by name."""
        return {p["name"]: p["reason"] for p in self["probes"]
                if p["status"] in ("failed", "timeout")}


class Suggestions(Document):
    schema = "suggest"

    def engine(self, name):
        return _only([e for e in self["engines"] if e["engine"] == name], name, self["engines"])


class Fleet(Document):
    schema = "fleet"


class Report(Document):
    schema = "report"

    def all(self, rule):
        """Every finding of a rule."""
        return [f for f in self["findings"] if f["rule"] == rule]

    def rule(self, rule):
        """Return the finding of a rule, which must have exactly one."""
        return _only(self.all(rule), rule, self["findings"])

    def status(self, rule):
        """The worst status among a rule's findings; None if it has none."""
        found = {f["status"] for f in self.all(rule)}
        return next((s for s in ("fail", "warn", "unknown", "pass", "skip") if s in found), None)

    def answers(self, name=None):
        """{question: answer} of the only service, or of the one with that name."""
        row = _only([s for s in self["services"] if name in (None, s["name"])], name,
                    self["services"])
        return {question: found["answer"] for question, found in row["questions"].items()}

    def advice(self):
        """The ids of the rules whose findings are only advice."""
        return {f["rule"] for f in self["findings"] if f.get("advice")}

    def rules(self, *statuses):
        """The ids of the rules that have a finding with one of these statuses."""
        return {f["rule"] for f in self["findings"] if f["status"] in statuses}
