/* Checks that the container's groups, environment variables and image suit its device. */
#include "lib/number.h"
#include "rules/checks/container/access-advice.h"
#include "rules/checks/container/advice.h"
#include "rules/container/engine-detection.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

static void judge_service_group(const struct binding *binding, struct findings *out,
				const struct setting *group)
{
	const json_t *node = node_of_group(binding->host->census, group->written);
	const json_t *held = host_service_groups(binding->host);
	bool lacking = held && !j_find_int(held, "", j_int(node, "gid"));

	if (!node)
		return;

	json_t *finding = found(
		at_origin(out, &group->origin), lacking ? "fail" : "warn",
		"%s %s: a systemd user manager cannot grant a group that it does not have itself",
		group->origin.text, lacking ? "stops the unit with 216/GROUP" : "grants nothing");

	automatic(fix_changes(finding, binding, one_change(SETTING_GROUP, NULL, &group->origin),
			      binding->host->runtime->containers ?
				      text("; the container gets the account's own groups with %s",
					   setting_line(binding, SETTING_GROUP, KEEP_GROUPS)) :
				      "; the service has the account's own groups"));
}

static void judge_added_group(const struct binding *binding, struct findings *out,
			      const struct setting *group)
{
	const struct host *host = binding->host;
	const struct setting *keep = container_keep_groups_setting(binding->container);
	const char *name = setting_text(group), *quoted = group->origin.text;
	bool for_device = in_words("render video", name) || node_of_group(host->census, name);
	json_t *finding;

	at_origin(out, &group->origin);
	if (keep) {
		finding = fail(out,
			       "%s refuses to start with both %s and %s: " KEEP_GROUPS
			       " cannot be combined with other groups",
			       host->runtime->title, quoted, keep->origin.text);
		automatic_if(for_device && host->user,
			     fix_change(finding, binding, SETTING_GROUP, NULL, &group->origin));
	} else if (contains(name, KEEP_GROUPS)) {
		finding = fail(out,
			       "%s treats %s as a single group name, and will not find that group",
			       host->runtime->title, name);
		automatic_if(!strpbrk(name, " ,"), fix_change(finding, binding, SETTING_GROUP,
							      KEEP_GROUPS, &group->origin));
	} else if (host->user && binding->targets.n > 0 && !binding->identity.groups &&
		   for_device) {
		finding = warn(
			out,
			"%s grants nothing: in a rootless container, that GID maps to a different GID on the host",
			quoted);
		automatic_if(has_only_device_groups(binding),
			     fix_changes(finding, binding, changes_to_keep_groups(binding), ""));
	}
}

/*
 * Checks a group that is added through Docker's API, where every name, even keep-groups, is looked
 * up in the image.
 */
static void judge_group_name(const struct binding *binding, struct findings *out,
			     const struct setting *group)
{
	const json_t *node = node_of_group(binding->host->census, group->value);
	const char *right = binding->host->runtime->daemon ? NULL : KEEP_GROUPS;
	json_t *finding = NULL;

	at_origin(out, &group->origin);
	if (streq(group->value, KEEP_GROUPS))
		finding = fail(
			out,
			"%s works only on Podman's own command line; here it names a group that the image lacks, and the start fails",
			group->origin.text);
	else if (streq(group->value, "render") && binding->identity.user &&
		 !j_true(binding->container->source.state, "running"))
		finding = unknown(
			out,
			"the start fails unless the image has a group called render, which few images do");
	if (!right && node)
		right = j_show(node, "gid");
	if (finding)
		automatic_if(right || j_is(finding, "status", "fail"),
			     fix_change(finding, binding, SETTING_GROUP, right, &group->origin));
}

static void judge_groups(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(group, binding->container->groups)
		if (binding->container->through_api)
			judge_group_name(binding, out, group);
		else if (group != container_keep_groups_setting(binding->container))
			judge_added_group(binding, out, group);
	FOREACH_ITEM(group, binding->container->service_groups)
		if (binding->host->user)
			judge_service_group(binding, out, group);
}

