"""Records a release's interface and the files that it writes, for test_release.py.

PATH is the release's source tree, in which `make` has been run. The release's version must have a
class in releases.py. Run this from tests/, after `make mocks`:

    ./as-root.sh python3 -m release.record PATH
"""

import filecmp
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from .interface import RECORDINGS, commands_in, options_in, recorded, schemas_in


def store(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def store_table(path, table):
    """Write the table as a JSON object, one member per line. Sets become space-separated words."""
    rows = (f"{json.dumps(key)}: {json.dumps(value, default=lambda s: ' '.join(sorted(s)))}"
            for key, value in table.items())
    store(path.with_suffix(".json"), "{\n" + ",\n".join(rows) + "\n}\n")


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def record_files(release, source, earlier, scratch):
    """Have the release write its censuses, profiles and deployments."""
    target = RECORDINGS / release.version
    for name, (build, options) in release.hosts.items():
        census = json.loads(output(build(scratch / name).run("census", "--json", *options.split())))
        # The time and the Vulkan loader version come from the real machine, so use fixed values.
        census["time"] = 1790000000
        if census.get("vulkan", {}).get("loader_version"):
            census["vulkan"]["loader_version"] = "1.4.309"
        store_table(target / "censuses" / name, census)
    for profile in source.glob("rules/engines/*.json"):
        copies = (RECORDINGS / version / "profiles" / profile.name for version in earlier)
        if not any(copy.exists() and filecmp.cmp(profile, copy) for copy in copies):
            store(target / "profiles" / profile.name, profile.read_text())

    author = release(scratch / "author")
    for name, (host, options) in release.deployments.items():
        output(author.run("generate", "--census", f"censuses/{host}.json", *shlex.split(options),
                          "--output-dir", f"generated/{name}"))
        if name not in release.with_script:
            (author.work / f"generated/{name}/install.sh").unlink()
    shutil.copytree(author.work / "generated", target / "generated")
    own = "generate --census censuses/reference.json --device igpu --unit own --print".split()
    store(target / "dropin/own.container.d/50-tts-preflight.conf",
          output(author.run(*own, "dropin")))
    store(target / "dropin/99-own.rules", output(author.run(*own, "udev")))


def record(source, scratch):
    # The hosts package reads TTS_PREFLIGHT at import time, so set it first.
    os.environ["TTS_PREFLIGHT"] = str(source / "build/tts-preflight")
    from hosts import run
    from .releases import RELEASES

    def ask(*args):
        return output(run(*args))

    def added(name, table):
        """Return the rows of the table that are not in an earlier release's recording."""
        pinned = {row for version in earlier for row in recorded(version, name).items()}
        return {key: words for key, words in table.items()
                if (key, " ".join(sorted(words))) not in pinned}

    version = ask("--version").split()[-1]
    release, target = RELEASES[version], RECORDINGS / version
    earlier = list(RELEASES)[:list(RELEASES).index(version)]
    shutil.rmtree(target, ignore_errors=True)
    record_files(release, source, earlier, scratch)

    seen = release(scratch / "replay").everything()
    options = {name: options_in(ask(name, "--help")) for name in commands_in(ask("--help"))}
    unused = set().union(*options.values()) - seen.options
    assert not unused, f"no scenario uses {unused}"
    store_table(target / "options", options)
    rules = [rule["id"] for rule in json.loads(ask("explain", "--json"))["rules"]]
    store(target / "rules.json", json.dumps(rules, indent=0) + "\n")
    store_table(target / "schemas", added("schemas", schemas_in(source)))
    store_table(target / "outcomes", seen.outcomes)
    store_table(target / "audits", seen.audits)
    store_table(target / "keys", added("keys", dict(sorted(seen.keys.items()))))
    store_table(target / "metrics", dict(sorted(seen.metrics.items())))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not os.path.exists(f"{sys.argv[1]}/build/tts-preflight"):
        sys.exit(__doc__)
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        record(Path(sys.argv[1]).resolve(), Path(directory))
