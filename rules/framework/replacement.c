#include "rules/framework/replacement.h"

#include "lib/embedded.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/framework/wheels.h"

/*
 * Weights for choosing a replacement build. Needing a separate package index costs as much as
 * moving by one and a half minor releases.
 */
#define COST_OF_A_RELEASE 2
#define COST_OF_AN_INDEX 3
#define COST_OF_A_CHANGE (COST_OF_AN_INDEX + 1)

static const json_t *table(const char *name)
{
	return j_get(embedded_json("rules/data/replacements.json"), name);
}

const char *index_of_flavor(const char *package, const char *flavor)
{
	const char *base = j_str(j_find(table("indexes"), "package", package), "url");

	return base && flavor ? text("%s%s", base, flavor) : NULL;
}

bool is_torch_index(const char *url)
{
	const char *rest = startswith(url, index_of_flavor("torch", ""));

	return made_of(rest, "./") && !contains(rest, "html") && !contains(rest, "nightly");
}

static int64_t minor_of(const char *version)
{
	const char *dot = version ? strchr(version, '.') : NULL;

	return dot ? leading_number(dot + 1) : UNKNOWN;
}

static bool wheel_serves(const json_t *row, const struct site *site, const char *cuda)
{
	json_auto_t *targets = j_split(j_str(row, "targets"), " ");
	const char *own = package_cuda(&(struct package){ .flavor = j_str(row, "flavor") });

	enum fit fit = wheel_fit_with_cuda(targets, j_str(site->device, "arch"), own);
	/* A driver cannot load PTX from a newer CUDA release than it supports. */
	bool loads_ptx = !version_below(j_str(site->census, "nvidia.cuda_version"),
					either(j_str(row, "cuda"), own));

	return (fit > FIT_PTX || (fit == FIT_PTX && loads_ptx)) &&
	       !driver_obstacle(site->census, own) &&
	       (!cuda || leading_number(own) == leading_number(cuda));
}

/* State of the search for the replacement build with the lowest cost. */
struct choice {
	const struct site *site;
	const char *old_version;
	struct framework_build *build;
	int64_t cost;
};

static void consider(struct choice *choice, const json_t *row, const char *version)
{
	const char *package = j_str(row, "package"), *flavor = j_str(row, "flavor");
	bool is_default =
		j_is(default_wheel(choice->site->census, package, version), "flavor", flavor);
	int64_t cost = -COST_OF_A_RELEASE * minor_of(version);

	if (choice->old_version)
		cost = COST_OF_A_RELEASE *
			       llabs(minor_of(version) - minor_of(choice->old_version)) +
		       (streq(version, choice->old_version) ? 0 : COST_OF_A_CHANGE);
	cost += is_default ? 0 : choice->old_version ? COST_OF_AN_INDEX : 1;
	if (choice->build && cost >= choice->cost)
		return;
	choice->cost = cost;
	choice->build = POOL_NEW(struct framework_build, package,
				 in_globs("*.*.*", version) ? version : text("%s.*", version),
				 index_of_flavor(package, flavor), is_default);
}

static const struct framework_build *published_build(const struct site *site, const char *package,
						     const char *version, const char *cuda)
{
	json_auto_t *rows = rows_of(site, package);
	struct choice choice = { site, version };

	J_FOREACH(row, rows) {
		const char *last = j_str(row, "to");

		if (!wheel_serves(row, site, cuda))
			continue;
		if (has_version(row, version))
			consider(&choice, row, version);
		consider(&choice, row, last);
		for (int64_t minor = max64(minor_of(j_str(row, "from")), minor_of(last) - 100);
		     minor < minor_of(last); minor++)
			consider(&choice, row,
				 text("%lld.%lld", (long long)leading_number(last),
				      (long long)minor));
	}
	return choice.build;
}

static const json_t *listed_build(const struct site *site, const char *framework)
{
	const char *vendor = site->device ? j_show(site->device, "vendor") : "cpu";

	J_FOREACH(row, table("builds"))
		if (j_is(row, "package", framework) &&
		    (j_is(row, "arch", j_str(site->device, "arch")) ||
		     j_is(row, "driver", j_str(site->device, "driver")) ||
		     (j_is(row, "vendor", vendor) && !j_is(site->device, "kind", "npu"))))
			return row;
	return NULL;
}

