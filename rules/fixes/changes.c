#include "rules/fixes/changes.h"
#include "lib/edit/unit-edit.h"

const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value)
{
	return binding->container->format->line((struct change){ kind, value }, binding->container,
						binding->host);
}

static bool is_written_as_line(const struct change *change)
{
	return change->value && change->kind != SETTING_VARIABLE &&
	       change->kind != SETTING_ARGUMENT;
}

/*
 * Returns the change at `*at` and advances `*at`. If the format writes several values in one
 * setting, the additions of the same kind that follow are merged into the result.
 */
static struct change take_line(struct change ***at, const struct format *format)
{
	struct change joined = *(*(*at)++);

	while (format->joins_values && is_written_as_line(&joined) && **at &&
	       (**at)->kind == joined.kind && !(**at)->replaced)
		joined.value = text("%s\n%s", joined.value, (*(*at)++)->value);
	return joined;
}

static const char *describe_change(struct change change, const struct binding *binding,
				   json_t *lines)
{
	const struct container *container = binding->container;
	const struct origin *old = change.replaced;

	if (!change.value)
		return text("remove %s", old->text);
	if (change.kind == SETTING_VARIABLE)
		return text("set %s in its environment", change.value);
	if (change.kind == SETTING_ARGUMENT)
		return text(old ? "write %s in its place" : "add %s to its command line",
			    change.value);

	const char *line = container->format->line(change, container, binding->host);

	j_add_str(lines, line);
	if (change.kind == SETTING_IMAGE)
		return text("write %s in place of the image", line);
	return text("write %s %s", line,
		    old ? text("in place of %s", old->text) : container->format->place);
}

/* Sets the "line" and "edits" of a fix, and returns a description of the changes. */
static const char *attach_changes(json_t *fix, const struct binding *binding,
				  struct changes changes)
{
	const struct container *container = binding->container;
	json_auto_t *parts = json_array(), *lines = json_array();

	for (struct change **at = changes.list.items; at && *at;)
		j_add_str(parts,
			  describe_change(take_line(&at, container->format), binding, lines));
	if (j_at(lines, 0))
		j_set_str(fix, "line", j_at(lines, 0));
	if (!binding_is_planned(binding))
		fix_edits(fix, container->format->edit(&changes, container, binding->host));
	return j_join(parts, ", and ");
}

json_t *fix_changes(json_t *finding, const struct binding *binding, struct changes changes,
		    const char *remark)
{
	json_t *way = fix(finding, "", "%s", remark);

	j_set_str(way, "summary", text("%s%s", attach_changes(way, binding, changes), remark));
	return way;
}

json_t *fix_also_changes(json_t *fix, const struct binding *binding, struct changes changes)
{
	j_set_str(fix, "summary",
		  text("%s; %s", attach_changes(fix, binding, changes), j_str(fix, "summary")));
	return fix;
}

json_t *fix_change(json_t *finding, const struct binding *binding, enum setting_kind kind,
		   const char *value, const struct origin *replaced)
{
	return fix_changes(finding, binding, one_change(kind, value, replaced), "");
}

void changes_set_variable(struct changes *changes, const struct binding *binding, const char *name,
			  const char *value)
{
	changes_add(changes, SETTING_VARIABLE, text("%s=%s", name, value),
		    origin_of_variable(binding->container, name));
}

json_t *fix_variable(json_t *finding, const struct binding *binding, const char *name,
		     const char *value)
{
	struct changes changes = { 0 };

	changes_set_variable(&changes, binding, name, value);
	return fix_changes(finding, binding, changes, "");
}

json_t *fix_unit_line(json_t *finding, const struct binding *binding, const char *section,
		      const char *lines, const char *remark)
{
	const struct source *source = &binding->container->source;
	const json_t *unit = source->starter ?: source->document;
	json_auto_t *each = j_split(lines, "\n");
	json_t *way =
		fix(finding, "", "write %s under [%s]%s", j_join(each, " and "), section, remark);
	struct patch patch = { 0 };

	j_set_str(way, "line", j_at(each, 0));
	if (j_get(unit, "entries"))
		unit_add_entry(&patch, unit, section, lines);
	return fix_patch(way, &patch);
}
