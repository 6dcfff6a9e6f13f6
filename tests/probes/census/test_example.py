import sys

from hosts import EXAMPLE, PROGRAM, SOURCE, run
from hosts.example import example


def test_example_is_current(tmp_path):
    assert EXAMPLE.read_text() == example(tmp_path), "run: make example"


def test_the_readmes_picture_is_current():
    drawn = run("scripts/report_picture.py", PROGRAM, program=sys.executable, cwd=SOURCE).stdout

    assert ">FAIL</tspan>" in drawn and "docs/report.svg" in (SOURCE / "README.md").read_text()
    assert (SOURCE / "docs/report.svg").read_text() == drawn, "run: make picture"
