tts-preflight-census(5)

# NAME

tts-preflight-census - the JSON that describes a host's GPUs and NPUs

# DESCRIPTION

*tts-preflight census --json* prints what is true of a host whatever gets
deployed. *--census* _FILE_ and *diff* read it back, on any machine, up to 64
MiB.

Null is unknown; *probes* says why. A probe that is left out makes no member.
Sizes are integers whose names end in *\_bytes*. While *schema_version* is 1,
members may be added, but none is renamed, retyped or removed. The JSON Schema,
_share/tts-preflight/schemas/census.schema.json_ under the installation's
prefix, lists those that this page does not.

A saved census is validated against that schema when it is read. A value of the
wrong type, a negative size or a word that the schema does not list ends the
command with exit status 2 and a line that names the member:

```
old.json: devices[1].memory.gtt_used_bytes: expected a JSON integer or null
```

A member that the schema does not know is allowed. One that may be null may also
be left out.

# MEMBERS

*tool_version*, *time*
	Which program took it, and when, in seconds since the epoch.

*host*
	The name, kernel, *memory*, load and SELinux mode; the TTM limit; the
	options and blacklists of accelerator modules. On a host with ZFS, *memory*
	has the size of its cache, *zfs_arc_bytes*, and the part that can be
	evicted, *zfs_reclaim_bytes*. *wsl*, *lxc* and *firewall* say whether it is
	WSL2 or a system container, and whether ufw is on.

*devices*
	Every GPU and NPU on the PCI and platform buses, with or without a driver.

*vulkan*
	How each driver manifest fared, and under *software* the devices that run
	on the CPU, which never count as GPUs.

*nvidia*, *xrt*
	The versions and state of that software.

*podman*
	Its *version*, and what its configuration comes to; see *PODMAN*.

*docker*
	Its *version*, *mode* (rootful, rootless or userns-remap), *edition* (engine,
	snap or desktop), *runtimes*, *cdi_directories* and the *cdi* specs there,
	*compose_version*, and the *containers* that run. Where the daemon was not
	asked, *error* says why, and *denied* whether the caller may not.

*toolkit*
	The container toolkits of *nvidia* and *amd*.

*cdi*, *cdi_refresh*
	The CDI specs that Podman finds, in its order, and the path of the one that
	nvidia-cdi-refresh.service writes at every boot.

*service*
	The account that the engine would run as, chosen with *--user* or
	*--rootful*: its groups, subordinate ids and user manager. For any other
	account, a saved census answers "unknown".

*tenants*
	*complete* is whether every process showed its open files.

*deployments*
	The generated units that are installed. Root reads an account's units with
	that account's rights, and no more than 4 MiB of them.

*locks*, *validation*
	What *--lock* and *--validate* asked for.

*probes*
	Each probe's *name*, its *status* (ok, skipped, failed or timeout) and the
	*reason*.

# A DEVICE

*id*
	The PCI address, or the platform device's name. Node numbers are no
	identity. NVIDIA's GPU under WSL2 has dxg as its *id* and its *driver*.

*kind*, *vendor*, *name*, *arch*, *integrated*
	What it is. *kind* is gpu or npu; *arch* is such as gfx1151, sm_86 or npu5.
	Where no database or driver gives a *name*, it is made from the vendor and
	the PCI id.

*driver*
	The kernel driver; null when none is bound.

*power_state*
	active or suspended. A suspended device is not opened unless it is named
	with *--device*, or *--wake* is given. Before driver 590, that leaves the
	*uuid* of a suspended NVIDIA GPU unknown.

*nodes*
	Each with its *path*, *type*, *owner*, *group*, *mode*, *acl* and *links*.
	A link that udev gives to this node too, but that leads to another, is in
	*lost_links*. *copies* are the directories that hold a copy of it for Docker.

*memory*
	The total and used bytes of VRAM and GTT. On an AMD GPU, *kfd_pool_bytes* is
	the size of the pool that HIP allocates from.

*mig*
	Only in MIG mode: *enabled*, and the *instances*, each with its *uuid*,
	*name* and *memory*. They are left out when NVML withholds them.

*compute_partition*
	Of an AMD Instinct: SPX for the whole GPU, else DPX, TPX, QPX or CPX.

*venus*
	Whether a virtio GPU has the features that Vulkan needs.

*vulkan*
	One entry for each driver that offers it, with its *heaps*.

*measured*
	From *--measure*: *read_bytes_per_second*, *dispatch_seconds*,
	*record_seconds*, *submit_seconds*, and the driver's *rated_bytes_per_second*.
	*low* says why they are below what it can do, and *error* why there are none. The CPU's are
	in *host.measured*, with *multiply_adds_per_second*, *threads* and
	*instructions*. A GPU's *compute* has the results of the Vulkan *kernels* with known
	answers.

*npu*
	Firmware, memory and hardware contexts; null for a GPU.

*tenants*
	The processes that hold it, with their *unit* and memory.
	*evicted_vram_bytes* is what a Radeon has moved out of VRAM, as it does to
	suspend.

# PODMAN

The *containers.conf*(5) files are read in the order of the installed version,
for the account of *service*. *CONTAINERS_CONF*, *CONTAINERS_CONF_OVERRIDE* and
*XDG_CONFIG_HOME* count as a service gets them, from *environment.d*(5) and
*DefaultEnvironment=*. The caller's shell does not count, and what *systemctl
set-environment* has set is not seen. A value is null when a file that could set
it was not read, or when it depends on a version that is unknown.

*programs*
	Which of crun, runc, newuidmap, pasta and slirp4netns are installed.

*runtime*, *runtime_source*, *runtime_installed*
	The OCI runtime, the file that chooses it, and whether it exists.

*label*
	False when SELinux separation is turned off for all containers.

*netns*, *network_helper*
	The network of a container that names none, and the program that connects
	a rootless one.

*cdi_directories*
	Where CDI specs are looked for. The later directory wins.

*config_error*
	A *file* that could not be used, and the *message* that says why. *refused*
	is true when Podman stops at it, and null when that is unknown.

# A DEPLOYMENT

A unit counts as generated when it, or a drop-in, has the gate: an
*ExecStartPre=* that runs *check --gate*. The search covers rootful units, and
those of each account that lingers or is logged in, as far as the caller may
read them. Root sees them all.

*unit*, *user*, *uid*
	The service, and whose it is. *user* is null for a rootful one.

*engine*, *backend*, *device*
	As the gate names them.

*running*
	Whether the service has a cgroup.

*on_device*
	True when its processes hold at least 64 MiB of the device's memory, or a
	context of an XDNA NPU. Where the driver tells neither, an open node
	counts. False when it is stopped or the device is gone. Null for the CPU
	backend, and when its processes cannot be seen. This says that the engine
	is loaded there; only *verify* shows that it works there.

# REDACTION

*census --redact* prints a census for a bug report, with *redacted* set. The
names of the host, accounts, groups, processes, units and containers become
stand-ins such as user1, in paths and messages too, and so does every UUID. A host
or account name of four letters or more is found in any case, and inside a word.
A census holds no serial numbers.

What stays: PCI addresses, models, versions, numeric ids, the rest of each path,
the groups root, render and video, and the names of generated units. So does a
name inside a path that is a common word there, such as nvidia.

It replays to the same verdict. Leave out *--user*, as the account has another
name. Do not install files that were generated from it.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-diff*(1), *tts-preflight-report*(5),
*tts-preflight-metrics*(7)
