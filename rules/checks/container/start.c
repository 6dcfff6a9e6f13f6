/*
 * Checks that the runtime will create and start the container. The runtime's own answers are used
 * wherever they are available.
 */
#include "rules/checks/container/start.h"

#include "lib/formats/image-reference.h"
#include "lib/quote.h"
#include "rules/checks/quadlet/quadlet.h"
#include "rules/container/commands.h"
#include "rules/container/compose/compose.h"
#include "rules/container/local-image.h"
#include "rules/judge.h"
#include "rules/user-files.h"

/* Transport prefixes that Podman accepts in an image name. */
#define TRANSPORTS \
	"docker://*,docker-archive:*,docker-daemon:*,oci:*,oci-archive:*,dir:*,containers-storage:*"

/* For each image architecture, the "uname -m" values of the machines that can run it. */
static const struct {
	const char *image, *machines;
} architectures[] = {
	{ "amd64", "x86_64" },
	{ "arm64", "aarch64" },
	{ "386", "x86_64 i686" },
	{ "arm", "aarch64 armv7l armv6l" },
};

static bool is_written_container(const struct binding *binding)
{
	return binding->host->runtime->containers && !binding_is_planned(binding) &&
	       !binding->container->source.state;
}

static bool has_schema_fault(const struct container *container)
{
	FOREACH_ITEM(fault, container->faults)
		if (fault->by_schema)
			return true;
	return false;
}

static struct origin origin_of_refusal(const struct container *container, const char *reason)
{
	json_auto_t *words = j_split(reason, " \"',");

	if (container->source.project)
		return compose_origin_of_error(container->source.project, reason);
	FOREACH_ITEM(given, container->options)
		if (j_has(words, text("--%s", given->option)))
			return given->setting.origin;
	return container->origin;
}

static void judge_verdict(const struct binding *binding, struct findings *out)
{
	const json_t *verdict = j_get(binding->surroundings.seen, "verdict");
	const struct container *container = binding->container;

	/*
	 * If our copy of Compose's schema finds faults, unit.syntax reports them with their lines.
	 */
	if (!j_false(verdict, "accepted") || has_schema_fault(container))
		return;

	const struct origin origin = origin_of_refusal(container, j_show(verdict, "reason"));

	fix(fail(at_origin(out, &origin), "%s refuses %s: %s", j_show(verdict, "by"),
		 container->source.project ? "the project" : "the options",
		 j_show(verdict, "reason")),
	    "", "correct that; \"%s %s\" %s", binding->host->runtime->name,
	    container->source.project ? "compose config" : "run --help",
	    container->source.project ? "checks the result" : "lists the options");
}

static void judge_architecture(const struct binding *binding, struct findings *out,
			       const json_t *image)
{
	const char *machine = j_str(binding->host->census, "host.machine");

	FOREACH_ROW(row, architectures)
		if (machine && j_is(image, "architecture", row->image) &&
		    !in_words(row->machines, machine))
			fix(about_question(fail(out,
						"the image is built for %s, and this host is %s",
						row->image, machine),
					   &question_code),
			    "", "pull or build the image for this host's architecture");
}

static void judge_image(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;
	const json_t *image = j_get(binding->surroundings.seen, "image");
	const struct setting *pull = container_option(container, "pull");
	const char *name = container->image.value,
		   *fault = name && *name ? image_reference_fault(name) : NULL;

	at_origin(out, &container->image.origin);
	if (fault && is_written_container(binding) && !container_option(container, "rootfs") &&
	    !in_globs(TRANSPORTS ",*.image,*.build", name) && !is_misquoted(container, name))
		fix(fail(out, "\"%s\" is parsed as the image name, but is not a valid one: %s",
			 name, fault),
		    "",
		    "correct the name, and make sure that the image is the first argument that is not an option");
	else if (j_false(image, "exists") && pull && streq(pull->value, "never") &&
		 !container->source.build)
		fix_command(
			fix(fail(out, "%s does not have the image %s, and %s forbids pulling it",
				 binding->host->runtime->title, name, pull->origin.text),
			    "", "pull or build it"),
			"%s pull %s", client_command(binding->host),
			shell_quote(either(name, "IMAGE")));
	else
		judge_architecture(binding, out, image);
}

static void judge_prerequisites(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;

	J_FOREACH(seen, j_get(binding->surroundings.seen, "prerequisites")) {
		const struct prerequisite *needed = container->prerequisites.items[J_INDEX(seen)];

		/* The unit may create the network or volume first, or wait for a unit that does. */
		if (j_false(seen, "exists") && !container->preparation && container->after.n == 0)
			fix_command(
				fix(fail(at_origin(out, &needed->origin), "%s has no %s %s",
					 binding->host->runtime->title, needed->kind, needed->name),
				    "", "correct the name, or create the %s", needed->kind),
				"%s %s create %s", client_command(binding->host), needed->kind,
				shell_quote(needed->name));
	}
}

/*
 * Returns why the program that reads the definition (Quadlet, Compose, Docker or Podman) has not
 * confirmed it, or NULL if there is nothing left to confirm.
 */
