"""The kernel statistics, accounts, cgroups and processes of a constructed host."""

import hashlib
import ipaddress
import itertools
import os
import struct
from dataclasses import dataclass

from .root import GiB, KiB, MiB

KERNEL = "7.0.0-38-generic"
UPTIME = 86400


@dataclass
class Account:
    name: str
    uid: int
    gid: int
    home: str
    groups: list

    @property
    def cgroup(self):
        """The cgroup of this account's service manager."""
        if self.uid == 0:
            return "/system.slice"
        return f"/user.slice/user-{self.uid}.slice/user@{self.uid}.service"


class Process:
    def __init__(self, host, pid, account, cgroup):
        self.host, self.pid, self.account, self.cgroup = host, pid, account, cgroup
        self.descriptors = itertools.count(3)

    def write(self, name, content):
        """Write a file under /proc/PID."""
        self.host.write(f"/proc/{self.pid}/{name}", content)

    def open(self, what, fd=None, seen_as=None, fdinfo=None, client=None, **usage):
        """Hold a device, device node or path open, and return the descriptor.

        usage (gtt, vram, engine_ns) is written in the driver's fdinfo format, unless fdinfo gives
        the text. Passing the same fd again updates it. seen_as is the device node's path inside a
        container.
        """
        node = getattr(what, "node", what)
        path = str(getattr(node, "path", node))
        fd = fd or next(self.descriptors)
        if fdinfo is None:
            client = client or self.pid * 100 + fd
            fdinfo = what.fdinfo(client, **usage) if hasattr(what, "fdinfo") else ""
        self.write(f"fdinfo/{fd}", f"pos:\t0\nflags:\t02100002\nmnt_id:\t26\n{fdinfo}")
        link = f"/proc/{self.pid}/fd/{fd}"
        if not self.host.path(link).is_symlink():
            self.host.link(link, seen_as or path)
            self.host.link(f"/.mock/descriptors{link}", path)
        return fd

    def listen(self, port, address="127.0.0.1", protocol="tcp", hidden=False):
        """Listen on a port. A hidden socket is in /proc/net, but not among the open files."""
        packed = ipaddress.ip_address(address).packed
        words = "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed))
        table = f"/proc/net/{protocol}{'6' if ':' in address else ''}"
        inode, state = self.pid * 100000 + port, "0A" if protocol == "tcp" else "07"
        self.host.write(table, self.host.read(table) + (
            f"   0: {words}:{port:04X} {'0' * len(words)}:0000 {state} 00000000:00000000 "
            f"00:00000000 00000000 {self.account.uid:5} 0 {inode} 1 0000000000000000 100 0\n"))
        if not hidden:
            self.host.link(f"/proc/{self.pid}/fd/{next(self.descriptors)}", f"socket:[{inode}]")

    def exit(self):
        self.host.remove(f"/proc/{self.pid}")


