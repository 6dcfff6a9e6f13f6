#include "rules/recipe/dependencies.h"

#include "lib/embedded.h"
#include "lib/formats/requirement.h"
#include "lib/number.h"
#include "rules/framework/wheels.h"

const json_t *dependency_facts(const char *table)
{
	return j_get(embedded_json("rules/data/dependencies.json"), table);
}

bool is_framework(const char *name)
{
	return streq(name, "torch") || json_object_get(framework_facts("onnx_packages"), name);
}

const json_t *package_releases(const char *name)
{
	return j_get(j_find(dependency_facts("releases"), "package", name), "versions");
}

/* True if the upper bounds of a requirement allow `version` or a later one. */
static bool reaches(const struct requirement *requirement, const char *version)
{
	json_auto_t *clauses = j_split(requirement->specifiers, ",");

	J_FOREACH_STR(clause, clauses)
		if (strchr("<=~", *clause) && !requirement_allows(clause, version) &&
		    !version_below(version, clause + strspn(clause, "<=~")))
			return false;
	return true;
}

const json_t *dependencies_row(const struct requirement *requirement)
{
	const json_t *best = NULL;

	J_FOREACH(row, dependency_facts("requires"))
		if (j_is(row, "package", requirement->name) &&
		    reaches(requirement, j_show(row, "from")) &&
		    (!best || version_below(j_str(best, "from"), j_str(row, "from"))))
			best = row;
	return best;
}

/*
 * Returns the PyTorch requirement of a package whose releases are numbered in step with PyTorch's.
 */
static const char *torch_in_step(const struct requirement *requirement, const json_t *row)
{
	json_auto_t *clauses = j_split(requirement->specifiers, ","), *bounds = json_array();
	const char *own = j_show(row, "from"), *torch = j_show(row, "in_step_with");
	int64_t offset = leading_number(strchrnul(torch, '.') + contains(torch, ".")) -
			 leading_number(strchrnul(own, '.') + contains(own, "."));

	J_FOREACH_STR(clause, clauses) {
		const char *minor = strchr(clause, '.');

		if (minor && leading_number(++minor) + offset >= 0)
			j_add_str(bounds, text("%.*s%lld.%lld%s", (int)strspn(clause, "<>=!~"),
					       clause, (long long)leading_number(torch),
					       (long long)leading_number(minor) + offset,
					       minor + strspn(minor, "0123456789")));
	}
	return text("torch%s", j_join(bounds, ","));
}

struct expansion {
	const struct install *install;
	struct requirements all;
};

/* Adds a requirement or, if its package is overridden, the overrides instead. */
static void add(struct expansion *x, struct requirement *r)
{
	if (r->locked || !requirements_find(x->install->overrides, r->name)) {
		LIST_APPEND(x->all, r);
		return;
	}
	FOREACH_ITEM(override, x->install->overrides)
		if (streq(override->name, r->name) && override->specifiers) {
			struct requirement *copy = pool_copy(override, sizeof(*override));

			copy->needed_by = r->needed_by;
			LIST_APPEND(x->all, copy);
		}
}

static void add_dependency(struct expansion *x, const struct requirement *parent,
			   const char *written)
{
	struct marker_environment markers = x->install->context.markers;
	struct requirement *r = requirement_parse(written);
	const char *marker = strchr(written, ';');

	markers.extras = parent->extras;

	enum truth holds = marker_holds(marker ? marker + 1 : NULL, markers);
	if (holds == TRUTH_NO)
		return;
	/* A package built from source may have other bounds than its published releases. */
	if (parent->open)
		r->specifiers = "";
	r->uncertain = parent->uncertain || holds == TRUTH_MAYBE;
	r->needed_by = parent;
	r->file = parent->file;
	r->line = parent->line;
	add(x, r);
}

/* Returns the requirement narrowed by the install's constraints and by any installed version. */
static struct requirement narrowed(const struct expansion *x, const struct requirement *r,
				   const json_t *installed)
{
	const char *present = json_string_value(json_object_get(installed, r->name));
	struct requirement result = *r;

	FOREACH_ITEM(constraint, x->install->constraints)
		if (streq(constraint->name, r->name))
			result.specifiers =
				text("%s,%s", result.specifiers, constraint->specifiers);
	if (present && !j_true(dependencies_row(r), "companion") && !x->install->upgrades &&
	    !x->install->reinstalls && requirement_allows(result.specifiers, present))
		result.specifiers = text("==%s", present);
	return result;
}

struct requirements dependencies_expand(const struct install *install, const json_t *installed)
{
	json_auto_t *expanded = json_object();
	struct expansion x = { install };

	FOREACH_ITEM(r, install->requirements)
		add(&x, r);
	for (size_t i = 0; i < x.all.n && !install->no_dependencies; i++) {
		const struct requirement *r = x.all.items[i];

		if (r->locked || !j_find(dependency_facts("requires"), "package", r->name))
			continue;

		const struct requirement bounded = narrowed(&x, r, installed);
		const json_t *row = dependencies_row(&bounded);
		const char *key = text("%s[%s]%s", r->name, j_join(r->extras, ","), r->specifiers);

		if (json_object_get(expanded, key))
			continue;
		json_object_set_new_nocheck(expanded, key, json_true());
		if (j_get(row, "in_step_with"))
			add_dependency(&x, r, torch_in_step(&bounded, row));
		J_FOREACH_STR(written, j_get(row, "requires"))
			/*
			 * The installer skips releases of a companion package, such as torchaudio,
			 * that conflict, so drop the bounds unless the companion is pinned or
			 * capped.
			 */
			add_dependency(&x, r,
				       j_true(row, "companion") && !requirement_pin(&bounded) &&
						       !requirement_has_cap(&bounded) ?
					       requirement_name(written) :
					       written);
	}
	return x.all;
}
