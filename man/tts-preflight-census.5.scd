tts-preflight-census(5)

# NAME

tts-preflight-census - the JSON inventory of a host

# DESCRIPTION

*census --json* prints this document, and *--census*, *fleet* and *diff* read it.
_PREFIX/share/tts-preflight/schemas/census.schema.json_ lists every key. A saved census that
violates the schema gives exit status 2; unknown keys are allowed.

Null means unknown, and *probes* says why. A skipped probe's keys are absent. Sizes are
integers in keys that end in *\_bytes*, and times are seconds since the epoch. While
*schema_version* is 1, keys may be added, but are never renamed, retyped or removed.

# KEYS

*tool_version*, *time*
	The version that took the census, and when.

*host*
	The kernel, *memory* (with *zfs_arc_bytes* and *zfs_reclaim_bytes*), load, SELinux mode,
	module options, *wsl*, *lxc*, *firewall* (ufw), and the CPU's *measured* speed.

*devices*
	Every GPU and NPU, with or without a driver.

*vulkan*, *nvidia*, *xrt*, *toolkit*
	The state of that software. *vulkan.software* lists CPU implementations, which never
	count as GPUs.

*podman*
	Its *version* and effective configuration; see *PODMAN*.

*docker*
	Its *version*, *mode* (rootful, rootless or userns-remap), *edition* (engine, snap or
	desktop), *runtimes*, *cdi_directories*, *cdi* specs, *compose_version*, running
	*containers*, and *image_directory*, where it stores images. *error* and *denied* say why
	the daemon was not queried.

*cdi*, *cdi_refresh*
	The CDI specs that Podman finds, and the one that NVIDIA's service rewrites at boot.

*service*
	The account chosen by *--user* or *--rootful*. A saved census cannot answer for another
	account.

*tenants.complete*
	Whether every process's open files were visible.

*deployments*
	The installed units that have a gate, each with *unit*, *user*, *uid*, *engine*, *backend*,
	*device* and *running*. *on_device* is true if the unit holds at least 64 MiB on the device
	or an NPU context, or has it open where the driver reports neither. It is null for the CPU
	and for hidden processes. *user* is null for a rootful unit. The search covers rootful
	units and accounts that linger or are logged in, as far as the caller may read them.

*locks*, *validation*
	The results of *--lock* and *--validate*.

*probes*
	Each probe's *name*, *status* (ok, skipped, failed or timeout) and *reason*.

# DEVICES

*id*
	The PCI address or platform device name, or dxg under WSL2.

*kind*, *vendor*, *name*, *arch*, *integrated*, *driver*
	*kind* is gpu or npu. *driver* is null if none is bound. *ambiguous_name* is true if another
	device has the same name.

*power_state*
	active or suspended. Before driver 590, a suspended NVIDIA GPU has no *uuid*.

*nodes*
	Each device node's *path*, *type*, *owner*, *group*, *mode*, *acl* and *links*. *lost_links*
	point to another node instead, and *copies* are directories with a copy for Docker.

*memory*
	Total and used VRAM and GTT. *kfd_pool_bytes* is HIP's pool.

*mig*, *compute_partition*, *venus*
	NVIDIA's MIG *instances*, an Instinct's partition mode (SPX for the whole GPU, or DPX, TPX,
	QPX or CPX), and a virtio GPU's Vulkan support.

*vulkan*
	One entry per driver, with its *heaps*.

*measured*
	The results of *--measure*: *read_bytes_per_second*, *dispatch_seconds*, *record_seconds*,
	*submit_seconds* and the driver's *rated_bytes_per_second*. For the CPU, *host.measured* has
	*multiply_adds_per_second*, *threads* and *instructions*. *low* says why they are too low, *error* why they are missing,
	and *compute* holds the kernel tests.

*npu*
	Firmware, memory and hardware contexts.

*tenants*
	The processes that hold the device, with their *unit* and memory, including a Radeon's
	*evicted_vram_bytes*.

# PODMAN

The *containers.conf*(5) files are read as a unit of the service's account would see them.
*CONTAINERS_CONF*, *CONTAINERS_CONF_OVERRIDE* and *XDG_CONFIG_HOME* come from *environment.d*(5)
and *DefaultEnvironment=*, not from the caller's shell or *systemctl set-environment*.

*programs*
	Which of crun, runc, newuidmap, pasta and slirp4netns are installed.

*runtime*, *runtime_source*, *runtime_installed*
	The OCI runtime, the file that selects it, and whether it exists.

*label*
	False if SELinux separation is disabled for all containers.

*netns*, *network_helper*
	The default network, and the program that connects a rootless container.

*cdi_directories*
	The search path for CDI specs. Later directories win.

*config_error*
	An unusable *file* and the error *message*. *refused* is true if Podman would stop on it.

# REDACTION

*census --redact* replaces UUIDs and the names of the host, accounts, groups, processes,
units and containers, and sets *redacted*. It keeps PCI addresses, models, versions, numeric
ids, the rest of each path, standard groups and the names of generated units. A name that is
also a common word in paths, such as nvidia, stays there. A census never contains serial
numbers.

The result gives the same verdict, if you omit *--user*, because the account has been
renamed. Do not install files generated from it.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-report*(5)
