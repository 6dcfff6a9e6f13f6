/* Finds services. The commands differ only in where they look, and in which services they take. */
#pragma once

#include "probes/probe.h"
#include "rules/service/service.h"

enum scope {
	/* The paths, run line, container or unit that the query names. */
	SCOPE_NAMED,
	/* One account's installed units, and Docker's running containers. */
	SCOPE_ACCOUNT,
	/* Every account's units and containers, each with its state from its manager or runtime. */
	SCOPE_HOST,
	/* Every account's generated units, with the state that cgroups show. No program is run. */
	SCOPE_GENERATED,
};

struct service_query {
	/* It tells the account, the runtime, and whether the census is a saved one. */
	const struct request *request;
	struct probe_options options; /* For the census, unless that is given. */
	json_t *census;

	enum scope scope;
	const json_t *paths;
	const char *command, *container, *unit;
	const json_t *names; /* The Compose services to take, in place of the relevant ones. */

	bool takes_all; /* Also take the services that have nothing to do with speech or a GPU. */
	bool may_be_absent;	/* A container or unit that does not exist is no error. */
	bool in_owners_manager; /* A unit of the system is looked at as root's, whoever asks. */
	bool applies_options;	/* --engine, --backend and --device outrank what the files say. */
	bool asks_programs; /* The programs that will start the services are asked about them. */
};

struct services {
	LIST(struct service) list;
	/* The services that were not asked for, but that Compose starts together with those. */
	LIST(struct service) siblings;
	json_t *census;	  /* The first that was taken; NULL if an absent service needed none. */
	json_t *files;	  /* All that was read, as in probes/files/audited.h. */
	json_t *left_out; /* What could not be looked at, in words that follow "Not checked:". */
	struct intent intent; /* What the options say, if the query applies them. */
	bool rootful;	      /* The unit turned out to be the system's. */
};

/* All of the result is pooled. Exits if something that the query names cannot be used. */
struct services services_find(const struct service_query *query);

/*
 * Returns the service that is most like a speech engine, or NULL if there is none at all. The names
 * of all that are as like one, its own included, are added to `rivals` if that is given.
 */
struct service *services_engine(const struct services *services, json_t *rivals);
