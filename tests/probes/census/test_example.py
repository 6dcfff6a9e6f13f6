import re
import shlex

from hosts import EXAMPLE, SOURCE, run
from hosts.example import example


def test_example_is_current(tmp_path):
    assert EXAMPLE.read_text() == example(tmp_path), "run: make example"


def test_readme_shows_real_output():
    command, shown = re.search(r"```console\n\$ tts-preflight (.*?)\n(.*?)```",
                               (SOURCE / "README.md").read_text(), re.DOTALL).groups()

    assert shown in run(*shlex.split(command), cwd=SOURCE).stdout