const struct framework_build *build_for_site(const struct site *site, const char *framework,
					     const char *version, const char *cuda)
{
	const json_t *row = listed_build(site, framework);
	const struct framework_build *published =
		site->device && !j_true(row, "preferred") ?
			published_build(site,
					streq(framework, "onnxruntime") ? "onnxruntime-gpu" :
									  framework,
					version, cuda) :
			NULL;

	if (published || !row)
		return published;
	return POOL_NEW(struct framework_build, either(j_str(row, "name"), framework),
			.index = either(j_str(row, "index"),
					index_of_flavor(framework, j_str(row, "flavor"))),
			.find_links = j_str(row, "find_links"), .title = j_str(row, "title"),
			.otherwise = j_str(row, "otherwise"));
}

static const char *family_version(const json_t *member, const char *torch)
{
	const char *release =
		text("%lld.%lld", (long long)leading_number(torch), (long long)minor_of(torch));

	if (j_get(member, "versions"))
		return j_str(json_object_get(j_get(member, "versions"), release), "");
	if (version_below(j_str(member, "last_torch"), release))
		return NULL;
	return text("%s.%lld", j_show(member, "major"),
		    (long long)minor_of(torch) + j_int(member, "minor_offset"));
}

const char *build_requirement(const struct framework_build *build, const char *package)
{
	const json_t *member = streq(build->name, "torch") ?
				       j_find(table("torch_family"), "package", package) :
				       NULL;
	const char *version =
		member && build->version ? family_version(member, build->version) : NULL;

	if (streq(package, build->name))
		return build->version ? text("%s==%s", package, build->version) : package;
	if (!member)
		return NULL;
	return version ? text("%s==%s.*", package, version) : package;
}

/*
 * Returns a pooled array of the companion packages, such as torchaudio, that must be replaced
 * together with `build`.
 */
static json_t *family_of(const struct framework_build *build, const json_t *installed)
{
	json_t *members = pool_json(json_array());

	J_FOREACH(member, streq(build->name, "torch") ? table("torch_family") : NULL)
		if (installed ? json_object_get(installed, j_str(member, "package")) != NULL :
				j_true(member, "usual"))
			json_array_append(members, member);
	return members;
}

const char *build_pip_words(const struct framework_build *build, const json_t *installed)
{
	json_auto_t *words = json_pack("[o]", j_string(build_requirement(build, build->name)));

	J_FOREACH(member, family_of(build, installed))
		if (!j_true(member, "default_index"))
			j_add_str(words, build_requirement(build, j_str(member, "package")));
	if (build->index && !build->is_default) {
		j_add_str(words, "--index-url");
		j_add_str(words, build->index);
	}
	if (build->find_links) {
		j_add_str(words, "--find-links");
		j_add_str(words, build->find_links);
	}
	return shell_join(words);
}

const char *build_commands(const struct framework_build *build, const char *old,
			   const json_t *installed, const char *pip, const char *options)
{
	bool uv = in_globs("uv pip,*[ /]uv pip", pip);
	const char *install = text("%s install %s%s", pip, options, *options ? " " : "");
	json_auto_t *removed = j_split(old, " "), *commands = json_array();
	json_auto_t *given = j_split(options, " "), *kept = json_array();

	/* Pass to "pip uninstall" only the options that select the environment. */
	j_add_str(kept, uv ? NULL : "-y");
	J_FOREACH_STR(option, given)
		j_add_str(kept,
			  in_words("--system --break-system-packages", option) ? option : NULL);
	J_FOREACH(member, family_of(build, installed))
		j_add_str(removed, j_str(member, "package"));
	json_array_extend(kept, removed);
	j_add_str(commands, text("%s uninstall %s", pip, j_join(kept, " ")));
	j_add_str(commands, text("%s%s", install, build_pip_words(build, installed)));
	J_FOREACH(member, family_of(build, installed))
		if (j_true(member, "default_index"))
			j_add_str(commands, text("%s%s", install,
						 shell_quote(build_requirement(
							 build, j_str(member, "package")))));
	return j_join(commands, " && ");
}

const char *torch_extension_among(const json_t *installed)
{
	J_FOREACH(row, table("torch_extensions"))
		if (json_object_get(installed, j_str(row, "package")))
			return j_str(row, "package");
	return NULL;
}

struct python_range pythons_of(const char *package, const char *version)
{
	const char *release =
		text("%lld.%lld", (long long)leading_number(version), (long long)minor_of(version));

	J_FOREACH(row, version ? table("pythons") : NULL)
		if (j_is(row, "package", package) && version_at_least(release, j_str(row, "from")))
			return (struct python_range){ j_str(row, "python"),
						      version_below(j_str(row, "to"), release) ?
							      NULL :
							      j_str(row, "newest_python") };
	return (struct python_range){ 0 };
}

bool lacks_wheel_for(const char *package, const char *version, const char *python)
{
	const struct python_range range = pythons_of(package, version);

	return range.newest &&
	       (version_below(python, range.oldest) || version_below(range.newest, python));
}
