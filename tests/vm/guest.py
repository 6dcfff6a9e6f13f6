"""A throwaway Debian 13 machine under QEMU, with systemd, udev, Podman and virtio GPUs.

tts (uid 1000) lingers, may sudo and is not in render; other (uid 1001) is in render. The guest has
no way out. tests/rigs/recipes/guest.sh builds it, and runner.c describes the wire format.
"""

import socket
import subprocess
from pathlib import Path

import rigs
from rigs.machine import SETTLE, TIMEOUT, Machine

GPUS = ("04", "05")
REPLY_TIMEOUT = 60
# norandmaps: with address randomization, QEMU would have to translate every program again each time
# it starts. The timer check is off because the kernel panics if it counts too few ticks, which
# happens when QEMU has to wait for a core.
KERNEL_OPTIONS = ("console=ttyS0 rw quiet panic=-1 norandmaps mitigations=off init_on_alloc=0"
                  " audit=0 nowatchdog cryptomgr.notests no_timer_check")
# QEMU offers Venus only over a real GPU. The stand-in engine uses no Vulkan, so the guest's GPUs
# merely claim the features. The kernel lets a rootless runc mount sysfs only if an unobscured sysfs
# mount exists, so a second one is mounted elsewhere.
OFFER_VENUS = """printf '11011%059d\\n' 0 >/run/venus
mkdir -p /run/uncovered-sys
mount -t sysfs sysfs /run/uncovered-sys
mount --make-private /run/uncovered-sys
for features in /sys/bus/virtio/drivers/virtio_gpu/virtio*/features; do
    if [ -e "$features" ]; then mount --bind /run/venus "$features"; fi
done"""


class Guest(Machine):
    """Boots on entering a `with` block. The disk overlay and the console log go in directory.

    gpus are PCI slots in hexadecimal: "05" is 0000:00:05.0. Nodes are numbered in slot order.
    """

    poll_interval = 3  # polling competes with the awaited work for the guest's one CPU

    def __init__(self, directory, gpus=GPUS):
        super().__init__(directory)
        self.gpus = gpus
        self._disk = Path(directory, "overlay.qcow2")
        self._rig = rigs.path("guest")
        self._qemu = None

    def __enter__(self):
        subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw",
                        "-b", self._rig / "disk.img", self._disk], check=True)
        self.boot()
        return self

    def __exit__(self, *exception):
        # The disk is discarded, so there is nothing that an orderly shutdown would save.
        self._kill()
        self._disk.unlink()

    def execute(self, script, user, timeout, input):
        """Returns the exit status (None after a timeout), stdout and stderr."""
        if not self._qemu:
            raise self.error("the guest is not running")
        code = script.encode()
        header = f"{user} {max(1, int(timeout * 1000))} {len(code)} {len(input)}\n".encode()
        output = {"stdout": b"", "stderr": b""}
        try:
            self._socket.settimeout(timeout + REPLY_TIMEOUT)
            self._socket.sendall(header + code + input)
            kind, number = self._receive()
            while kind in output:
                output[kind] += self._replies.read(number)
                kind, number = self._receive()
        except (OSError, EOFError) as error:
            self._kill()
            raise self.error(f"lost the guest ({error}) while running:\n{script}") from None
        return None if kind == "timeout" else number, output["stdout"], output["stderr"]

    def reboot(self, gpus=None):
        """Shut down and boot from the same disk, with other GPUs if given."""
        if gpus is not None:
            self.gpus = gpus
        super().reboot()

    def shutdown(self):
        """Power off through systemd."""
        if not self._qemu:
            return
        try:
            # No reply is awaited: the runner may be stopped before it sends one.
            script = b"systemctl poweroff"
            self._socket.sendall(b"root %d %d 0\n%s" % (REPLY_TIMEOUT * 1000, len(script), script))
            self._qemu.wait(TIMEOUT)
        except (OSError, subprocess.TimeoutExpired):
            raise self.error("the guest did not power off") from None
        finally:
            self._kill()

    def boot(self):
        self._socket, far_end = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        with far_end, self.console.open("ab") as console:
            self._qemu = subprocess.Popen(self._command(far_end.fileno()),
                                          pass_fds=[far_end.fileno()],
                                          stdin=subprocess.DEVNULL, stdout=console, stderr=console)
        try:
            self._socket.settimeout(TIMEOUT)
            self._receive()
            self.run(SETTLE + "udevadm settle")
            self.run(OFFER_VENUS)
        except BaseException as error:
            self._kill()
            if isinstance(error, (OSError, EOFError)):
                raise self.error(f"the guest did not boot ({error})") from None
            raise

    def _command(self, fd):
        # The guest's own devices take the highest slots, which leaves 01 to 1c for GPUs.
        return [
            "setpriv", "--pdeathsig", "KILL",  # no QEMU outlives a killed test run
            # The VM tests run one after another and finish last, so QEMU gets a higher priority.
            "nice", "-n", "-5",
            "qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot",
            "-accel", "tcg", "-machine", "q35", "-cpu", "qemu64", "-smp", "1", "-m", "2048",
            "-serial", "stdio",
            "-kernel", self._rig / "vmlinuz", "-initrd", self._rig / "initrd",
            "-append", KERNEL_OPTIONS,
            "-drive", f"id=disk,if=none,format=qcow2,cache=unsafe,file={self._disk}",
            "-device", "virtio-blk-pci,addr=1d,drive=disk",
            "-device", "virtio-serial-pci,addr=1e",
            "-chardev", f"socket,id=runner,fd={fd}",
            "-device", "virtserialport,name=runner,chardev=runner",
            *(word for slot in self.gpus for word in ("-device", f"virtio-gpu-pci,addr={slot}")),
        ]

    def _receive(self):
        line = self._replies.readline()
        if not line:
            raise EOFError("QEMU exited")
        kind, number = line.split()
        return kind.decode(), int(number)

    def _kill(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._qemu = None
            self._replies.close()
            self._socket.close()
