"""The root directory of a constructed host. It shares only some libraries with the real machine."""

import contextlib
import functools
import json
import os
import re
import resource
import shutil
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

KiB, MiB, GiB = 1 << 10, 1 << 20, 1 << 30

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TTS_BUILD") or SOURCE / "build").resolve()
PROGRAM = Path(os.environ.get("TTS_PREFLIGHT") or BUILD / "sanitized/tts-preflight").resolve()
# The build without sanitizers, for use under a tracer, a memory limit or another root.
PLAIN_PROGRAM = BUILD / "tts-preflight"
EXAMPLE = SOURCE / "examples/reference-host.json"
LIBDIR = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
FIXED_TIME = 1798675200  # 2026-12-31

_UMOCKDEV = "libumockdev-preload.so.0"
_LOADED_ON_USE = (_UMOCKDEV, "libvulkan.so.1", "libcurl.so.4", "libsndfile.so.1",
                  "libkissfft-float.so.131")
_PID_TAKEN, _BROKEN, _SANITIZER = 124, 125, 86
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": f"verify_asan_link_order=0:exitcode={_SANITIZER}",
    "UBSAN_OPTIONS": f"print_stacktrace=1:exitcode={_SANITIZER}",
}


@functools.lru_cache(maxsize=None)
def _needed(file):
    """Map the path of each library that the file needs to that path with symlinks resolved."""
    listing = subprocess.run(["ldd", file], capture_output=True, text=True).stdout
    return {path: os.path.realpath(path) for path in re.findall(r"(/\S+) \(0x", listing)}


def _captured(options):
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return {**defaults, "stdin": subprocess.DEVNULL, **options}


def _assert_sound(returncode, *outputs):
    said = "\n".join(o.decode(errors="replace") if isinstance(o, bytes) else o or ""
                     for o in outputs)
    assert returncode not in (_BROKEN, _SANITIZER), said
    # A sanitizer error in a forked probe shows up in the output only as the probe's exit status.
    assert f"exited with status {_SANITIZER}" not in said, said


def run(*args, env=None, program=PROGRAM, **options):
    """Run the program on the real machine, for cases that need no host, such as --census FILE."""
    options = {"timeout": 120, **_captured(options)}
    if "input" in options:
        del options["stdin"]
    result = subprocess.run([program, *map(str, args)], **options,
                            env={"LANG": "C.UTF-8", **_SANITIZER_OPTIONS, **(env or {})})
    _assert_sound(result.returncode, result.stdout, result.stderr)
    return result


def cap_memory():
    """A preexec_fn that leaves PLAIN_PROGRAM 1 GiB of address space."""
    resource.setrlimit(resource.RLIMIT_AS, (GiB, GiB))


