"""Records what a release offers and stores, for test_release.py.

Give it the release's source tree, in which `make` has run. From tests/, after `make mocks`:

    ./as-root.sh python3 -m release.record PATH
"""

import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from .interface import RECORDED, commands_in, options_in, schemas_in


def store(name, content):
    (RECORDED / name).parent.mkdir(parents=True, exist_ok=True)
    (RECORDED / name).write_text(content)


def store_table(name, table):
    """As a JSON object with one line for each member. A set becomes words."""
    rows = (f"{json.dumps(key)}: {json.dumps(value, default=lambda s: ' '.join(sorted(s)))}"
            for key, value in table.items())
    store(f"{name}.json", "{\n" + ",\n".join(rows) + "\n}\n")


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def record(release, scratch):
    # The hosts package chooses its program when it is imported.
    os.environ["TTS_PREFLIGHT"] = str(release / "build/tts-preflight")
    from hosts import run
    from .scenarios import DEPLOYMENTS, HOSTS, Replay

    def ask(line):
        return output(run(*shlex.split(line), cwd=RECORDED))

    for name, (build, options) in HOSTS.items():
        census = json.loads(output(build(scratch / name).run("census", "--json", *options.split())))
        # These two come from the real machine.
        census["time"] = 1790000000
        if census.get("vulkan", {}).get("loader_version"):
            census["vulkan"]["loader_version"] = "1.4.309"
        store_table(f"censuses/{name}", census)
    shutil.copytree(release / "rules/engines", RECORDED / "profiles")
    for name, (host, options) in DEPLOYMENTS.items():
        ask(f"generate --census censuses/{host}.json {options} --output-dir generated/{name}")
        if name != "vulkan":  # one of these long scripts is enough
            (RECORDED / f"generated/{name}/install.sh").unlink()
    own = "generate --census censuses/reference.json --device igpu --unit own --print"
    store("dropin/own.container.d/50-tts-preflight.conf", ask(f"{own} dropin"))
    store("dropin/99-own.rules", ask(f"{own} udev"))

    seen = Replay(scratch).everything()
    options = {name: options_in(ask(f"{name} --help")) for name in commands_in(ask("--help"))}
    unused = set().union(*options.values()) - seen.options
    assert not unused, f"no scenario uses {unused}"
    store_table("options", options)
    rules = [rule["id"] for rule in json.loads(ask("explain --json"))["rules"]]
    store("rules.json", json.dumps(rules, indent=0) + "\n")
    store_table("schemas", schemas_in(release))
    store_table("outcomes", seen.outcomes)
    store_table("audits", seen.audits)
    store_table("keys", dict(sorted(seen.keys.items())))
    store_table("metrics", dict(sorted(seen.metrics.items())))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not os.path.exists(f"{sys.argv[1]}/build/tts-preflight"):
        sys.exit(__doc__)
    os.umask(0o022)
    shutil.rmtree(RECORDED, ignore_errors=True)
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        record(Path(sys.argv[1]).resolve(), Path(directory))
