"""Throwaway Debian 13 machines with a real systemd and rootless Podman, and no outside network.

Machine is the base class. NamespaceMachine boots in seconds. tests/vm/guest.py has a slower QEMU
machine, for tests that need udev or a GPU.
"""

import io
import os
import shlex
import signal
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path, PurePosixPath

import pytest

import rigs

# Generous, because a busy host is slow. The timeout only guards against hangs.
TIMEOUT = 600

# A test may well have arranged for units to fail, so a degraded system counts as booted.
SETTLE = """
systemctl is-system-running --wait || true
for user in $(ls /var/lib/systemd/linger); do
    until systemctl -q is-active "user@$(id -u "$user")"; do sleep 0.2; done
done
"""


class MachineError(Exception):
    """The machine, or a script in it, failed or took too long."""


class Machine:
    """Base class. Subclasses define boot(), shutdown() and execute(), and keep a console log."""

    gpus = ()
    poll_interval = 0.2

    def __init__(self, directory):
        self.console = Path(directory, "console.log")

    def run(self, script, user=None, check=True, timeout=TIMEOUT, input=b""):
        """Run script with `sh -e` in the home of user (default root); return a CompletedProcess.

        This is no login, so it does not start the user's manager.
        """
        __tracebackhide__ = True
        user = user or "root"
        status, *output = self.execute(script, user, timeout, input)
        result = subprocess.CompletedProcess(script, status,
                                             *(data.decode(errors="replace") for data in output))
        if status is None:
            raise self.error(f"killed after {timeout} s as {user}", result)
        if check and status:
            raise self.error(f"exit status {status} as {user}", result)
        return result

    def put(self, local, remote, user=None):
        """Copy a file or directory to the path remote, with its modes, owned by user."""
        remote = PurePosixPath(remote)
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(Path(local).resolve(), remote.name)
        parent = shlex.quote(str(remote.parent))
        self.run(f"mkdir -p {parent}; exec tar -xpm --no-same-owner -C {parent}", user,
                 input=archive.getvalue())

    def wait_for(self, script, user=None, timeout=TIMEOUT):
        """Repeat script until it succeeds, and return that result."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        while (result := self.run(script, user, check=False)).returncode:
            if time.monotonic() > deadline:
                journal = self.run("journalctl -b -n 40", check=False).stdout
                raise self.error(f"still failing after {timeout} s", result, journal)
            time.sleep(self.poll_interval)
        return result

    def reboot(self):
        """Power off through systemd, and boot from the same files."""
        self.shutdown()
        self.boot()

    def error(self, message, result=None, journal=""):
        parts = {}
        if result:
            parts = {"script": result.args, "stdout": result.stdout, "stderr": result.stderr}
        parts["journal"] = journal
        parts["console"] = self.console.read_text(errors="replace")[-4000:]
        return MachineError(message + "".join(f"\n--- {name}\n{text.rstrip()}"
                                              for name, text in parts.items() if text.strip()))


def _own_cgroup():
    """This process's cgroup v2 directory. Skips the test unless machines can be booted in it."""
    if Path("/proc/self/uid_map").read_text().split() != ["0", "0", "4294967295"]:
        pytest.skip("booting systemd in namespaces needs the real root")
    mounts = subprocess.run(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], capture_output=True,
                            text=True).stdout.split()
    if not mounts or not os.access(mounts[0], os.W_OK):
        pytest.skip("booting systemd in namespaces needs a writable cgroup v2 hierarchy")
    return mounts[0] + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()


class NamespaceMachine(Machine):
    """The systemd rig, booted by boot.sh on entering a `with` block. Its state goes in directory.

    It has no udev, no GPU and no memory controller. tts (uid 1000) may sudo and other (uid 1001)
    may not; lingering is off for both. A `shared` directory is mounted at /srv/shared.
    """

    ADDRESS = "192.0.2.2"

    def __init__(self, directory, shared=None):
        super().__init__(directory)
        self._shared = [shared] if shared else []
        self._tree = rigs.path("systemd")
        self._parent_cgroup = _own_cgroup()
        self._state = Path(directory, "state")
        self._unshare = None

    def __enter__(self):
        self._state.mkdir()
        self.boot()
        return self

    def __exit__(self, *exception):
        self._kill()
        subprocess.run(["rm", "-rf", "--one-file-system", self._state], check=True)

    def boot(self):
        self._cgroup = Path(tempfile.mkdtemp(prefix="tts-rig-", dir=self._parent_cgroup))
        self._cgroup.chmod(0o755)
        with self.console.open("ab") as console:
            # The machine must die if the test run is killed.
            self._unshare = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", rigs.HERE / "boot.sh", self._tree, self._state,
                 self._cgroup, *self._shared],
                stdin=subprocess.DEVNULL, stdout=console, stderr=console)
        try:
            self._await_systemd()
            self.run(SETTLE)
        except BaseException:
            self._kill()
            raise

    def shutdown(self):
        try:
            os.kill(self.init(), signal.SIGRTMIN + 4)
            self._unshare.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            raise self.error("the machine did not power off") from None
        finally:
            self._kill()

    def execute(self, script, user, timeout, input):
        """Returns the exit status (None after a timeout), stdout and stderr."""
        # Run as a systemd service to get the account's groups and $USER, by which Podman looks up
        # its subordinate id ranges.
        argv = ["nsenter", "--all", "--target", str(self.init()), "systemd-run", "--quiet",
                "--wait", "--pipe", "--collect", "--expand-environment=no", f"--uid={user}",
                "--property=WorkingDirectory=~", "--property=KillMode=process",
                "--property=IgnoreSIGPIPE=no", "--setenv=LANG=C.UTF-8"]
        if user != "root":
            script = f"export XDG_RUNTIME_DIR=/run/user/$(id -u); {script}"
        try:
            done = subprocess.run([*argv, "sh", "-ec", script], input=input, capture_output=True,
                                  timeout=timeout, env={"PATH": "/usr/sbin:/usr/bin"})
        except subprocess.TimeoutExpired as late:
            return None, late.stdout or b"", late.stderr or b""
        return done.returncode, done.stdout, done.stderr

    def init(self):
        """The pid of the machine's PID 1 as seen from the host, or None."""
        children = subprocess.run(["pgrep", "--parent", str(self._unshare.pid)],
                                  capture_output=True).stdout
        return int(children) if children else None

    def _await_systemd(self):
        deadline = time.monotonic() + TIMEOUT
        bus = "root/run/dbus/system_bus_socket"
        # Wait for systemd first: until boot.sh has changed its root, the socket path refers to the
        # host's own bus.
        while not ((init := self.init()) and self._is_systemd(init)
                   and Path(f"/proc/{init}/{bus}").exists()):
            if self._unshare.poll() is not None or time.monotonic() > deadline:
                raise self.error("the machine did not boot")
            time.sleep(0.05)

    @staticmethod
    def _is_systemd(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text() == "systemd\n"
        except OSError:
            return False

    def _kill(self):
        if not self._unshare:
            return
        # When PID 1 exits, the kernel kills every other process in its namespace.
        if self._unshare.poll() is None and (init := self.init()):
            os.kill(init, signal.SIGKILL)
        else:
            self._unshare.kill()
        self._unshare.wait()
        self._unshare = None
        for directory, _, _ in os.walk(self._cgroup, topdown=False):
            os.rmdir(directory)
