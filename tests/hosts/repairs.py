"""Tests --fix on every audited fixture that has an automatic fix.

Host.report() and Sites.report() pass each audit to check_repair(), which restores the files
afterwards. The messages and diffs are compared with tests/repair/snapshots/. To record them, run
the tests with TTS_SNAPSHOTS=update, and review the change.
"""

import contextlib
import fcntl
import hashlib
import os
import re
import subprocess
from pathlib import Path

import rigs

from .results import Report
from .root import SOURCE

SNAPSHOTS = SOURCE / "tests/repair/snapshots"
# On a host with several GPUs and no udev symlink, the only fix that works immediately is to name a
# numbered device node. This rule then warns and recommends the symlink, as the first fix of the
# original finding did.
ASKS_FOR_LINK = "unit.numbered"


def fixes(finding):
    return [way for way in [finding["fix"], *finding.get("alternatives", [])] if way]


def has_automatic_fix(report):
    return any(way.get("automatic") and finding["status"] in ("fail", "warn", "unknown")
               and "obsoleted_by" not in finding
               for finding in report["findings"] for way in fixes(finding))


def apply_edits(directory, fix):
    """Apply a fix as a third-party program would, using only its JSON."""
    for edit in sorted(fix["edits"], key=lambda edit: -edit["line"]):
        path = directory / edit["file"]
        lines = path.read_bytes().decode().splitlines(keepends=True)
        above, rest = "".join(lines[:edit["line"] - 1]), "".join(lines[edit["line"] - 1:])
        assert rest.startswith(edit["old"])
        path.write_bytes((above + edit["new"] + rest[len(edit["old"]):]).encode())


def compose_config(directory, *args):
    compose = rigs.path("compose") / "bin/docker-compose"
    return subprocess.run([compose, *args], cwd=directory, env={"HOME": "/home/a"},
                          capture_output=True, text=True)


def assert_consumer_accepts(path, report):
    if path.suffix == ".container":
        rootless = report["plan"].get("user") is not None
        assert f"SourcePath={path}" in rigs.quadlet(path.parent, user=rootless).stdout
    elif path.suffix == ".rules":
        verified = rigs.udevadm_verify(path)
        assert verified.returncode == 0, verified.stderr
    elif path.suffix == ".service":
        verified = subprocess.run(["systemd-analyze", "verify", "--man=no", path],
                                  capture_output=True, text=True)
        assert not re.search(rf"{path.name}:\d+:", verified.stderr)
    elif path.name in ("compose.yaml", ".env"):
        checked = compose_config(path.parent, "config", "--quiet")
        assert checked.returncode == 0, checked.stderr


def assert_snapshot(text):
    """Compare with the snapshot: one file per test module, with sections by test and content."""
    module, _, test = os.environ["PYTEST_CURRENT_TEST"].partition("::")
    path = (SNAPSHOTS / module.removeprefix("tests/").replace("/", "-")).with_suffix(".txt")
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    section = f"==== {re.match(r'[a-z0-9_]+', test)[0]} {digest}\n{text}"

    if os.environ.get("TTS_SNAPSHOTS") != "update":
        assert path.exists() and section in path.read_text(), f"not in {path.name}:\n{section}"
        return
    SNAPSHOTS.mkdir(exist_ok=True)
    with open(path, "a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        sections = {*re.split(r"(?m)^(?===== )", file.read()), section}
        file.truncate(0)
        file.write("".join(sorted(sections)))


def describe(before, after, diff):
    """Return the snapshot text: findings, repairs and the diff, with carriage returns visible."""
    rules = {fix["rule"] for fix in after["repair"]["fixes"]}
    lines = [f"{f['status']} {f['rule']}: {f['message']}" for f in before["findings"]
             if f["rule"] in rules and f["status"] in ("fail", "warn", "unknown")]
    lines += [f"fix {fix['rule']}: {fix['summary']}" for fix in after["repair"]["fixes"]]
    return "\n".join([*lines, diff]).replace("\r", "^M")


@contextlib.contextmanager
def lent_to(uid, paths):
    """Let the account `uid` replace the files, and restore them afterwards."""
    owners = {path: path.stat() for path in {*paths, *(path.parent for path in paths)}}
    contents = {path: path.read_bytes() for path in paths}
    for path in owners if uid else ():
        os.chown(path, uid, uid)
    try:
        yield contents
    finally:
        for path, content in contents.items():
            path.write_bytes(content)
            for backup in path.parent.glob(f"{path.name}.~*~"):
                backup.unlink()
        for path, status in owners.items():
            os.chown(path, status.st_uid, status.st_gid)


def patched(directory, diff, contents):
    """Return the contents of the files after patch(1) has applied the diff."""
    subprocess.run(["patch", "-p0", "--fuzz=0", "--silent", "--no-backup-if-mismatch"], check=True,
                   input=diff, cwd=directory)
    results = {path: path.read_bytes() for path in contents}
    for path, content in contents.items():
        path.write_bytes(content)
    return results


def warnings_of(report):
    return {f["rule"] for f in report["findings"] if f["status"] == "warn"}


def announced(report):
    """The rules that may warn after a repair without having warned before it."""
    asks_for_link = any("udevadm" in command for finding in report["findings"]
                        for way in fixes(finding) for command in way["commands"])
    return {ASKS_FOR_LINK} if asks_for_link else set()


def check_repair(audit, before, directory, locate=Path, uid=0, snapshot=True):
    """Check --fix for one audit report.

    audit(*options) repeats the audit. locate() maps an absolute path in a report to the real file.
    """
    if not has_automatic_fix(before) or "repair" in before:
        return
    preview = Report(audit("--diff", "--json"))
    diff = preview["repair"]["diff"]
    names = [name for name in re.findall(r"(?m)^\+\+\+ (.*?)\t?$", diff) if name != "--command"]
    paths = [locate(name) if name.startswith("/") else directory / name for name in names]
    assert diff

    with lent_to(0, paths) as contents:
        checkable = paths and "(secret)" not in diff and not any(n[0] == "/" for n in names)
        expected = patched(directory, diff.encode(), contents) if checkable else None
    # When run as root, --fix edits a file with the permissions of the directory's owner.
    uid = max([uid, *(parent.stat().st_uid for path in paths for parent in path.parents)])
    with lent_to(uid, paths) as contents:
        after = Report(audit("--fix", "--json"))
        results = {path: path.read_bytes() for path in paths}
        if after["repair"]["refused"]:
            assert results == contents and before.rules("fail") and preview["repair"]["refused"]
            return
        assert results == (expected or results)
        assert warnings_of(after) <= warnings_of(before) | announced(before)
        for path in paths:
            assert Path(f"{path}.~1~").read_bytes() == contents[path]
            assert_consumer_accepts(path, after)
        again = (["--command", after["repair"]["command"]] if "command" in after["repair"] else [])
        assert Report(audit("--fix", "--json", *again))["repair"]["fixes"] == []
        assert {path: path.read_bytes() for path in paths} == results
    if snapshot:
        assert_snapshot(describe(before, after, diff).replace(str(directory), "."))
