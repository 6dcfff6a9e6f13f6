/* Internal interface between the files that implement services_find(). */
#pragma once

#include "src/services/find.h"

/* State of the search in one account's systemd manager and container runtimes. */
struct search {
	const struct service_query *query;
	struct services *found;
	struct request request; /* Copy of the query's request, set to this account. */
	struct probe_options options;
	const json_t *account; /* NULL for root. */
	json_t *census;	       /* NULL until search_census() is called. */
	json_t *files;
	json_t *links; /* The symlinks that the udev rules in `files` will create. */
	size_t first;  /* Index of this account's first service in found->list. */
};

#define FOREACH_OWN_SERVICE(service, s)                                                   \
	for (struct service **service##_at =                                              \
		     (s)->found->list.n > 0 ? (s)->found->list.items + (s)->first : NULL, \
			    *service;                                                     \
	     service##_at && (service = *service##_at); service##_at++)

/* Returns the census for this account, collecting it on the first call. */
json_t *search_census(struct search *s);

/* Reads the service definitions in the query's scope into s->files. */
void search_read_files(struct search *s);

/* Parses the udev rules in s->files, and fills in s->links. */
void search_predict_udev_links(struct search *s);

/* True if a service definition uses a speech engine, a GPU or an NPU. */
bool search_is_relevant(struct search *s, const json_t *document);

/* Resolves a service definition, and appends the service to s->found->list. */
struct service *search_add(struct search *s, const json_t *document);

/*
 * Matches a runtime's containers to the services found so far, and adds a service for each relevant
 * container that matches none.
 */
void search_add_containers(struct search *s, const char *runtime);

/* Adds Docker's running containers to the service definitions in s->files. */
void search_add_running(struct search *s);

/*
 * Starts the runtime queries about the definitions, so that they run while the census is collected.
 */
void search_ask_early(const struct search *s);

/* Runs the Quadlet generator on the Quadlets in s->files. */
void search_ask_generator(const struct search *s);

/*
 * Queries the runtimes about each service and the others in its Compose project, and resolves the
 * services again with the results.
 */
void search_ask_programs(const struct search *s);
