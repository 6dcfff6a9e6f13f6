"""The "speech" member of a profile."""

import json

import pytest


@pytest.mark.parametrize("speech, fault", [
    ({"keys": {"text": "input"}}, 'a route over HTTP needs "path"'),
    ({"protocol": "http", "path": "/say"}, 'a route over HTTP needs "keys"'),
    ({"path": "/say", "keys": {"text": "input"}}, None),
    ({"protocol": "wyoming"}, None),
])
def test_only_http_needs_a_path_and_keys(host, tmp_path, speech, fault):
    (tmp_path / "mine.json").write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "mine", "extends": "generic",
        "speech": speech}))
    result = host.run("explain", "mine.json")

    assert result.returncode == (2 if fault else 0)
    assert not fault or f"mine.json: speech: {fault}" in result.stderr
