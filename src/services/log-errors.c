#include "src/services/log-errors.h"

#include "lib/file.h"
#include "probes/files/distribution.h"
#include "src/services/inspect-files.h"
#include "src/services/runtime-checks.h"

#define FRAMES_MAX 32

/* Returns a pooled array of the Python site-packages directories that occur in a traceback. */
static json_t *sites_of(const struct view *view, const json_t *frames)
{
	json_t *sites = pool_json(json_array());

	J_FOREACH_STR(frame, frames)
		if (J_INDEX(frame) < FRAMES_MAX)
			j_add_once(sites, distribution_site(view, frame));
	return sites;
}

static json_t *owner_of_module(const struct view *view, const json_t *sites, const char *module)
{
	const char *package = text("%.*s", (int)strcspn(module, "."), module);

	J_FOREACH_STR(site, sites) {
		json_t *owner = distribution_owning(view, text("%s/%s/", site, package)) ?:
					distribution_owning(view, text("%s/%s.py", site, package));

		if (owner)
			return owner;
	}
	return NULL;
}

static json_t *owner_of_library(const struct view *view, const json_t *sites, const char *name)
{
	J_FOREACH_STR(site, sites) {
		json_t *owner = distribution_with_file(view, site, name);

		if (owner)
			return owner;
	}
	return NULL;
}

static json_t *find_importer(const struct view *view, const json_t *frames, const json_t *owner)
{
	J_FOREACH_STR(frame, frames) {
		json_t *importer =
			J_INDEX(frame) < FRAMES_MAX ? distribution_owning(view, frame) : NULL;

		if (importer && !j_is(importer, "name", j_str(owner, "name")))
			return importer;
	}
	return NULL;
}

static const char *system_of(const struct view *view)
{
	const char *release = view_read(view, "/etc/os-release");

	return release ? text("%s %s", either(field_of(release, "ID"), ""),
			      either(field_of(release, "ID_LIKE"), "")) :
			 NULL;
}

static json_t *gather_clues(const struct log_error *error, const struct binding *binding)
{
	const json_t *seen = binding->surroundings.seen;
	const struct view view = inspect_view(seen, binding->container, binding->host);
	const json_t *sites = sites_of(&view, error->frames);
	const char *subject = error->subject;
	json_t *clues = pool_json(json_object());

	if (subject && (j_is(error->shape, "rule", "log.path") || *subject == '/')) {
		const char *path = inspect_absolute(seen, binding->container, subject);

		j_set(clues, "file", view_look_up(&view, path));
		j_set(clues, "owner", distribution_owning(&view, path));
	} else if (subject && j_is(error->shape, "rule", "log.library")) {
		j_set(clues, "owner", owner_of_library(&view, sites, subject));
	} else if (subject && j_is(error->shape, "rule", "log.package")) {
		j_set(clues, "owner", owner_of_module(&view, sites, subject));
	}
	if (j_is(error->shape, "rule", "log.library"))
		j_set(clues, "torch", owner_of_module(&view, sites, "torch"));
	/*
	 * PyTorch loads shared libraries on behalf of its extensions, so look for the importer
	 * beyond PyTorch's own frames.
	 */
	j_set(clues, "importer",
	      find_importer(&view, error->frames, j_get(clues, "owner") ?: j_get(clues, "torch")));
	j_set_str(clues, "system", system_of(&view));
	return clues;
}

void investigate_log(struct service *service, const struct request *request)
{
	const struct binding *binding = service->binding;
	json_t *seen = binding ? (json_t *)binding->surroundings.seen : NULL;

	service->error = log_find_error(&service->log, !service_runs(service));
	if (!service->error.at || !seen)
		return;
	ask_storage(seen, binding->container, binding->host, request);
	inspect_files(seen, binding->container, binding->host);
	service->clues = gather_clues(&service->error, binding);
}
