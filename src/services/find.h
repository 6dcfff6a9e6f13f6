/* Finds services for all commands. A query says where to look and which services to include. */
#pragma once

#include "probes/probe.h"
#include "rules/service/service.h"

enum scope {
	/* The paths, run command, container or unit that the query names. */
	SCOPE_NAMED,
	/* One account's installed units, and Docker's running containers. */
	SCOPE_ACCOUNT,
	/* Every account's units and containers, with their state from systemd or the runtime. */
	SCOPE_HOST,
	/* Every account's generated units, with their state read from cgroups. Runs no program. */
	SCOPE_GENERATED,
};

struct service_query {
	/* Supplies the account, the runtime, and the path of a saved census, if any. */
	const struct request *request;
	struct probe_options options; /* Used to collect a census if `census` is NULL. */
	json_t *census;

	enum scope scope;
	const json_t *paths;
	const char *command, *container, *unit;
	/* Compose services to include, instead of choosing them by relevance. */
	const json_t *names;

	bool takes_all;	    /* Also include services that use neither speech nor a GPU. */
	bool may_be_absent; /* A missing container or unit is not an error. */
	/* Treat a system unit as root's, even if the caller is another user. */
	bool in_owners_manager;
	bool applies_options; /* --engine, --backend and --device override the services' files. */
	/* Query Docker, Podman, Compose and the Quadlet generator about the services. */
	bool asks_programs;
};

struct services {
	LIST(struct service) list;
	/*
	 * Services that were not requested, but that Compose starts together with those in `list`.
	 */
	LIST(struct service) siblings;
	/* The first census collected, or NULL if the requested service does not exist. */
	json_t *census;
	json_t *files; /* The files that were read; see probes/files/audited.h. */
	/* What could not be examined, as phrases to print after "Not checked:". */
	json_t *left_out;
	/* The engine, backend and device from the options, if `applies_options` was set. */
	struct intent intent;
	bool rootful; /* True if the requested unit turned out to be a system unit. */
};

/*
 * Returns the matching services, in pooled memory. Exits if something that the query names cannot
 * be used.
 */
struct services services_find(const struct service_query *query);

/*
 * Returns the service most likely to be a speech engine, or NULL if the list is empty. If `rivals`
 * is not NULL, the names of all equally likely services, including the result, are added to it.
 */
struct service *services_engine(const struct services *services, json_t *rivals);