static void judge_vulkan_variables(const struct target *target, struct findings *out)
{
	const struct container *container = target->binding->container;
	const struct variable *filter = vulkan_driver_filter(container);
	const struct variable *indices = container_variable(container, "GGML_VK_VISIBLE_DEVICES");

	if (filter && !vulkan_filter_allows(filter, target->device))
		fix_changes(fail(at_origin(out, &filter->origin),
				 "%s excludes the Vulkan driver of %s", variable_text(filter),
				 device_label(target->device)),
			    target->binding, one_change(SETTING_VARIABLE, NULL, &filter->origin),
			    ", or add that driver to it");
	if (indices)
		fix_changes(
			warn(at_origin(out, &indices->origin),
			     "%s indexes all Vulkan devices in the container, so it can select a software renderer",
			     variable_text(indices)),
			target->binding, one_change(SETTING_VARIABLE, NULL, &indices->origin),
			", and pass just the one GPU");
}

/*
 * Adds a fix that changes the engine's device name in the environment variable or argument that
 * sets it.
 */
static json_t *fix_engine_device(json_t *finding, const struct binding *binding, const char *name)
{
	const struct origin *origin = binding->backend_reason.origin;

	FOREACH_ITEM(variable, binding->container->variables)
		if (origin == &variable->origin)
			return fix_variable(finding, binding, variable->name, name);
	FOREACH_ITEM(word, binding->container->command)
		if (origin == &word->origin &&
		    streq(argument_of(setting_text(word)).value, binding->engine_device))
			return fix_change(
				finding, binding, SETTING_ARGUMENT,
				text("%s%s", argument_of(setting_text(word)).prefix, name), origin);
	return fix(finding, "", "write %s in its place", name);
}

/*
 * Checks the engine's own name for its device, such as Vulkan1. The number is an index into the
 * devices that are visible in the container.
 */
static void judge_engine_device(const struct binding *binding, struct findings *out)
{
	const char *name = binding->engine_device;
	size_t stem = strcspn(name, "0123456789");

	at_origin(out, binding->backend_reason.origin);
	if (streq(binding->backend->kind, "gpu") &&
	    parse_number(name + stem, 10) >= exposed_count_for(binding, binding->backend))
		automatic_if(
			exposed_count_for(binding, binding->backend) == 1,
			fix_engine_device(
				warn(out,
				     "%s is past the last GPU that the %s passes; the GPUs it gets are numbered from 0",
				     name, definition_noun(binding)),
				binding, text("%.*s0", (int)stem, name)));
	if (backend_is(binding->backend, "cpu") && j_is(out->device, "kind", "gpu"))
		fix(warn(out, "%s keeps the engine on the CPU, though the %s passes %s",
			 binding->backend_reason.text, definition_noun(binding),
			 device_label(out->device)),
		    "", "name the GPU there, or stop passing it");
}

static void judge_environment(const struct binding *binding, struct findings *out)
{
	const struct target *target = LIST_FIRST(binding->targets);

	if (!target || !exposed_is_usable(target->exposed))
		return;
	out->device = target->device;
	if (backend_is(target->backend, "vulkan"))
		judge_vulkan_variables(target, out);
	if (binding->engine_device)
		judge_engine_device(binding, out);
}

static void judge_image(const struct binding *binding, struct findings *out)
{
	const struct setting *image = &binding->container->image;

	out->device = binding_device(binding);
	if (!out->device || !profile_image_is_cpu_only(binding->profile, image->value))
		return;

	json_t *finding = fail(at_origin(out, &image->origin),
			       "%s runs only on the CPU, so it makes no use of %s", image->value,
			       device_label(out->device));
	fix(finding, "", "stop passing the device");
	fix(finding, "rebuild", "use an image of %s that is built for this device",
	    binding->engine);
}

const struct rule container_setting_rules[] = {
	{ "unit.groups",
	  &question_device,
	  RULE_CONTAINER,
	  { .binding = judge_groups },
	  .obsoletes = "runtime.start" },
	{ "unit.environment", &question_device, RULE_CONTAINER, { .binding = judge_environment } },
	{ "unit.image", &question_code, RULE_CONTAINER, { .binding = judge_image } },
	{},
};
