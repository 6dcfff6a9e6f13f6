/* Checks that the container's name is not used by a container of another service. */
#include "lib/quote.h"
#include "rules/container/binding.h"
#include "rules/container/commands.h"
#include "rules/container/format.h"
#include "rules/container/ownership.h"
#include "rules/judge.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

static const char *describe_owner(const json_t *state)
{
	if (j_get(state, "project"))
		return text("a container of the Compose project %s", j_str(state, "project"));
	if (j_get(state, "unit"))
		return text("the container of %s", j_str(state, "unit"));
	return "a container that this service did not create";
}

static void judge_name(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;
	const json_t *namesake = j_get(binding->surroundings.seen, "namesake");
	const char *name = container->instance.value;

	if (!namesake || container_owns(container, namesake))
		return;
	out->device = NULL;

	/* Quadlet passes --replace, so Podman deletes the other container instead of failing. */
	json_t *finding = fail(at_origin(out, &container->instance.origin),
			       "the container name %s is already in use by %s, so %s", name,
			       describe_owner(namesake),
			       container->format != &quadlet_format &&
					       !container_option(container, "replace") ?
				       "the engine cannot start" :
				       "starting the engine would delete that container");

	fix_command(fix(finding, "", "rename that container, which keeps it and frees the name"),
		    "%s rename %s %s", client_command(binding->host), shell_quote(name),
		    shell_quote(text("%s-old", name)));
	if (container->gate)
		fix(finding, "", "generate again with another --unit");
}

static void judge_names_in_group(const struct service *service, struct findings *out)
{
	const struct container *container = service_definition(service);

	if (!service->group || !container->instance.written || !container->instance.value)
		return;
	if (!j_get(service->group->totals, "names"))
		FOREACH_ITEM(member, service->group->members) {
			const struct container *other = service_definition(member);

			if (other->instance.value)
				j_add_str(j_array(j_object(service->group->totals, "names"),
						  printable(other->instance.value)),
					  other->name);
		}

	const json_t *claimants = json_object_get(j_get(service->group->totals, "names"),
						  printable(container->instance.value));

	out->device = NULL;
	if (json_array_size(claimants) > 1)
		fix(fail(at_origin(out, &container->instance.origin),
			 "%s and %s both name their container %s, so only one of them can run",
			 j_at(claimants, 0), j_at(claimants, 1), container->instance.value),
		    "", "give each its own name");
}

const struct rule name_rules[] = {
	{ "unit.name",
	  &question_starts,
	  RULE_CONTAINER,
	  { .binding = judge_name, .service = judge_names_in_group } },
	{},
};