class System:
    def __init__(self, directory):
        super().__init__(directory)
        self.groups = {"root": 0, "video": 44, "render": 992}
        self.accounts = {"root": Account("root", 0, 0, "/root", [])}
        self._pids = itertools.count(1000)
        self._write_accounts()
        self.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        self.write("/etc/hosts", "127.0.0.1 localhost\n")
        self.write("/etc/os-release", 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="26.04"\n')
        self.write("/proc/sys/kernel/osrelease", f"{KERNEL}\n")
        self.write("/proc/sys/kernel/hostname", "constructed\n")
        self.write("/proc/uptime", f"{UPTIME}.00 0.00\n")
        self.write("/proc/locks", "")
        self.write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "1024\n")
        for table in ("tcp", "tcp6", "udp"):
            self.write(f"/proc/net/{table}", "  sl  local_address rem_address   st\n")
        self.write("/sys/devices/system/cpu/online", "0-31\n")
        self.mkdir("/sys/class")
        self.memory()
        self.load()
        self.cmdline("")
        self.process("systemd", pid=1, cgroup="/init.scope")

    def memory(self, total=64 * GiB, available=48 * GiB, swap=0, **more):
        """Write /proc/meminfo. more adds fields by name, such as GPUReclaim; None omits a field."""
        fields = {"MemTotal": total, "MemFree": GiB, "MemAvailable": available,
                  "SwapTotal": swap, "SwapFree": swap, **more}
        self.write("/proc/meminfo", "".join(f"{name + ':':16}{size // KiB:8} kB\n"
                                            for name, size in fields.items() if size is not None))

    def zfs(self, size, evictable, least=2 * GiB):
        """Set the size of ZFS's cache, and how much of it is on the evictable lists."""
        lists = [f"{use}_evictable_{kind}" for use in ("mru", "mfu", "mru_ghost", "mfu_ghost")
                 for kind in ("data", "metadata")]
        rows = {"c": size, "c_min": least, "c_max": 2 * size, "size": size,
                **dict.fromkeys(lists, evictable // 4)}
        self.write("/proc/spl/kstat/zfs/arcstats",
                   "9 1 0x01 147 39984 3912391 9281726\nname                            type data\n"
                   + "".join(f"{name:32}4    {value}\n" for name, value in rows.items()))

    def load(self, average=0.42, cpu=0.0, memory=0.0, io=0.0):
        """Set the load average, and the pressure stall values in percent."""
        self.write("/proc/loadavg", f"{average:.2f} 0.40 0.38 1/812 9000\n")
        for name, percent in (("cpu", cpu), ("memory", memory), ("io", io)):
            self.write(f"/proc/pressure/{name}",
                       f"some avg10={percent:.2f} avg60=0.00 avg300=0.00 total=96091\n"
                       "full avg10=0.00 avg60=0.00 avg300=0.00 total=0\n")

    def thermal_zone(self, celsius, limit=100, kind="x86_pkg_temp", number=0):
        for name, value in (("type", kind), ("temp", int(celsius * 1000)),
                            ("trip_point_0_type", "critical"), ("trip_point_0_temp", limit * 1000)):
            self.write(f"/sys/class/thermal/thermal_zone{number}/{name}", f"{value}\n")

    def cmdline(self, options):
        self.write("/proc/cmdline", f"BOOT_IMAGE=/vmlinuz-{KERNEL} ro {options}\n")

    def selinux(self, enforcing=True, **booleans):
        self.write("/sys/fs/selinux/enforce", int(enforcing))
        for name, value in booleans.items():
            self.write(f"/sys/fs/selinux/booleans/{name}", f"{value:d} {value:d}")

    def gid(self, group):
        """Return a group's id, creating the group if needed. A number is returned unchanged."""
        if isinstance(group, int):
            return group
        if group not in self.groups:
            self.groups[group] = 900 + len(self.groups)
            self._write_accounts()
        return self.groups[group]

    def uid(self, user):
        return user if isinstance(user, int) else self.accounts[user].uid

    def _write_accounts(self):
        accounts = self.accounts.values()
        self.write("/etc/passwd", "".join(f"{a.name}:x:{a.uid}:{a.gid}::{a.home}:/bin/sh\n"
                                          for a in accounts))
        self.write("/etc/group", "".join(
            f"{name}:x:{gid}:{','.join(a.name for a in accounts if name in a.groups)}\n"
            for name, gid in self.groups.items()))

    def user(self, name, groups=(), manager=True, manager_groups=None, linger=True, subids=65536,
             memlock=8 * MiB, uid=None):
        """Add or redefine an account.

        Its systemd user manager has the account's groups, unless manager_groups is given. memlock
        is the manager's limit in bytes, or "unlimited".
        """
        uid = uid or getattr(self.accounts.get(name), "uid", 1499 + len(self.accounts))
        account = self.accounts[name] = Account(name, uid, uid, f"/home/{name}", list(groups))
        self.groups[name] = uid
        for group in groups:
            self.gid(group)
        self._write_accounts()
        self.mkdir(account.home)
        os.chown(self.path(account.home), uid, uid)
        self._vacate(f"/var/lib/systemd/linger/{name}")
        if linger:
            self.write(f"/var/lib/systemd/linger/{name}", "")
        account.subids = subids
        for file in ("/etc/subuid", "/etc/subgid"):
            self.write(file, "".join(f"{a.name}:{34464 + 65536 * i}:{a.subids}\n"
                                     for i, a in enumerate(self.accounts.values())
                                     if getattr(a, "subids", 0)))
        scope = f"/sys/fs/cgroup{account.cgroup}/init.scope"
        if self.path(scope).exists():
            self.remove(scope)
        if manager:
            process = self.process("systemd", user=name, groups=manager_groups,
                                   cgroup=f"{account.cgroup}/init.scope")
            process.write("limits", f"Max locked memory   {memlock:<20} {memlock:<20} bytes\n")
        return account

    def cgroup(self, path, memory_max=None, anon=None, **files):
        """Create a cgroup. In file names, _ stands for the first dot: cpu_max="50000 100000"."""
        if memory_max is not None:
            files["memory_max"] = memory_max
        if anon is not None:
            files["memory_stat"] = f"anon {anon}\nfile 0"
        for name, value in files.items():
            self.write(f"/sys/fs/cgroup{path}/{name.replace('_', '.', 1)}", f"{value}\n")

    def process(self, name, pid=None, user="root", unit=None, container=False, cgroup=None,
                groups=None, anon=64 * MiB, memory_max="max", parent=1, age=3600):
        """Add a process.

        unit puts it in that unit of its user's systemd manager, and container=True in a Quadlet
        container within the unit.
        """
        pid, account = pid or next(self._pids), self.accounts[user]
        if unit:
            cgroup = f"{account.cgroup}{'/app.slice' if account.uid else ''}/{unit}"
            self.cgroup(cgroup, memory_max=memory_max, anon=anon)
            if container:
                self.mkdir(f"/sys/fs/cgroup{cgroup}/runtime")
                cgroup += f"/libpod-payload-{hashlib.sha256(unit.encode()).hexdigest()}"
        cgroup = cgroup or f"/user.slice/user-{account.uid}.slice/session-1.scope"
        self.append(f"/sys/fs/cgroup{cgroup}/cgroup.procs", f"{pid}\n")

        process = Process(self, pid, account, cgroup)
        gids = sorted({account.gid, *map(self.gid, account.groups if groups is None else groups)})
        uids, primary = (f"\t{number}" * 4 for number in (account.uid, account.gid))
        process.write("status", f"Name:\t{name[:15]}\nState:\tS (sleeping)\nPid:\t{pid}\n"
                      f"PPid:\t{parent if pid > 1 else 0}\nUid:{uids}\nGid:{primary}\n"
                      f"Groups:\t{' '.join(map(str, gids))} \nRssAnon:\t{anon // KiB:8} kB\n")
        started = (UPTIME - age) * 100
        process.write("stat", f"{pid} ({name[:15]}) S {parent} {'0 ' * 17}{started} 0\n")
        process.write("statm", "4096 1024 512 1 0 512 0\n")
        process.write("cgroup", f"0::{cgroup}\n")
        for private in ("fd", "fdinfo"):
            self.mkdir(f"/proc/{pid}/{private}", mode=0o700)
            os.chown(self.path(f"/proc/{pid}/{private}"), account.uid, account.gid)
        return process

    def adopt(self, *pids):
        """Make real processes, and the real /proc/locks, visible in the constructed host."""
        for name in (*pids, "locks"):
            self.link(f"/proc/{name}", f"/.proc/{name}")
