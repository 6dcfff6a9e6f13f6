/*
 * Reads, writes and edits one service of a Compose project. Other code mostly uses these functions
 * through compose_format. The parsed form of a service has these members:
 *
 *   format, file
 *   project       the project; see lib/formats/compose/project.h
 *   service       the name of the service
 *   follows       true if the project-wide errors were already reported for an earlier service
 *   starter       the systemd unit that runs Compose on the project, if any
 *   image_user    the node for the last USER instruction in the service's Dockerfile
 *   image_groups  true if that Dockerfile assigns group IDs of its own
 */
#pragma once

#include "rules/container/format.h"

/*
 * Environment variables of a login session. They are not secret, and a systemd service lacks them.
 */
#define SESSION_VARIABLES "HOME LOGNAME PATH PWD USER"

#define COMPOSE_REQUESTS "deploy.resources.reservations.devices"
#define COMPOSE_LISTS "devices group_add ports volumes " COMPOSE_REQUESTS
#define KEEP_GROUPS_ANNOTATION "run.oci.keep_original_groups"

/* The Compose implementation that will read the file: Docker Compose or podman-compose. */
struct composer {
	const char *title;
	const char *version; /* NULL if unknown; version-specific problems are then not reported. */
	bool docker;	     /* True for Docker Compose, which uses Docker's API. */
};

struct composer composer_of(const struct host *host);

/* Syntaxes for passing a device that not every Compose implementation supports. */
enum compose_syntax {
	SYNTAX_GPUS_ALL,
	SYNTAX_GPUS_LIST,
	SYNTAX_LONG_DEVICE,
	SYNTAX_CDI_DEVICE,
	SYNTAX_CDI_REQUEST,
	SYNTAX_NVIDIA_REQUEST,
	SYNTAX_OTHER_REQUEST,
	SYNTAX_NO_COUNT,
};

/* Returns why a syntax passes no device with this host's Compose, or NULL if it works. */
const char *compose_obstacle(const struct host *host, enum compose_syntax syntax);

const json_t *compose_service_of(const json_t *parsed);

/*
 * compose_origin() returns the location of a YAML node. compose_flow() returns the node as one line
 * of YAML, as written before interpolation.
 */
struct origin compose_origin(const json_t *node, const char *key);
const char *compose_flow(const json_t *node);

/*
 * Reads a scalar as a setting. If the scalar uses an unset environment variable, the setting has no
 * value and a fault is added to the container.
 */
struct setting compose_setting(struct container *container, const json_t *node, const char *key);

void compose_read_devices(struct container *container, const json_t *service,
			  const struct host *host);

/* Adds a fault for each error, in any service, that makes Compose reject the project. */
void compose_add_faults(struct container *container, const json_t *project,
			const struct host *host);

struct container *compose_container(const json_t *parsed, const struct host *host);
json_t *compose_values(const struct container *container, const struct host *host);

/*
 * Lists the external networks and volumes that a service needs, and records its first setting that
 * can be tested only by really starting the service.
 */
void compose_read_prerequisites(struct container *container, const json_t *project,
				const json_t *service);

/*
 * Returns the location that a Compose error message refers to, or only the project's first file if
 * the message names no location.
 */
struct origin compose_origin_of_error(const json_t *project, const char *message);

/* Returns the runtime's name for an entry in a project's "volumes" or "networks". */
const char *compose_real_name(const json_t *project, const char *kind, const char *key);

/* Returns the dotted key path in a Compose service where the value of a change belongs. */
const char *compose_key_of(struct change change, const struct container *container);

struct file_edits compose_edit(const struct changes *changes, const struct container *container,
			       const struct host *host);
