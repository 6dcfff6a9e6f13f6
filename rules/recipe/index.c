#include "rules/recipe/index.h"

#include "lib/formats/requirement.h"
#include "lib/number.h"
#include "rules/framework/wheels.h"
#include "rules/recipe/dependencies.h"

#define FLAVORS "cu[0-9][0-9][0-9],rocm[0-9]*,cpu,xpu,cuda"

struct index_list {
	const struct index **items;
	size_t n;
};

struct search {
	const struct install *install;
	const struct requirement *wanted;
	const struct site *site;
};

/* Returns the flavor in an index URL, such as "cu128" in ".../whl/cu128/", or NULL. */
static const char *flavor_in(const char *url)
{
	json_auto_t *parts = j_split(url, "/");

	J_FOREACH_STR(part, parts)
		if (in_globs(FLAVORS, part))
			return pool_string(part);
	return NULL;
}

/*
 * True if the "indexes" table says that an index holds `what`: its own builds of a framework
 * ("torch" or "onnx"), or PyPI's builds ("pypi").
 */
static bool index_holds(const char *url, const char *what)
{
	J_FOREACH(row, dependency_facts("indexes"))
		if (in_globs(j_str(row, "urls"), url))
			return j_has(j_get(row, "holds"), what);
	return false;
}

static const struct index *pypi(void)
{
	static const struct index index = { PYPI_URL };

	return &index;
}

/* pip searches all its indexes. An --index-url in a requirements file discards the earlier ones. */
static struct index_list pip_indexes(const struct install *install)
{
	const struct index *main = pypi();
	struct index_list list = { 0 };
	bool from_file = false;

	FOREACH_ITEM(index, install->indexes)
		if (index->role == INDEX_DEFAULT &&
		    (!from_file || index->setting == SET_IN_REQUIREMENTS)) {
			main = index;
			from_file = index->setting == SET_IN_REQUIREMENTS;
		}

	bool discarded = from_file;
	FOREACH_ITEM(index, install->indexes) {
		discarded &= index != main;
		if (index->role == INDEX_LINKS ||
		    (index->role == INDEX_EXTRA &&
		     (!from_file || (!discarded && index->setting == SET_IN_REQUIREMENTS))))
			LIST_APPEND(list, index);
	}
	LIST_APPEND(list, main);
	return list;
}

/* For each of uv's options, the command line replaces the environment variable. */
static bool is_replaced(const struct install *install, const struct index *index)
{
	FOREACH_ITEM(other, install->indexes)
		if (index->setting == SET_IN_ENVIRONMENT && other->setting == SET_IN_COMMAND &&
		    streq(other->option, index->option))
			return true;
	return false;
}

/* Returns the rank of an index in uv's search order, among the indexes with the same role. */
static int uv_rank(const struct index *index)
{
	bool older = contains(index->option, "-url");

	if (index->setting >= SET_IN_ENVIRONMENT)
		return older;
	return index->setting == SET_IN_CONFIGURATION ? 2 + older : 4;
}

/* uv searches its extra indexes in order, and the default index last. */
static struct index_list uv_indexes(const struct install *install)
{
	const struct index *main = NULL;
	struct index_list list = { 0 };

	for (int rank = 0; rank <= 4; rank++)
		FOREACH_ITEM(index, install->indexes) {
			if (uv_rank(index) != rank || is_replaced(install, index))
				continue;
			if (index->role != INDEX_DEFAULT)
				LIST_APPEND(list, index);
			else if (!main)
				main = index;
		}
	LIST_APPEND(list, main ?: pypi());
	return list;
}

static bool has_release(const struct search *s, const char *flavor, const char *release)
{
	return !flavor || in_words("cpu xpu cuda", flavor) ||
	       wheel_of(s->site, &(struct package){ "torch", release, flavor });
}

/* "torch==2.6" pins 2.6.0, which is how the tables and other requirements spell it. */
static const char *pinned_release(const struct requirement *wanted)
{
	const char *pin = requirement_pin(wanted);

	return pin && !in_globs("*.*.*", pin) ? text("%s.0", pin) : pin;
}

/* Returns the latest allowed wheel in the index for `flavor`, or on PyPI if `flavor` is NULL. */
static struct wheel latest_of(const struct search *s, const char *flavor)
{
	const char *pin = pinned_release(s->wanted);
	json_auto_t *pinned = pin ? json_pack("[o]", j_string(pin)) : NULL;
	bool newest = !pin;

	J_FOREACH_STR(release, pinned ?: package_releases(s->wanted->name)) {
		if (!has_release(s, flavor, release))
			continue;
		if (requirement_allows(s->wanted->specifiers, release))
			return (struct wheel){ pool_string(release), flavor, flavor, newest };
		newest = false;
	}
	return (struct wheel){ NULL, flavor, flavor };
}

