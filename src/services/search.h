/* The steps of services_find(), for its own files only. */
#pragma once

#include "src/services/find.h"

/* The search of one systemd manager and its runtimes. */
struct search {
	const struct service_query *query;
	struct services *found;
	struct request request; /* The query's, with this account. */
	struct probe_options options;
	const json_t *account; /* NULL for root. */
	json_t *census;	       /* NULL until search_census() is called. */
	json_t *files;
	json_t *links; /* The links that the udev rules among the files will make. */
	size_t first;  /* The position of this account's first service in the list. */
};

#define FOREACH_OWN_SERVICE(service, s)                                                   \
	for (struct service **service##_at =                                              \
		     (s)->found->list.n > 0 ? (s)->found->list.items + (s)->first : NULL, \
			    *service;                                                     \
	     service##_at && (service = *service##_at); service##_at++)

/* Returns this account's census, and takes it at the first call. */
json_t *search_census(struct search *s);

/* Reads the definitions that the query's scope holds into s->files. */
void search_read_files(struct search *s);

/* Parses the udev rules among the files, and fills s->links. */
void search_foresee_links(struct search *s);

/* Whether a definition has to do with speech or an accelerator. */
bool search_is_relevant(struct search *s, const json_t *document);

/* Reads a definition whole, and adds its service to the list. */
struct service *search_add(struct search *s, const json_t *document);

/* Gives the services their containers, and adds the containers that no definition claims. */
void search_add_containers(struct search *s, const char *runtime);

/* Adds Docker's running containers to the definitions. */
void search_add_running(struct search *s);

/* Starts asking the runtimes about the definitions, so that they answer while the census is taken.
 */
void search_ask_early(const struct search *s);

/* Asks Quadlet's generator about the units among the files. */
void search_ask_generator(const struct search *s);

/* Asks the runtimes about each service and its siblings, and binds them again with the answers. */
void search_ask_programs(const struct search *s);
