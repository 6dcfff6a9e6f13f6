/* Runs the probes that collect the census, the JSON inventory of a host. */
#pragma once

#include "lib/census/census.h"

/* When to query Docker's daemon, which is slower than reading any file. */
enum docker_need {
	DOCKER_NEEDED,
	DOCKER_WITHOUT_PODMAN,
	DOCKER_NOT_QUERIED,
};

struct probe_options {
	const char *user; /* the account that runs the service; NULL for a rootful one */
	/* A --device value. If it matches exactly one device, that one may be woken. */
	const char *device;
	bool focus; /* Load only the drivers of `device`. */
	bool wake;
	bool names;		  /* look product names up in the PCI database, which is slow */
	bool skip_podman_version; /* read Podman's configuration but do not run it */
	bool in_service;	  /* this process has the environment of the engine's service */
	enum docker_need docker;
	const char *system_unit; /* a system unit that may be an earlier deployment */
	double timeout;
	json_t *skip;  /* names of the probes to skip */
	json_t *locks; /* paths of the lock files to examine */
	const char *xrt_prefix;
	bool validate, force;
	double validate_timeout;
	/* Does the caller's own work while the probes' child processes run. May be NULL. */
	void (*while_waiting)(void);
	/* Adds the installed services to a census that has its devices and tenants. May be NULL. */
	void (*list_deployments)(json_t *census, const struct probe_options *options);
};

json_t *census_collect(const struct probe_options *options);

/* The declarations below are for use by the probes only. */

struct probe {
	const char *name;
	/*
	 * Every start() runs, in table order, before any finish(), so that the probes' child
	 * processes run in parallel.
	 */
	void (*start)(json_t *census, const struct probe_options *options);
	void (*finish)(json_t *census, const struct probe_options *options);
};

extern const struct probe host_probe, modules_probe, bus_probe, amdgpu_probe, nvidia_probe,
	xdna_probe, hexagon_probe, npu_probe, vulkan_probe, nvml_probe, drm_probe, xdna_ioctl_probe,
	xrt_probe, podman_probe, docker_probe, toolkit_probe, service_probe, cdi_probe,
	tenants_probe, locks_probe, validate_probe;

/*
 * probe_wants() is true if this run probes the device. probe_may_open() is true if the device may
 * be opened: it is awake, or waking it is allowed.
 */
bool probe_wants(const json_t *device);
bool probe_may_open(const json_t *device);

bool probe_wants_docker(void);

/* The functions below set the status of the running probe. Only the first failure is kept. */
struct child;
void probe_skipped(const char *format, ...) _printf_(1, 2);
void probe_failed(const char *format, ...) _printf_(1, 2);
void probe_child_failed(const struct child *child, const char *problem);

/*
 * Waits for a child and returns its JSON output. Returns NULL if `child` is NULL. If the child
 * failed, also returns NULL, and marks the probe as failed.
 */
json_t *probe_result(struct child *child);

/*
 * These read small files, such as those in sysfs and procfs. They return NULL or UNKNOWN if the
 * file is absent, or if a suspended driver refuses the read. Any other error also marks the probe
 * as failed.
 */
char *probe_read(const char *format, ...) _printf_(1, 2);
int64_t probe_read_int(const char *format, ...) _printf_(1, 2);
