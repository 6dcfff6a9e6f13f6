"""The rules' records in rules/manual, as explain and tts-preflight-rules(7) show them."""

import json
import os
import pty
import re
import subprocess
import termios

import pytest

from hosts import PROGRAM, SOURCE, run

PARAGRAPHS = {"about": "Check", "problem": "Problem", "example": "Example", "fix": "Fix"}
QUESTIONS = {"starts": "Will it start?", "device": "Does it get its device?",
             "code": "Does it have code for that device?", "data": "Does it have its data?",
             "fits": "Does it fit?", "speaks": "Does it speak, and fast enough?"}
RECORDS = {name: record for path in (SOURCE / "rules/manual").glob("*.json")
           for name, record in json.loads(path.read_text()).items()}


@pytest.fixture(scope="module")
def rules():
    return json.loads(run("explain", "--json").stdout)["rules"]


def words(text):
    return " ".join(text.split())


def example(rule):
    return " ".join([rule["example"], *rule.get("example_lines", [])])


def page_of(program):
    """Returns the rendered rules page of a program, after linting it."""
    page = subprocess.check_output([SOURCE / "scripts/rules-page.sh", program])
    roff = subprocess.check_output(["scdoc"], input=page)
    lint = subprocess.run(["mandoc", "-Tlint", "-Werror"], input=roff, capture_output=True)
    assert (lint.returncode, lint.stdout) == (0, b"")
    text = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=999"], input=roff).decode()
    return re.sub(".\b", "", text)


def entry_in_page(rule):
    return words(f"{rule['id']} {'(gate)' * rule['gate']} {rule['about']} "
                 f"Problem: {rule['problem']} Example: {example(rule)} Fix: {rule['fix']}")


def test_records_and_rules_match_one_to_one(rules):
    assert sorted(RECORDS) == sorted(rule["id"] for rule in rules)


def test_every_record_is_complete():
    for name, record in RECORDS.items():
        lines = record.get("example_lines", [])

        assert set(record) - {"example_lines"} == set(PARAGRAPHS), name
        assert all(record[key].endswith(".") for key in ("about", "problem", "fix")), name
        assert record["example"].endswith(":" if lines else "."), name
        # rules-page.sh does not decode JSON escapes such as \n and \u00e9.
        for text in [*lines, *(record[key] for key in PARAGRAPHS)]:
            assert re.fullmatch("[ -~]+", text), name


def test_json_has_the_record_and_the_question(rules):
    for rule in rules:
        assert rule == {"id": rule["id"], "question": rule["question"], "gate": rule["gate"],
                        "question_text": QUESTIONS[rule["question"]], **RECORDS[rule["id"]]}


def test_a_rule_is_printed_as_labelled_paragraphs():
    assert run("explain", "podman.linger").stdout == """\
podman.linger
  Question  Will it start?
  Gate      No: not part of the ExecStartPre= check of a generated unit.
  Check     Checks that lingering is on for the account of a rootless service.
            It fails for a planned deployment, and warns for an existing unit
            that should start at boot.
  Problem   The service does not start at boot, and stops when the user logs
            out.
  Example   "loginctl show-user tts" prints:
              Linger=no
  Fix       Run "sudo loginctl enable-linger USER".
"""


def test_a_family_prints_each_of_its_rules_in_80_columns(rules):
    for family in {rule["id"].split(".")[0] for rule in rules}:
        text = run("explain", family).stdout
        members = [rule for rule in rules if rule["id"].startswith(f"{family}.")]

        assert max(map(len, text.splitlines())) <= 80, family
        for rule, block in zip(members, text.split("\n\n"), strict=True):
            shown = {**rule, "example": example(rule)}

            assert words(block).startswith(f"{rule['id']} Question {rule['question_text']} "
                                           f"Gate {'Yes' if rule['gate'] else 'No'}:")
            assert words(block).endswith(
                words(" ".join(f"{label} {shown[key]}" for key, label in PARAGRAPHS.items())))


@pytest.mark.parametrize("columns", [50, 120])
def test_paragraphs_fit_the_terminal_and_example_lines_stay_whole(columns):
    [quoted] = RECORDS["udev.link"]["example_lines"]
    master, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    subprocess.run([PROGRAM, "explain", "udev.link"], stdout=terminal, check=True)
    os.write(terminal, b"\0")
    output = b""
    while not output.endswith(b"\0"):
        output += os.read(master, 4096)
    os.close(terminal)
    os.close(master)
    lines = output.decode().splitlines()

    lines.remove(" " * 14 + quoted)
    assert columns - 15 < max(map(len, lines)) <= columns


def test_the_index_groups_the_rules_by_question(rules):
    groups = re.findall(r"(?m)^(.+\?) \((\w+)\)\n((?:  .+\n)+)", run("explain").stdout)

    assert [(key, text) for text, key, _ in groups] == list(QUESTIONS.items())
    for _, key, ids in groups:
        assert ids.split() == sorted(rule["id"] for rule in rules if rule["question"] == key)


def test_the_page_has_every_record_under_its_question(rules):
    _, *parts = re.split(r"(?m)^([A-Z][A-Z ,]+\?)$", page_of(PROGRAM))
    sections = dict(zip(parts[::2], map(words, parts[1::2])))

    assert list(sections) == [text.upper() for text in QUESTIONS.values()]
    for rule in rules:
        assert entry_in_page(rule) in sections[rule["question_text"].upper()]


@pytest.mark.parametrize("start", ["-", ".", "#", ";", "|", "[", "]", "```", "'"])
def test_the_page_escapes_markup_whatever_the_order_of_keys(tmp_path, start):
    text = f'{start} *a* _b_ c\\d \\fB "e" g++'
    rule = {"id": "a.b", "question": "fits", "gate": True, **dict.fromkeys(PARAGRAPHS, text),
            "example_lines": [text, "}"]}
    index = {"rules": [rule], "questions": [{"key": "fits", "text": "Does it fit?"}]}
    program = tmp_path / "program"
    output = json.dumps(index, indent=2, sort_keys=True)
    program.write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\n")
    program.chmod(0o755)

    assert entry_in_page(rule) in words(page_of(program))
