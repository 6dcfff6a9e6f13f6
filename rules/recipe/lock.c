#include "rules/recipe/lock.h"

#include "lib/formats/requirement.h"
#include "lib/formats/toml.h"
#include "rules/recipe/dependencies.h"

struct lock {
	const struct reader *reader;
	struct selection selection;
	struct context_file file;
	const json_t *document;
	struct marker_environment markers;
	json_t *by_name; /* For each name, an array of the packages that have it. */
	json_t *pending; /* The lists of dependencies to follow, each as {edges, certain}. */
};

static bool open_lock(struct lock *lock, struct project project, const char *name)
{
	const struct install_context *context = &lock->reader->install->context;
	struct toml_error error;

	lock->file = workspace_file(&context->workspace, text("%s/%s", project.directory, name));
	lock->document =
		lock->file.content ? pool_json(toml_parse(lock->file.content, &error)) : NULL;
	lock->markers = context->markers;
	lock->markers.extras = lock->selection.extras;
	return json_is_array(j_get(lock->document, "package"));
}

static struct requirement *locked_requirement(const struct lock *lock, const json_t *package,
					      const char *origin, bool certain)
{
	const char *name = j_show(package, "name"), *version = j_str(package, "version");
	struct requirement *r = requirement_parse(version ? text("%s==%s", name, version) : name);

	r->origin = origin;
	r->open = !origin;
	r->locked = true;
	r->uncertain = !certain;
	r->file = lock->file.path;
	/* Only a framework's line is ever shown, and a search for each would be slow. */
	if (is_framework(r->name))
		r->line = context_file_line(lock->file, text("\nname = \"%s\"\nversion = \"%s\"",
							     name, either(version, ""))) +
			  1;
	return r;
}

/* Queues a list of dependencies, unless it has been followed with as much certainty before. */
static void follow(struct lock *lock, json_t *package, const char *part, json_t *edges,
		   bool certain)
{
	json_t *followed = j_object(package, "followed"), *before = json_object_get(followed, part);

	if (before && (json_is_true(before) || !certain))
		return;
	j_set_bool(followed, part, certain);
	json_array_append_new(lock->pending,
			      json_pack("{sO* sb}", "edges", edges, "certain", certain));
}

static void visit(struct lock *lock, json_t *package, const json_t *extras, bool certain)
{
	follow(lock, package, "itself", j_get(package, "dependencies"), certain);
	J_FOREACH_STR(extra, extras)
		follow(lock, package, text("extra %s", extra),
		       json_object_get(j_get(package, "optional-dependencies"), extra), certain);
}

/* A dependency has a version and a source only if the lock has several packages of that name. */
static void follow_edge(struct lock *lock, const json_t *edge, bool certain)
{
	enum truth holds = marker_holds(j_str(edge, "marker"), lock->markers);

	J_FOREACH(package, json_object_get(lock->by_name, j_show(edge, "name")))
		if (holds != TRUTH_NO &&
		    (!j_get(edge, "version") || j_is(package, "version", j_str(edge, "version"))) &&
		    (!j_get(edge, "source") ||
		     json_equal(j_get(edge, "source"), j_get(package, "source"))))
			visit(lock, package, j_get(edge, "extra"), certain && holds == TRUTH_YES);
}

/* In its markers, uv writes the extra "gpu" of the project "tts" as "extra-3-tts-gpu". */
static json_t *encoded_selection(const char *name, struct selection selection)
{
	json_t *names = pool_json(json_array());

	J_FOREACH_STR(extra, selection.extras)
		j_add_str(names, text("extra-%zu-%s-%s", strlen(name), name, extra));
	J_FOREACH_STR(group, selection.groups)
		j_add_str(names, text("group-%zu-%s-%s", strlen(name), name, group));
	return names;
}

bool lock_add_uv(const struct reader *reader, struct project project, struct selection selection)
{
	json_auto_t *by_name = json_object(), *pending = json_array();
	struct lock lock = { reader, selection, .by_name = by_name, .pending = pending };

	if (!open_lock(&lock, project, "uv.lock"))
		return false;

	const json_t *packages = j_get(lock.document, "package");
	json_t *root =
		j_find(packages, "source.editable", ".") ?: j_find(packages, "source.virtual", ".");
	if (!root)
		return false;
	J_FOREACH(package, packages) {
		/* follow() adds this member to each package that it reaches. */
		json_object_del(package, "followed");
		if (json_is_object(package))
			json_array_append(j_array(by_name, j_show(package, "name")), package);
	}
	lock.markers.extras = encoded_selection(j_show(root, "name"), selection);
	visit(&lock, root, selection.extras, true);
	J_FOREACH_STR(group, selection.groups)
		follow(&lock, root, text("group %s", group),
		       json_object_get(j_get(root, "dev-dependencies"), group), true);
	J_FOREACH(list, pending)
		J_FOREACH(edge, j_get(list, "edges"))
			follow_edge(&lock, edge, j_true(list, "certain"));
	J_FOREACH(package, packages)
		if (j_get(package, "followed") && !j_has(selection.skipped, j_str(package, "name")))
			LIST_APPEND(*reader->list,
				    locked_requirement(&lock, package,
						       either(j_str(package, "source.registry"),
							      j_str(package, "source.url")),
						       j_true(package, "followed.itself")));
	return true;
}

static enum truth poetry_installs(const struct lock *lock, const json_t *package)
{
	const json_t *groups = j_get(package, "groups");
	const char *marker = either(j_str(package, "markers"), j_str(package, "markers.main"));
	enum truth holds = marker_holds(marker, lock->markers);

	if (groups && !j_has(groups, "main"))
		return TRUTH_NO;
	if (!j_true(package, "optional") || contains(marker, "extra"))
		return holds;

	/* Before Poetry 2, only the direct members of each extra are listed. */
	J_FOREACH_STR(extra, lock->selection.extras)
		if (j_has(json_object_get(j_get(lock->document, "extras"), extra),
			  j_str(package, "name")))
			return holds;
	return json_array_size(lock->selection.extras) > 0 ? truth_and(holds, TRUTH_MAYBE) :
							     TRUTH_NO;
}

bool lock_add_poetry(const struct reader *outer, struct project project, struct selection selection)
{
	struct install unused = { outer->install->context, .opened = pool_json(json_array()) };
	struct lock lock = { outer, selection };

	if (!open_lock(&lock, project, "poetry.lock"))
		return false;

	/* The lock may list a PyTorch build for each extra; the extra's own pin selects one. */
	project_add(&(struct reader){ &unused, &unused.requirements }, project.directory,
		    selection.extras);

	const struct requirement *torch = requirements_find(unused.requirements, "torch");
	J_FOREACH(package, j_get(lock.document, "package")) {
		enum truth installed = poetry_installs(&lock, package);
		const char *origin = j_is(package, "source.type", "git") ?
					     NULL :
					     either(j_str(package, "source.url"), PYPI_URL);
		struct requirement *r =
			locked_requirement(&lock, package, origin, installed == TRUTH_YES);

		if (installed != TRUTH_NO && !(streq(r->name, "torch") && torch && torch->local &&
					       !streq(torch->local, r->local)))
			LIST_APPEND(*outer->list, r);
	}
	return true;
}
