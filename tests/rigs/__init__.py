"""Access to the rigs: trees of real programs for the tests to run against, built by build.sh."""

import codecs
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ROOT = Path(os.environ.get("TTS_RIGS") or _CACHE / "tts-preflight-rigs").resolve()

_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}


def path(name):
    """Return a rig's directory, or skip the test if the rig has not been built."""
    if not (HERE / "recipes" / f"{name}.sh").exists():
        raise ValueError(f"no such rig: {name}")
    if not ((ROOT / name).is_dir() and (ROOT / f"{name}.stamp").exists()):
        pytest.skip(f"the {name} rig is not built; run: make rigs")
    return ROOT / name


def run_in(tree, argv, binds=(), env=None, **options):
    """Run argv chrooted in tree, with each host path of binds at the same place.

    env adds to a minimal environment and reaches only argv, so it may hold LD_PRELOAD. Options go
    to subprocess.run(). Output is captured as text, and the exit status is left to the caller.
    """
    variables = [f"{name}={value}" for name, value in {**_ENVIRONMENT, **(env or {})}.items()]
    paths = sorted(os.path.abspath(bind) for bind in binds)  # parents first, or they hide children
    defaults = {"capture_output": True, "text": True, "timeout": 300}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    return subprocess.run([HERE / "enter.sh", tree, *paths, "--", "env", "-i", *variables, *argv],
                          env=_ENVIRONMENT, **{**defaults, **options})


def quadlet(directory, user=True, version="5.4.2"):
    """Dry-run a Quadlet generator on the units in directory: Debian 13's, or that of 5.8.2."""
    options = ["-dryrun", "-no-kmsg-log", *(["-user"] if user else [])]
    env = {"QUADLET_UNIT_DIRS": os.path.abspath(directory)}
    if version == "5.8.2":
        return subprocess.run([newer_quadlet(), *options], env={**_ENVIRONMENT, **env},
                              capture_output=True, text=True, timeout=300)
    return run_in(path("debian"), ["/usr/libexec/podman/quadlet", *options], binds=[directory],
                  env=env)


def newer_quadlet():
    return path("podman") / "libexec/podman/quadlet"


def exec_start(stdout):
    """Return the words of the one ExecStart= in the generator's output.

    Quotes and backslash escapes are undone. %% and $$ stay, so that a test can tell an escaped
    character from one that systemd would expand.
    """
    lines = re.findall(r"^ExecStart=(.*)$", stdout, re.MULTILINE)
    assert len(lines) == 1, f"expected one ExecStart= in:\n{stdout}"
    words = re.findall(r'"((?:\\.|[^"\\])*)"|([^ \t]+)', lines[0])
    return [codecs.escape_decode((quoted or bare).encode())[0].decode() for quoted, bare in words]


def udevadm_verify(file):
    """Run Debian 13's `udevadm verify` on a rules file, whose accounts need not exist."""
    argv = ["udevadm", "verify", "--resolve-names=never", os.path.abspath(file)]
    return run_in(path("debian"), argv, binds=[file])
