/* The census: what is true of the host whatever gets deployed. */
#pragma once

#include "lib/census/census.h"

/* When Docker's daemon is asked, which takes longer than any file to read. */
enum docker_need {
	DOCKER_NEEDED,
	DOCKER_WITHOUT_PODMAN,
	DOCKER_SPARED,
};

struct probe_options {
	const char *user; /* the account that runs the service; NULL for a rootful one */
	/* A --device value. If it matches exactly one device, that one may be woken. */
	const char *device;
	bool focus; /* Load the drivers of that device only. */
	bool wake;
	bool names;	   /* look product names up in the PCI database, which is slow */
	bool spare_podman; /* read Podman's configuration but do not run it */
	bool in_service;   /* this process has the environment of the engine's service */
	enum docker_need docker;
	const char *system_unit; /* a service of the system that may be an earlier deployment */
	double timeout;
	json_t *skip;  /* names of probes */
	json_t *locks; /* paths */
	const char *xrt_prefix;
	bool validate, force;
	double validate_timeout;
	/* Adds the installed services to a census that has its devices and tenants. May be NULL. */
	void (*list_deployments)(json_t *census, const struct probe_options *options);
};

json_t *census_collect(const struct probe_options *options);

/* The rest is for the probes themselves. */

struct probe {
	const char *name;
	/* Every start() runs, in the table's order, before any finish(), so children overlap. */
	void (*start)(json_t *census, const struct probe_options *options);
	void (*finish)(json_t *census, const struct probe_options *options);
};

extern const struct probe host_probe, modules_probe, bus_probe, amdgpu_probe, nvidia_probe,
	xdna_probe, hexagon_probe, npu_probe, vulkan_probe, nvml_probe, drm_probe, xdna_ioctl_probe,
	xrt_probe, podman_probe, docker_probe, toolkit_probe, service_probe, cdi_probe,
	tenants_probe, locks_probe, validate_probe;

/* Whether this run probes a device, and whether it may open it, which would wake it. */
bool probe_wants(const json_t *device);
bool probe_may_open(const json_t *device);

bool probe_wants_docker(void);

/* These set the status of the running probe. Its first failure is kept. */
struct child;
void probe_skipped(const char *format, ...) _printf_(1, 2);
void probe_failed(const char *format, ...) _printf_(1, 2);
void probe_child_failed(const struct child *child, const char *problem);

/*
 * Waits for a child's JSON. Returns NULL for no child, and for a failed one, which fails the probe.
 */
json_t *probe_result(struct child *child);

/*
 * These read sysfs, procfs and small files. If the file is absent, or its driver is suspended and
 * refuses the read, they return NULL or UNKNOWN. Any other error also fails the probe.
 */
char *probe_read(const char *format, ...) _printf_(1, 2);
int64_t probe_read_int(const char *format, ...) _printf_(1, 2);