bool wheel_is_later(struct wheel a, struct wheel b)
{
	if (!a.release || !b.release)
		return a.release;
	if (version_below(a.release, b.release) || version_below(b.release, a.release))
		return version_below(b.release, a.release);
	return strcmp(either(a.local, ""), either(b.local, "")) > 0;
}

/* An unknown extra index may be a mirror of PyPI, or may hold only a few unrelated packages. */
static bool may_lack_torch(const struct index *index)
{
	return index->role != INDEX_DEFAULT && !flavor_in(index->url) &&
	       !index_holds(index->url, "pypi");
}

static struct wheel search_indexes(const struct search *s, struct index_list list, bool with_unsure)
{
	const char *strategy = s->install->installer == INSTALLER_UV ?
				       either(s->install->strategy, "first-index") :
				       "unsafe-best-match";
	struct wheel best = { 0 };

	FOREACH_ITEM(index, list) {
		const char *flavor = flavor_in(index->url);

		if (!index->url || (!flavor && index_holds(index->url, "torch")))
			return (struct wheel){ pinned_release(s->wanted) };
		if (may_lack_torch(index) && (!with_unsure || index->role == INDEX_LINKS))
			continue;

		struct wheel found = latest_of(s, flavor);
		bool alone = list.n == 1 || streq(strategy, "first-index");

		if (!flavor)
			found.flavor = j_str(default_wheel(s->site->census, "torch",
							   found.newest ? NULL : found.release),
					     "flavor");
		if (in_globs("*/nightly/*,*/test/*", index->url))
			found.doubt = "its package index has nightly or test builds";
		else if (index->role == INDEX_LINKS && s->install->installer == INSTALLER_UV)
			found.doubt = "uv may prefer another index to --find-links";
		else if (!found.release && (alone || !has_release(s, flavor, NULL)))
			found.doubt = text("the releases available in the %s index are unknown",
					   either(flavor, "PyPI"));
		/* With a pin, either that exact release is installed or the build fails. */
		if (alone && !found.release && requirement_pin(s->wanted) &&
		    requirement_allows(s->wanted->specifiers, pinned_release(s->wanted)))
			return (struct wheel){ pinned_release(s->wanted), flavor, flavor };
		if (alone || found.doubt ||
		    (found.release && streq(strategy, "unsafe-first-match")))
			return found;
		if (wheel_is_later(found, best))
			best = found;
	}
	return best;
}

/* Returns the PyTorch wheel named by a URL, a lock file, or a pin with a local version. */
static struct wheel named_torch(const struct search *s)
{
	const struct requirement *wanted = s->wanted;
	const char *flavor = wanted->local ?: flavor_in(wanted->origin);
	struct wheel wheel = { pinned_release(wanted), wanted->local };

	if (flavor)
		wheel.flavor = in_globs(FLAVORS, flavor) ? flavor : NULL;
	else if (wanted->locked && !index_holds(wanted->origin, "torch"))
		wheel.flavor =
			j_str(default_wheel(s->site->census, "torch", wheel.release), "flavor");
	return wheel;
}

struct wheel index_choose_torch(const struct install *install, const struct requirement *wanted,
				const struct site *site)
{
	const struct search s = { install, wanted, site };
	struct index_list list = { 0 };

	if (wanted->open)
		return (struct wheel){ 0 };
	if (wanted->local || wanted->origin)
		return named_torch(&s);
	if (install->torch_index)
		LIST_APPEND(list, install->torch_index);
	else
		list = install->installer == INSTALLER_UV ? uv_indexes(install) :
							    pip_indexes(install);

	struct wheel wheel = search_indexes(&s, list, false),
		     other = search_indexes(&s, list, true);
	if (wheel_is_later(wheel, other) || wheel_is_later(other, wheel))
		wheel.doubt = "one of its indexes may also have PyPI's builds";
	if (install->torch_index && !install->syncs &&
	    requirements_find(install->overrides, "torch"))
		wheel.doubt = "the torch override may be installed from another index";
	return wheel;
}

struct wheel index_choose_onnx(const struct install *install, const struct requirement *wanted,
			       const struct site *site)
{
	struct wheel wheel = latest_of(&(struct search){ install, wanted, site }, NULL);
	bool own_build = wanted->origin && (!wanted->locked || index_holds(wanted->origin, "onnx"));

	FOREACH_ITEM(index, install->indexes)
		own_build |= !wanted->locked && (!index->url || index_holds(index->url, "onnx"));
	wheel.flavor =
		onnx_flavor(site->census,
			    &(struct package){ wanted->name, wheel.newest ? NULL : wheel.release });
	if (streq(wanted->name, "onnxruntime-gpu") && (wanted->open || own_build))
		wheel.flavor = "cuda";
	else if (wanted->open)
		wheel.flavor = NULL;
	return wheel;
}
