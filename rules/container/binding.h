/*
 * A binding is a container resolved against one host: its engine and backend, the devices that it
 * can see, the devices that it is meant to use, and the user that opens them. Every command takes
 * these answers from here.
 */
#pragma once

#include "rules/container/container.h"
#include "rules/container/identity.h"
#include "rules/host.h"
#include "rules/plan/backend.h"

/* Choices given on the tts-preflight command line. They override the container's own settings. */
struct intent {
	const json_t *profile;
	const struct backend *backend;
	const json_t *device;
	/* True if --device or --backend was given, even if it matches nothing on this host. */
	bool wants_device;
};

/* Facts about the machine that are not in the census. Each member may be NULL. */
struct surroundings {
	/* Symlinks that a udev rule will create once it is installed: {node, file} by link path. */
	const json_t *links;
	/*
	 * Results of the probes for this container:
	 *
	 * paths              host paths, keyed by path; see probes/files/path.h
	 * ports[]            one for each of container_host_ports(); see probes/proc/sockets.h
	 * installed_ports[]  the ports of the unit that is already installed under this name
	 * namesake           the state of an existing container with the same name
	 * image              see probes/live/store.h and src/services/runtime-checks.h
	 * registry           the result of --remote; see src/services/remote.h
	 * prerequisites[]    one for each prerequisite of the container; see probes/live/store.h
	 * volumes            named volumes, keyed by name; see probes/live/store.h
	 * inside, command[]  files in the container; see src/services/inspect-files.h
	 * verdict            whether the definition is valid; see probes/live/definition-check.h
	 */
	const json_t *seen;
};

struct exposed_node {
	const json_t *device, *node;
};

/* One of the container's device mappings, resolved to device nodes on this host. */
struct resolved_mapping {
	const struct device_mapping *mapping;
	LIST(struct exposed_node) nodes;
	bool accelerator; /* True if the mapping passes a GPU or NPU, or appears to be meant to. */
	bool missing, directory;
	/* True if a CDI spec supplies the nodes, even if the container asked in another way. */
	bool cdi;
	bool copied; /* True if the path is a directory that holds a copy of one device node. */
	const struct toolkit *toolkit; /* The container toolkit that supplies the nodes, or NULL. */
	const char *unknown;	       /* Why the mapping could not be resolved, or NULL. */
	const char *pending_rules;     /* The udev rules file that will create the symlink. */
	/* For a mapping that does not work: the device whose address appears in its path. */
	const json_t *addressed;
};

/* A device that has at least one device node visible in the container. */
struct exposed_device {
	const json_t *device;
	json_t *paths; /* Paths of the device nodes that are visible in the container. */
	/*
	 * The mapping that passes the device. NULL if only shared nodes like /dev/kfd are visible.
	 */
	const struct resolved_mapping *by;
	bool by_name; /* True if the device is passed by name, not as part of a directory. */
	bool by_cdi;
	/* The GPU request that a container toolkit serves with this device, or NULL. */
	const struct resolved_mapping *request;
};

/* A device that the engine has to open. */
struct target {
	const struct binding *binding;
	const json_t *device;
	const struct backend *backend;	      /* NULL if no backend is known for such a device. */
	const struct exposed_device *exposed; /* NULL if the container cannot see the device. */
	/* The device nodes that the engine must open, with the device's own node first. */
	const json_t *nodes;
};

/*
 * The evidence for a conclusion. In a message, `text` follows "according to" if there is an
 * `origin`, and "because" otherwise.
 */
struct reason {
	const char *text;	     /* NULL if the choice was given on the command line. */
	const struct origin *origin; /* NULL if the evidence is not a single line of a file. */
};

struct binding {
	const struct host *host;
	const struct container *container;
	struct surroundings surroundings;

	const char *engine;    /* NULL if the engine is unknown. */
	const json_t *profile; /* NULL if the engine has no built-in or user-given profile. */
	const char *task;      /* "tts", "stt", "llm" or "other"; NULL if unknown. */
	bool speech; /* True for a text-to-speech engine, or a container deployed as part of one. */
	bool expects_gpu; /* True if the image is usually chosen for its GPU support. */
	/* The row of rules/data/servers.json for a speech-to-text or LLM server, or NULL. */
	const json_t *server;

	const struct backend *backend; /* NULL if the backend is unknown. */
	struct reason backend_reason;
	const char *engine_device; /* The engine's own name for its device, such as "Vulkan1". */

	/* The device named by something other than the mappings, such as --device or the gate. */
	const json_t *intended;
	struct reason intended_reason;
	const char *absent; /* The gate's --device value, if it matches no device on this host. */

	LIST(struct resolved_mapping) mappings;
	LIST(struct exposed_device) exposed;
	LIST(struct target) targets;
	json_t *alternatives; /* Devices that could run the engine, the most likely first. */

	struct identity identity;
};

/*
 * Resolves a container against a host. The binding is pooled, and everything that the arguments
 * point to must outlive it.
 */
struct binding *binding_resolve(const struct host *host, const struct container *container,
				const struct intent *intent, struct surroundings surroundings);

/* True if the container comes from a plan, and was not read from a user's file. */
static inline bool binding_is_planned(const struct binding *binding)
{
	return !binding->container->source.document;
}

/* Returns the device of the first target, or NULL if there is no target. */
const json_t *binding_device(const struct binding *binding);

/* Returns the backend of the first target, or else of the container; NULL if unknown. */
const struct backend *binding_backend(const struct binding *binding);

/* Returns the probe's result for a path on the host, or NULL if the path was not probed. */
const json_t *binding_path(const struct binding *binding, const char *path);

/* True if SELinux, when enabled, confines the engine as a container. */
bool binding_is_confined(const struct binding *binding);

/* True if the container involves speech or a GPU or NPU. Used to pick containers out of many. */
bool binding_is_of_interest(const struct binding *binding);

bool binding_has_usable_target(const struct binding *binding);

/* True for a service without a container that names no backend, and so may use any of the GPUs. */
bool binding_may_take_any_gpu(const struct binding *binding);

/*
 * Returns a message that says which device and backend were assumed, and why. Returns NULL if
 * nothing was assumed, as when the command line gave both.
 */
const char *binding_inference(const struct binding *binding);
