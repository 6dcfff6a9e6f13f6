"""Tests findings that the user has chosen to ignore."""

import pytest

from hosts.written import KEEP, audit, save, unit
from rules.docker.compose import KOKORO, NVIDIA

IGNORE = "# tts-preflight: ignore unit.visibility"
TWO = f"""{{top}}
services:
  {{above_one}}
  one: {{key}}
    image: {KOKORO}
    {NVIDIA.replace("{", "{{").replace("}", "}}")}
    environment: [CUDA_VISIBLE_DEVICES=1] {{line}}
    {{end_of_one}}
  {{above_two}}
  two:
    image: {KOKORO} {{other_line}}
    {NVIDIA.replace("{", "{{").replace("}", "}}")}
    labels:
      a: |
        text
        {{in_text}}
    environment: [CUDA_VISIBLE_DEVICES=1]
"""
PLACES = {"top": {"one", "two"}, "above_one": {"one"}, "line": {"one"}, "end_of_one": {"one"},
          "key": {"one"}, "above_two": {"two"}, "other_line": set(), "in_text": set()}


@pytest.mark.parametrize("place", PLACES)
def test_a_comment_covers_its_line_or_its_service(nvidia, place):
    save(nvidia, "compose.yaml", TWO.format(**{name: IGNORE * (name == place) for name in PLACES}))
    report = nvidia.report("audit", ".")

    assert {f["services"][0].split("-")[-2] for f in report["findings"]
            if "ignored" in f} == PLACES[place]


@pytest.mark.parametrize("comment, args", [(IGNORE + ", unit.wait  (known)\r", []),
                                           ("", ["--ignore", "unit.visibility"])])
def test_an_ignored_failure_is_counted_stays_open_and_is_not_repaired(nvidia, comment, args):
    content = TWO.format(**{name: comment * (name == "top") for name in PLACES})
    save(nvidia, "compose.yaml", content)
    report = nvidia.report("audit", ".", "--fix", "--strict", "--service", "one", *args)
    text = nvidia.run("audit", ".", *args).stdout

    assert report.rule("unit.visibility")["ignored"] == "fail" and report.returncode == 0
    assert report.answers()["device"] == "open"
    assert (nvidia.directory / "compose.yaml").read_bytes() == content.encode()
    assert "No fault found" in text and "2 ignored" in text and "FAIL" not in text


@pytest.mark.parametrize("rule, status", [("unit.numbered", "skip"), ("unit.wait", "warn")])
def test_an_ignored_warning_of_a_unit_leaves_its_answer(reference, rule, status):
    report = audit(reference, unit(KEEP, f"; tts-preflight: ignore {rule}",
                                   "AddDevice=/dev/dri/renderD129"))

    assert report.status("unit.numbered") == status and report.answers()["device"] == "yes"


@pytest.mark.parametrize("name, content, rule", [
    ("99-gpu.rules", 'KERNEL=="renderD129", SYMLINK+="a"\n', "udev.numbered"),
    ("Containerfile", "FROM debian:13\nRUN cmake -DGGML_VULKAN=ON .\n", "image.vulkan-driver")])
def test_a_comment_covers_a_file_that_has_no_service(reference, name, content, rule):
    assert audit(reference, content, name=name).status(rule) in ("fail", "warn")
    assert audit(reference, f"# tts-preflight: ignore {rule}\n{content}",
                 name=name).status(rule) == "skip"


def test_a_misspelt_rule_is_named_and_stops_a_repair(nvidia):
    content = TWO.format(**{name: IGNORE[:-1] * (name == "top") for name in PLACES})
    save(nvidia, "compose.yaml", content)

    for options, status in (([], 1), (["--fix"], 2)):
        done = nvidia.run("audit", ".", *options)
        assert done.returncode == status and 'no rule "unit.visibilit" to ignore' in done.stderr
    assert (nvidia.directory / "compose.yaml").read_text() == content
