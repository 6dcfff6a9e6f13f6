"""A test environment with real Podman, rootless and rootful, and a constructed GPU.

Podman cannot run in a chroot, so this host is the real machine in private mount and pid namespaces.
It has a constructed host's accounts, and that host's sysfs through umockdev. Its render node is a
real device node for the null device. Closing the environment ends every process that was started in
it.
"""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import hosts
import rigs

ADDRESS = "0000:04:00.0"  # where Mesa's drm-shim puts its GPU
NODE = "/dev/dri/renderD128"

_UNUSED = ("usr/share/doc", "usr/share/locale", "usr/share/man", "var/lib/apt", "var/cache")
_SET_UP = f"""
mount -t tmpfs -o mode=755 tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /run/user/1500 /run/dev/dri /run/dev/shm /run/podman /run/programs /run/host /run/home
chown 1500:1500 /run/user/1500
mount --bind "$1" /run/podman
mount --bind "$2" /run/programs
mount --bind "$3" /run/host
mount --bind "$3/home" /home
for name in null zero full random urandom tty; do cp -a /dev/$name /run/dev; done
mknod /run/dev/{NODE[5:]} c 1 3
mount --rbind /run/dev /dev
chmod 1777 /dev/shm
mount -t overlay -o "lowerdir=$3/overlay:/etc" overlay /etc
mount --make-rshared /
echo ready
exec sleep infinity
"""
_CONTAINERS_CONF = """
[containers]
cgroups = "disabled"
default_ulimits = []
[network]
network_config_dir = "/run/user/1500/networks"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
runtime = "crun"
conmon_path = ["/run/podman/bin/conmon"]
helper_binaries_dir = ["/run/host/bin"]
[engine.runtimes]
crun = ["/run/host/bin/crun"]
"""
_STORAGE_CONF = """
[storage]
driver = "overlay"
graphroot = "/home/root-storage"
runroot = "/run/root-storage"
"""
_PODMAN = """#!/bin/sh
unset LD_PRELOAD
export CONTAINERS_CONF=/run/host/containers.conf
[ "$(id -u)" != 0 ] || export CONTAINERS_STORAGE_CONF=/run/host/storage.conf
exec /run/podman/bin/podman "$@"
"""
# Wrapper for crun, which re-executes itself from a copy in memory and so cannot find its libraries
# by a relative path.
_CRUN = """#!/bin/sh
LD_LIBRARY_PATH=/run/podman/lib exec /run/podman/bin/crun "$@"
"""


def with_libraries(*files, tree=None):
    """Return {destination path: source path} for the files and the libraries that they need.

    The files come from the real machine, or from the root file system `tree` if it is given.
    """
    listing = (rigs.run_in(tree, ["ldd", *files]).stdout if tree else
               subprocess.check_output(["ldd", *files], text=True))
    paths = [*map(str, files), *re.findall(r"(/\S+) \(0x", listing)]
    real = (rigs.run_in(tree, ["realpath", *paths]).stdout.split() if tree else
            map(os.path.realpath, paths))
    return {re.sub("^/lib/", "/usr/lib/", path): Path(f"{tree or ''}{source}")
            for path, source in zip(paths, real)}


