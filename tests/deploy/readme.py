import re

from hosts import SOURCE


def commands(heading):
    """The lines of the first shell block under a heading of the README."""
    text = (SOURCE / "README.md").read_text().split(f"# {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].replace("\\\n", "").splitlines()
