"""lib/schema.c agrees with python3-jsonschema on censuses and profiles with one value changed."""

import json
import random
import re

import jsonschema
import pytest

from hosts import PLAIN_PROGRAM, SOURCE, run
from release.interface import RECORDED

from .test_saved_census import ABSENT, SEED, changed, places

DRAWS = 200
VALUES = [ABSENT, None, True, 0, 1, -1, 1.0, 0.5, -0.5, 70000, "", "gpu", "ok", "cpu", "0660",
          "rw-", "4GiB", "A b", [], [None], [1], ["a"], [{}], {}, {"a": 1}, {"A": "b"}, {"1": "b"}]
KEYWORDS = {"$ref", "type", "const", "enum", "pattern", "minimum", "maximum", "minItems", "items",
            "required", "properties", "propertyNames", "additionalProperties", "format"}
ANNOTATIONS = {"$schema", "$defs", "title", "description"}
SCHEMA_FAULT = (r"expected a JSON|expected one of|\" is not |must be|too few items|unknown key"
                r"|is missing")

# lib/schema.c departs from the standard in two ways: 1.0 is not an integer (handled here), and a
# required member may be missing if it may be null (handled in oracle()).
_TYPES = jsonschema.Draft202012Validator.TYPE_CHECKER.redefine(
    "integer", lambda checker, value: type(value) is int)
Validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, type_checker=_TYPES)


def load_schema(name):
    return json.loads((SOURCE / f"schemas/{name}.schema.json").read_text())


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for inner in (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(),
                      *map(schema.get, ("items", "additionalProperties", "propertyNames"))):
            yield from subschemas(inner)


def oracle(name):
    root = load_schema(name)
    for schema in subschemas(root):
        rules = schema.get("properties", {})
        schema["required"] = [
            key for key in schema.get("required", []) if key not in rules
            or not Validator({"$defs": root["$defs"], **rules[key]}).is_valid(None)]
    return Validator(root)


def spelt(path):
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


@pytest.mark.parametrize("name", ["census", "profile"])
def test_the_compiled_in_schemas_use_only_what_the_reader_knows(name):
    for schema in subschemas(load_schema(name)):
        assert set(schema) <= KEYWORDS | ANNOTATIONS, schema
        assert "$ref" not in schema or set(schema) & KEYWORDS == {"$ref"}, schema
        assert "pattern" not in schema or "title" in schema, schema


@pytest.mark.parametrize("name, files, command", [
    ("census", "censuses/[nc]*.json", ["census", "--census"]),
    ("profile", "profiles/*.json", ["explain"]),
])
def test_it_refuses_what_jsonschema_does_and_names_the_same_member(tmp_path, name, files, command):
    validator, draw, refused = oracle(name), random.Random(SEED), 0
    documents = [json.loads(path.read_text()) for path in sorted(RECORDED.glob(files))]
    for _ in range(DRAWS):
        document = draw.choice(documents)
        # Skip these two members: the program checks them separately, with other error messages.
        path = draw.choice([path for path, _ in places(document)
                            if path not in (("schema_version",), ("devices",))])
        change = (path, draw.choice(VALUES))
        document = changed(document, [change])
        (tmp_path / "a.json").write_text(json.dumps(document))
        result = run(*command, "./a.json", cwd=tmp_path, program=PLAIN_PROGRAM)
        members = [spelt(error.absolute_path) for error in validator.iter_errors(document)]

        if members:
            refused += 1
            assert result.returncode == 2, change
            assert any(f"a.json: {member}" in result.stderr for member in members), change
        elif name == "census":
            assert result.returncode in (0, 1), (change, result.stderr)
        else:
            # A profile can be wrong in ways that no schema describes.
            assert not re.search(SCHEMA_FAULT, result.stderr), change

    assert DRAWS / 20 < refused < DRAWS * 19 / 20