static const char *why_unconfirmed(const struct binding *binding)
{
	const struct container *container = binding->container;
	const json_t *verdict = j_get(binding->surroundings.seen, "verdict");

	if (binding_is_planned(binding))
		return NULL;
	if (container->format == &quadlet_format && !generator_accepted(container->source.document))
		return "the Quadlet generator has not accepted it";
	if (verdict && !j_true(verdict, "accepted"))
		return either(j_str(verdict, "problem"), "its definition is refused");
	return container->source.project && !verdict ?
		       "Docker Compose is not available to validate the file" :
		       NULL;
}

/*
 * Returns why the runtime may lack the image, a network or a volume, or why an existing container
 * is in the way. Returns NULL if everything is known to be in place.
 */
static const char *why_store_is_uncertain(const struct binding *binding)
{
	const struct container *container = binding->container;
	const json_t *seen = binding->surroundings.seen, *image = j_get(seen, "image");
	const char *title = binding->host->runtime->title;

	if (j_false(image, "exists"))
		return text("the image %s has not been pulled or built yet",
			    container_image_name(container));
	if (!j_true(image, "exists"))
		return text("whether %s has the image is unknown", title);
	J_FOREACH(needed, j_get(seen, "prerequisites"))
		if (!j_true(needed, "exists"))
			return text("%s may not have the %s %s", title,
				    container->prerequisites.items[J_INDEX(needed)]->kind,
				    container->prerequisites.items[J_INDEX(needed)]->name);
	if (j_is(seen, "namesake.status", "restarting"))
		return text("its container %s keeps restarting; \"tts-preflight status\" says why",
			    container->instance.value);
	if (container->format == &command_format && j_get(seen, "namesake") &&
	    !container_option(container, "replace"))
		return text("a container named %s exists, and has to be removed first",
			    container->instance.value);
	return NULL;
}

/*
 * Adds a failure for each obstacle that is sure to prevent the start, and sets `*ret_refused` if
 * there is any. Returns the first uncertain obstacle, or NULL.
 */
static const struct obstacle *report_refusals(const struct obstacles *obstacles,
					      struct findings *out, bool *ret_refused)
{
	const struct obstacle *doubt = NULL;

	FOREACH_ITEM(obstacle, obstacles->list) {
		if (obstacle->remedy)
			fix(fail(at_origin(out, &obstacle->origin), "%s", obstacle->message), "",
			    "%s", obstacle->remedy);
		else
			doubt = doubt ?: obstacle;
		*ret_refused |= obstacle->remedy != NULL;
	}
	return doubt;
}

/*
 * Checks a service without a container. A generated one can pass, because its ExecStartPre= check
 * and install.sh cover everything that it sets.
 */
static void judge_plain_service(const struct binding *binding, struct findings *out)
{
	const char *program = container_program(binding->container);

	if (binding->container->gate && j_true(binding_path(binding, program), "exists"))
		decides(pass(out, "it is a generated unit, and its program %s exists", program),
			BASIS_INFERRED);
	else
		leaves_open(skip(out, "only a real start can test a service without a container"));
}

static void judge_start(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;
	struct obstacles obstacles = { 0 };
	bool refused = false;

	if (container->source.state) {
		if (j_is(container->source.state, "status", "running"))
			decides(pass(out, "it is running"), BASIS_OBSERVED);
		else if (j_is(container->source.state, "status", "restarting"))
			fix_command(fix(decides(fail(out, "it keeps restarting"), BASIS_OBSERVED),
					"", "find the cause in its log"),
				    "tts-preflight status %s", shell_quote(container->name));
		return;
	}
	if (!binding->host->runtime->containers) {
		judge_plain_service(binding, out);
		return;
	}
	find_obstacles_in_image(&obstacles, binding);
	find_obstacles_in_options(&obstacles, binding);

	const struct obstacle *doubt = report_refusals(&obstacles, out, &refused);
	const char *open =
		binding->surroundings.seen ?
			why_unconfirmed(binding) ?: why_store_is_uncertain(binding) :
			"a saved census does not record the runtime's images, networks and volumes";

	if (refused)
		return;
	if (open)
		leaves_open(skip(at_origin(out, NULL), "%s", open));
	else if (doubt)
		leaves_open(skip(at_origin(out, &doubt->origin), "%s", doubt->message));
	else
		pass(at_origin(out, NULL), "%s has its image, and %s",
		     binding->host->runtime->title,
		     container->source.project ? "Compose accepts it" : "accepts its settings");
}

const struct rule start_rules[] = {
	{ "runtime.definition",
	  &question_starts,
	  RULE_WRITTEN,
	  { .binding = judge_verdict },
	  .obsoletes = "runtime.start" },
	{ "runtime.image", &question_starts, RULE_CONTAINER, { .binding = judge_image } },
	{ "runtime.resources",
	  &question_starts,
	  RULE_CONTAINER,
	  { .binding = judge_prerequisites } },
	{ "runtime.start",
	  &question_starts,
	  RULE_CONTAINER | RULE_INSPECTS,
	  { .binding = judge_start },
	  "log.entrypoint" },
	{},
};