class Stage:
    def __init__(self, directory):
        podman = rigs.path("podman")
        if Path("/proc/self/uid_map").read_text().split() != ["0", "0", "4294967295"]:
            pytest.skip("rootless Podman cannot be set up from inside a user namespace")
        self.host = host = hosts.Host(directory)
        self.gpu = host.amdgpu(ADDRESS)
        host.user("tts", groups=["render"])
        for name in ("null", "zero", "full", "urandom"):  # or umockdev would emulate them
            host.remove(f"/dev/{name}")
        for name in ("passwd", "group", "subuid", "subgid"):
            host.write(f"/overlay/{name}", host.read(f"/etc/{name}"))
        host.write("/overlay/containers/policy.json",
                   '{"default": [{"type": "insecureAcceptAnything"}]}')
        host.write("/containers.conf", _CONTAINERS_CONF)
        host.write("/storage.conf", _STORAGE_CONF)
        host.write("/bin/podman", _PODMAN, mode=0o755)
        host.write("/bin/crun", _CRUN, mode=0o755)
        host.write("/bin/netavark", "", mode=0o755)  # looked for, but never run
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-euc",
             _SET_UP, "sh", podman, hosts.PROGRAM.parent, host.root],
            stdout=subprocess.PIPE, text=True)
        assert self.holder.stdout.readline() == "ready\n"
        self.set_node(0o660, "render")

    def close(self):
        self.holder.kill()
        self.holder.communicate()
        shutil.rmtree(self.host.path("/home"), ignore_errors=True)

    def command(self, *argv, user="root", env=()):
        account = self.host.accounts[user]
        namespaces = f"/proc/{self.holder.pid}/ns"
        return ["nsenter", f"--mount={namespaces}/mnt", f"--pid={namespaces}/pid_for_children",
                "setpriv", f"--reuid={account.uid}", f"--regid={account.gid}", "--init-groups",
                "env", "-i", "PATH=/run/host/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                f"HOME={account.home if account.uid else '/run/home'}", *env, *map(str, argv)]

    def output(self, *argv, user="root", **options):
        return subprocess.check_output(self.command(*argv, user=user), text=True, **options)

    def set_node(self, mode, group):
        self.gpu.render.set(mode=mode, group=group)
        self.output("sh", "-c", f"chgrp {group} {NODE} && chmod {mode:o} {NODE}")

    def _build(self, name, user, *lines):
        self.host.write(f"/contexts/{name}/Containerfile", "\n".join(lines))
        self.output("podman", "build", "-q", "--layers=false", "--network=none", "--pull=never",
                    "-t", name, f"/run/host/contexts/{name}", user=user)
        self.host.remove(f"/contexts/{name}")
        return name

    def import_tree(self, name, tree):
        """Import a directory as an image, like `podman import` but without the slow compression."""
        self.host.mkdir(f"/contexts/{name}")
        subprocess.run(["tar", "-C", tree, "-cf", self.host.path(f"/contexts/{name}/tree.tar"),
                        *(f"--exclude=./{path}" for path in _UNUSED), "."], check=True)
        return self._build(name, "tts", "FROM scratch", "ADD tree.tar /")

    def derive(self, name, base, files, *lines, user="tts"):
        """Build an image from `base`. `files` maps a destination to text or to a real file's Path.
        """
        for place, source in files.items():
            content = source.read_bytes() if isinstance(source, Path) else source
            self.host.write(f"/contexts/{name}/files{place}", content, mode=0o755)
        return self._build(name, user, f"FROM {base}", "COPY files /", *lines)

    def check_command(self, image, *args, user="tts"):
        env = ["LD_PRELOAD=libumockdev-preload.so.0", "UMOCKDEV_DIR=/run/host",
               f"ASAN_OPTIONS={self.host.env['ASAN_OPTIONS']}"]
        return self.command(f"/run/programs/{hosts.PROGRAM.name}", "check", "--json",
                            "--skip", "vulkan", "--skip", "drm", "--device", ADDRESS,
                            "--probe-image", "--image", image, *args, user=user, env=env)

    def check(self, image, *args, user="tts"):
        result = subprocess.run(self.check_command(image, *args, user=user), text=True,
                                capture_output=True, timeout=120)
        assert result.returncode in (0, 1), result.stderr
        return hosts.Report(result)

    def processes(self):
        """Return the names of the running processes."""
        names = []
        for stat in Path(f"/proc/{self.holder.pid}/root/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                names += re.findall(r"\((.*)\) [^Z]", stat.read_text())
        return names

    def leftovers(self, user="tts"):
        """Return the containers, volumes, and tts-preflight or crun processes that remain."""
        return [*self.output("podman", "ps", "--all", "--external", "-q", user=user).split(),
                *self.output("podman", "volume", "ls", "-q", user=user).split(),
                *(name for name in self.processes() if name.startswith(("tts-preflight", "crun")))]