def wait_until(condition):
    """Poll until the condition is true, and return its value. The timeout only catches hangs."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


class Root:
    def __init__(self, directory):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.directory.chmod(0o755)
        # Create the root next to the test's directory, which stays empty for the program's output.
        self.root = Path(tempfile.mkdtemp(prefix="root-", dir=self.directory.parent))
        self.root.chmod(0o755)
        self.settings = {}  # the mocks' settings, by the path of their JSON file
        self.binds = {}
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "LD_PRELOAD": f"{BUILD}/mocks/kernel.so:{_UMOCKDEV}",
            "UMOCKDEV_DIR": "",  # umockdev's test bed is the whole root
            **_SANITIZER_OPTIONS,
        }
        for name in ("bin", "sbin", "lib", "lib64"):
            self.mkdir(f"/usr/{name}")
            self.link(f"/{name}", f"usr/{name}")
        self.mkdir("/tmp", mode=0o1777)
        self.link("/var/run", "../run")
        self.bind("/usr", "/.usr")
        self.bind("/proc", "/.proc")
        self.link("/proc/self", "/.proc/self")
        self.link("/dev/fd", "/proc/self/fd")
        for path in ("/dev/null", "/dev/zero", "/dev/full", "/dev/urandom",
                     SOURCE, BUILD, PROGRAM.parent, self.directory):
            self.bind(path)
        for name in ("log", "listings"):
            self.write(f"/.mock/{name}", "", mode=0o666)
        self._link_real({**_needed(PROGRAM), **_needed(BUILD / "mocks/kernel.so")})
        for name in _LOADED_ON_USE:
            self.library(name)
        for path in ("lib/locale/C.utf8", "share/misc/pci.ids"):
            self.link(f"/usr/{path}", f"/.usr/{path}")

    def path(self, path):
        """Translate a path in the constructed host to a path on the real machine."""
        return self.root / str(path).lstrip("/")

    def mkdir(self, path, mode=None):
        os.makedirs(self.path(path), exist_ok=True)
        if mode is not None:
            self.path(path).chmod(mode)

    def _vacate(self, path):
        # Writing through a link could reach the real machine.
        real = self.path(path)
        os.makedirs(real.parent, exist_ok=True)
        real.unlink(missing_ok=True)
        return real

    def write(self, path, content, mode=0o644):
        """Replace a file atomically, so that a running program never sees half of it."""
        real = self.path(path)
        os.makedirs(real.parent, exist_ok=True)
        draft = Path(f"{self.root}/.draft-{id(content)}") if os.path.lexists(real) else real
        draft.write_bytes(content if isinstance(content, bytes) else str(content).encode())
        if mode != 0o644:
            draft.chmod(mode)
        if draft != real:
            draft.replace(real)
        return str(path)

    def append(self, path, text):
        self.write(path, (self.read(path) if self.path(path).exists() else "") + text)

    def read(self, path):
        return self.path(path).read_text()

    def link(self, path, target):
        self._vacate(path).symlink_to(target)

    def remove(self, path):
        real = self.path(path)
        if real.is_dir() and not real.is_symlink():
            shutil.rmtree(real)
        else:
            real.unlink()

    def bind(self, source, target=None):
        """Bind-mount a real file or directory into the constructed host."""
        target = str(target or source)
        if os.path.isdir(source):
            self.mkdir(target)
        else:
            self.write(target, "")
        self.binds[target] = str(source)

    def _link_real(self, files):
        for path, real in files.items():
            if not os.path.lexists(self.path(path)):
                self.link(path, real.replace("/usr/", "/.usr/", 1))

    def library(self, name):
        """Install one of the real machine's libraries, with those that it needs."""
        path = f"{LIBDIR}/{name}"
        self._link_real({path: os.path.realpath(path), **_needed(path)})

    def remove_library(self, name):
        """Uninstall one of the libraries that the program loads with dlopen()."""
        self.remove(f"{LIBDIR}/{name}")

    def program(self, *names):
        """Install some of the real machine's programs in /usr/bin."""
        for name in names:
            real = os.path.realpath(f"/usr/bin/{name}")
            self._link_real({f"/usr/bin/{name}": real, **_needed(real)})

    def script(self, path, body):
        """Install a shell script, which may use cat and sleep. Its calls are logged."""
        self.program("sh", "cat", "sleep")
        log = f'echo "{os.path.basename(path)} $*" >>/.mock/log'
        return self.write(path, f"#!/bin/sh\n{log}\n{body}\n", mode=0o755)

    def stop_clock(self):
        """Freeze the clock, so that the profiles' data on floating image tags never expires."""
        self.link("/.mock/clock", str(FIXED_TIME))

    def fail_open(self, path, errno):
        """Make open() of exactly this path fail."""
        self.link(f"/.mock/errors{path}", str(errno))

    @contextlib.contextmanager
    def vanishing(self, directory, on_opening):
        """Have a directory vanish just as the program opens a path, and put it back afterwards."""
        self.link(f"/.mock/vanish{on_opening}", directory)
        yield
        self.remove(f"/.mock/vanish{on_opening}")
        self.path("/.mock/gone").rename(self.path(directory))

    def ignore_kills(self):
        """Make kill() do nothing, as for a process that is stuck in a driver."""
        self.write("/.mock/unkillable", "")

    def log(self, prefix=""):
        """Return the calls that the mocks logged.

        Lines are "open PATH", "vulkan MANIFEST", "nvml init", "xrt open ID", "xdna info|array
        PARAM", "kernel-error ...", and each script's command line.
        """
        lines = self.path("/.mock/log").read_text(errors="replace").splitlines()
        return [line for line in lines if line.startswith(prefix)]

    def sync(self):
        """Write the mocks' settings. Tests need this only to change them while the program runs."""
        for path, settings in self.settings.items():
            self.write(path, json.dumps(settings))

    def _command(self, argv, user, env, cwd):
        account = self.accounts[user]
        variables = {**self.env, "HOME": account.home, **(env or {})}
        return [BUILD / "mocks/enter", self.root, str(account.uid), str(account.gid),
                ",".join(str(self.gid(name)) for name in account.groups), cwd or self.directory,
                *(word for target in sorted(self.binds) for word in (self.binds[target], target)),
                "--", *(f"{k}={v}" for k, v in variables.items() if v is not None),
                *(a if isinstance(a, bytes) else str(a) for a in argv)]

    @contextlib.contextmanager
    def popen(self, *args, user="root", env=None, cwd=None, program=PROGRAM, **options):
        """Start the program: `with host.popen(...) as process`. Options go to subprocess.Popen.

        env adds environment variables, and a value of None removes one.
        """
        self.sync()
        command = self._command([program, *args], user, env, cwd)
        taken = set(os.listdir(self.path("/proc")))
        while True:
            process = subprocess.Popen(command, **_captured(options))
            if str(process.pid) not in taken:
                break
            assert process.wait() == _PID_TAKEN  # its pid clashes with a constructed process
        with process:
            try:
                yield process
            finally:
                process.kill()
                process.wait()
                self.path(f"/proc/{process.pid}").unlink(missing_ok=True)
        assert process.returncode != _SANITIZER

    def run(self, *args, input=None, timeout=120, **options):
        """Like popen(), but wait for the program to exit. The caller checks the exit status."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.popen(*args, **options) as process:
            stdout, stderr = process.communicate(input, timeout)
            _assert_sound(process.returncode, stdout, stderr)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
