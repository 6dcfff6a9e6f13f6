#include "rules/container/local-image.h"

#include "lib/formats/image-reference.h"
#include "rules/container/format.h"
#include "rules/container/gpu-request.h"

static struct origin origin_in_image(const struct container *container, const char *instruction)
{
	return (struct origin){ container->image.origin.file, container->image.origin.line, NULL,
				text("the image's %s", instruction) };
}

static void add_variables(struct container *merged, const struct container *own,
			  const json_t *image)
{
	merged->variables = (__typeof__(merged->variables)){ 0 };
	J_FOREACH_STR(assignment, j_get(image, "variables")) {
		const char *name = text("%.*s", (int)strcspn(assignment, "="), assignment);

		if (contains(assignment, "=") && !container_variable(own, name))
			LIST_APPEND(merged->variables,
				    POOL_NEW(struct variable, name, strchr(assignment, '=') + 1,
					     .from_image = true,
					     .origin = origin_in_image(own, text("ENV %s", name))));
	}
	FOREACH_ITEM(variable, own->variables)
		LIST_APPEND(merged->variables, variable);
}

const struct container *container_with_image(const struct container *container, const json_t *image,
					     const struct host *host)
{
	if (!j_true(image, "exists") || container->has_image)
		return container;

	struct container *merged = pool_copy(container, sizeof(*container));
	const char *user = either(j_str(image, "user"), "0");
	const struct toolkit *toolkit = toolkit_running(container, host);

	merged->has_image = true;
	add_variables(merged, container, image);
	/* Under keep-id, Podman runs the container as the account, whatever the image says. */
	if (!container->user.written && !startswith(container->userns.value, "keep-id")) {
		merged->user =
			(struct setting){ user, either(j_str(image, "user_ids"), user),
					  origin_in_image(container, text("USER %s", user)) };
		merged->image_groups = j_true(image, "user_has_groups");
	}
	if (toolkit && !container_variable(container, toolkit->variable)) {
		merged->devices = (__typeof__(merged->devices)){ 0 };
		FOREACH_ITEM(mapping, container->devices)
			LIST_APPEND(merged->devices, mapping);
		container_add_runtime_request(merged, host);
	}
	return merged;
}

const json_t *image_to_be_run(const json_t *seen)
{
	return j_true(seen, "image.exists") ? j_get(seen, "image") : j_get(seen, "registry.image");
}

const char *container_architecture(const struct container *container, const struct host *host)
{
	const struct setting *platform =
		container_option(container, "platform") ?: container_option(container, "arch");
	const json_t *parts = pool_json(j_split(platform ? platform->value : NULL, "/"));
	const char *name =
		j_at(parts, streq(j_at(parts, 0), "linux")) ?: j_show(host->census, "host.machine");

	if (streq(name, "x86_64"))
		return "amd64";
	if (streq(name, "aarch64"))
		return "arm64";
	if (in_globs("i?86", name))
		return "386";
	return startswith(name, "armv") ? "arm" : name;
}

json_t *container_argv(const struct container *container, const json_t *image)
{
	const struct setting *entrypoint = &container->entrypoint;
	json_t *words = pool_json(json_array());

	if (entrypoint->written ? !entrypoint->value : !j_true(image, "exists"))
		return words;
	if (!entrypoint->written)
		json_array_extend(words, j_get(image, "entrypoint"));
	else if (*entrypoint->value)
		j_add_str(words, entrypoint->value);
	FOREACH_ITEM(word, container->command)
		if (word->value)
			j_add_str(words, word->value);
		else
			return words;
	if (!entrypoint->written && container->command.n == 0)
		json_array_extend(words, j_get(image, "command"));
	return words;
}

bool container_adds_option(const struct container *container, const json_t *profile,
			   const char *option)
{
	const char *name = j_str(profile, "args_variable");
	const struct variable *variable = name ? container_variable(container, name) : NULL;
	char *recipe = text("%s", either(j_str(container->source.build, "content"), ""));

	if (variable && (!variable->value || contains(variable->value, option)))
		return true;
	FOREACH_LINE(line, container->entrypoint.written ? NULL : recipe)
		if (startswith(line, "ENTRYPOINT") && contains(line, option))
			return true;
	return false;
}

const char *container_first_program(const struct container *container, const json_t *image)
{
	const char *entrypoint = setting_text(&container->entrypoint);

	if (entrypoint && *entrypoint)
		return entrypoint;
	if (!entrypoint && j_at(j_get(image, "entrypoint"), 0))
		return j_at(j_get(image, "entrypoint"), 0);
	if (container->command.n > 0)
		return setting_text(container->command.items[0]);
	return entrypoint ? NULL : j_at(j_get(image, "command"), 0);
}

const char *container_image_name(const struct container *container)
{
	const char *name = container->image.value;

	if (!container->image.written && container->source.project)
		return text("%s-%s", j_show(container->source.project, "name"), container->name);
	if (!name || image_reference_fault(name) ||
	    (container->format == &quadlet_format && in_globs("*.image,*.build", name)))
		return NULL;
	return name;
}
