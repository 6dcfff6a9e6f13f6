/*
 * What a container comes to on one host: its engine, its backend, the devices that it exposes and
 * the ones that it is meant for, and who opens them. Every command takes these answers from here.
 */
#pragma once

#include "rules/container/container.h"
#include "rules/container/identity.h"
#include "rules/host.h"
#include "rules/plan/backend.h"

/* What the command line says about a container. It outranks the container's own word. */
struct intent {
	const json_t *profile;
	const struct backend *backend;
	const json_t *device;
	bool wants_device; /* --device or --backend was given, even if nothing here matches it. */
};

/* What is known of the machine beyond the census. Each may be NULL. */
struct surroundings {
	const json_t *links; /* By path, {node, file}: what a udev rule will make once installed. */
	/*
	 * paths              by path, as in probes/files/path.h
	 * ports[]            for each of container_host_ports(), as in probes/proc/sockets.h
	 * installed_ports[]  those of the unit that is installed under this name
	 * namesake           the state of the existing container that has this one's name
	 * image              as in probes/live/store.h, with what src/services/runtime-checks.h
	 * adds registry           with --remote, as in src/services/remote.h prerequisites[]    for
	 * each of the container's, as in probes/live/store.h volumes            by name, the same
	 * inside, command[]  its files, as in src/services/inspect-files.h
	 * verdict            on the definition, as in probes/live/definition-check.h
	 */
	const json_t *seen;
};

struct exposed_node {
	const json_t *device, *node;
};

/* Where one of the container's device mappings leads on this host. */
struct resolved_mapping {
	const struct device_mapping *mapping;
	LIST(struct exposed_node) nodes;
	bool accelerator; /* It leads to one, or looks as if it was meant to. */
	bool missing, directory;
	bool cdi; /* A spec brings the nodes in, though the container may have asked otherwise. */
	bool copied;		       /* It names a directory with a copy of one node. */
	const struct toolkit *toolkit; /* The one that brings the nodes in, or NULL. */
	const char *unknown;	       /* Why it could not be followed. */
	const char *pending_rules;     /* The udev rules file that will make the link. */
	const json_t *addressed; /* The device whose address is in a path that does not work. */
};

/* A device of which some node appears in the container. */
struct exposed_device {
	const json_t *device;
	json_t *paths;			   /* Of its nodes that do. */
	const struct resolved_mapping *by; /* NULL when they are only nodes that devices share. */
	bool by_name;			   /* It is not just part of a whole directory. */
	bool by_cdi;
	const struct resolved_mapping *request; /* The one that a toolkit serves, or NULL. */
};

/* A device that the engine has to open. */
struct target {
	const struct binding *binding;
	const json_t *device;
	const struct backend *backend;	      /* NULL when none is known for such a device. */
	const struct exposed_device *exposed; /* NULL when the container does not get it. */
	const json_t *nodes;		      /* Those that must open, the device's own first. */
};

/* The reason for a conclusion, in words that follow "from" or "since". */
struct reason {
	const char *text;	     /* NULL when the command line said so. */
	const struct origin *origin; /* NULL when no one line says so. */
};

struct binding {
	const struct host *host;
	const struct container *container;
	struct surroundings surroundings;

	const char *engine;    /* NULL when nothing tells. */
	const json_t *profile; /* NULL for an engine that is neither built in nor given. */
	const char *task;      /* "tts", "stt", "llm" or "other"; NULL when nothing tells. */
	bool speech;	       /* It is a text-to-speech engine, or is deployed as a part of one. */
	bool expects_gpu;      /* Its image is one that people run for its GPU support. */

	const struct backend *backend; /* NULL when nothing tells. */
	struct reason backend_reason;
	const char *engine_device; /* What the engine calls its device, such as "Vulkan1". */

	const json_t *intended; /* The device that something besides the mappings names. */
	struct reason intended_reason;
	const char *absent; /* The gate's --device, when it matches nothing on this host. */

	LIST(struct resolved_mapping) mappings;
	LIST(struct exposed_device) exposed;
	LIST(struct target) targets;
	json_t *alternatives; /* The devices that could serve, the likeliest first. */

	struct identity identity;
};

/* All that the arguments point to must outlive the binding, which is pooled. */
struct binding *binding_resolve(const struct host *host, const struct container *container,
				const struct intent *intent, struct surroundings surroundings);

/* Whether the container was planned, as against read from a user's file. */
static inline bool binding_is_planned(const struct binding *binding)
{
	return !binding->container->source.document;
}

/* The first target's device; NULL when there is none. */
const json_t *binding_device(const struct binding *binding);

/* The backend of the first target, or else the container's; NULL when nothing tells. */
const struct backend *binding_backend(const struct binding *binding);

/* What a probe saw at a path on the host; NULL when nobody looked. */
const json_t *binding_path(const struct binding *binding, const char *path);

/* Whether SELinux, where it is on, treats the engine as a container. */
bool binding_is_confined(const struct binding *binding);

/* Whether one among many has to do with speech or an accelerator. */
bool binding_is_of_interest(const struct binding *binding);

bool binding_has_usable_target(const struct binding *binding);

/* Whether it is a plain service that names no backend, and so may use any GPU of the host. */
bool binding_may_take_any_gpu(const struct binding *binding);

/* What was inferred and why, for people; NULL when the command line said it all. */
const char *binding_inference(const struct binding *binding);
