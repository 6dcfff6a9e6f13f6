/*
 * One service of a Compose project. The rest of the program reaches these through compose_format.
 *
 *   parsed  {format, file, project, service}    as in lib/formats/compose/project.h, and a name
 *           follows      what is wrong with the whole project was said for an earlier service
 *           starter      the unit that runs Compose on the project, if there is one
 *           image_user   the node of the USER that its Dockerfile ends with, and image_groups if
 *                        that file gives groups numbers of its own
 */
#pragma once

#include "rules/container/format.h"

/* Variables of a login session. They are no secret, and a service does not have them. */
#define SESSION_VARIABLES "HOME LOGNAME PATH PWD USER"

#define COMPOSE_REQUESTS "deploy.resources.reservations.devices"
#define COMPOSE_LISTS "devices group_add ports volumes " COMPOSE_REQUESTS
#define KEEP_GROUPS_ANNOTATION "run.oci.keep_original_groups"

/* The program that will read the file. */
struct composer {
	const char *title;
	const char *version; /* NULL when it is unknown, and then nothing is held against it. */
	bool docker;	     /* It is Docker Compose, which talks to Docker's API. */
};

struct composer composer_of(const struct host *host);

/* The ways to write a device that not every composer takes. */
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

/* Why no device comes of it on this host, or NULL. */
const char *compose_obstacle(const struct host *host, enum compose_syntax syntax);

const json_t *compose_service_of(const json_t *parsed);

/* The place of a node, and its text as it was written, before any variable was filled in. */
struct origin compose_origin(const json_t *node, const char *key);
const char *compose_flow(const json_t *node);

/* A scalar. One with a variable that is not set has no value, and is a fault of the container. */
struct setting compose_setting(struct container *container, const json_t *node, const char *key);

void compose_read_devices(struct container *container, const json_t *service,
			  const struct host *host);

/* Adds a fault for all that makes Compose refuse the project, in whichever service. */
void compose_add_faults(struct container *container, const json_t *project,
			const struct host *host);

struct container *compose_container(const json_t *parsed, const struct host *host);
json_t *compose_values(const struct container *container, const struct host *host);

/*
 * Lists the external networks and volumes of a service, and notes the first of its settings that
 * only a real start can test.
 */
void compose_read_prerequisites(struct container *container, const json_t *project,
				const json_t *service);

/* The place in a project that an error message of Compose is about; its file alone if none is told.
 */
struct origin compose_origin_of_error(const json_t *project, const char *message);

/* The name that the runtime knows one of a project's "volumes" or "networks" by. */
const char *compose_real_name(const json_t *project, const char *kind, const char *key);

/* The path of keys, joined by dots, under which a service takes the value of a change. */
const char *compose_key_of(struct change change, const struct container *container);

struct file_edits compose_edit(const struct changes *changes, const struct container *container,
			       const struct host *host);
