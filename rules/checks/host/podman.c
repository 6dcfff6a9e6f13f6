/* Checks that Podman is installed and set up to run the Quadlet units of the service's account. */
#include <inttypes.h>

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/container/advice.h"
#include "rules/container/quadlet/keys.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define SUBORDINATE_IDS 65536
#define PASTA_SINCE version_threshold("podman_pasta")
#define NO_LINGER \
	"lingering is off for user %s, so the user's services stop at logout and do not start at boot"

static void judge_version(const struct plan *plan, struct findings *out)
{
	const char *version = j_str(plan->host.census, "podman.version");

	out->device = NULL;
	if (j_false(plan->host.census, "podman.installed"))
		fix_install(
			fail(out,
			     "Podman is not installed; if the engine needs no container, pass --runtime none"),
			&plan->host, "podman");
	else if (version_below(version, QUADLET_SINCE))
		fix(fail(out, "Podman %s has no Quadlet, so it ignores .container files", version),
		    "root", "upgrade to Podman " QUADLET_SINCE " or later");
	else if (version_at_least(version, QUADLET_SINCE))
		pass(out, "Podman %s has Quadlet", version);
	else
		settled_by(
			unknown(out,
				"Podman's version is unknown (%s), so units use only the keys of Podman " QUADLET_SINCE,
				either(j_str(census_probe(plan->host.census, "podman"), "reason"),
				       "not in the census")),
			"podman --version");
}

static void fix_linger(json_t *finding, const char *user)
{
	fix_command(fix(finding, "root", "enable lingering"), "sudo loginctl enable-linger %s",
		    shell_quote(user));
}

static void judge_linger(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	if (!plan->host.user)
		return;
	if (j_true(plan->host.service, "linger"))
		pass(out, "lingering is on for user %s", plan->host.user);
	else if (j_false(plan->host.service, "linger"))
		fix_linger(fail(out, NO_LINGER, plan->host.user), plan->host.user);
	else
		settled_by(
			unknown(out,
				"the census does not describe user %s, so lingering and subordinate ids cannot be checked",
				plan->host.user),
			text("tts-preflight check --user %s", shell_quote(plan->host.user)));
}

/*
 * An existing unit still works while its user is logged in, so audit only warns here, whereas check
 * fails.
 */
static void judge_written_linger(const struct binding *binding, struct findings *out)
{
	const char *user = binding->host->user;

	if (!binding_is_planned(binding) && user && binding->container->service &&
	    binding->container->wanted_by.written && j_false(binding->host->service, "linger"))
		fix_linger(leaves_open(warn(out, NO_LINGER, user)), user);
}

static void judge_subids(const struct plan *plan, struct findings *out)
{
	static const char *const files[] = { "subuid", "subgid" };
	json_auto_t *lacking = json_array();
	const char *options = "";

	out->device = NULL;
	if (!plan->host.user || !plan->host.service)
		return;
	FOREACH_ROW(file, files) {
		const json_t *ids = j_get(plan->host.service, *file);
		int64_t first = max64(j_int(ids, "first_free"), 100000);

		if (j_int(ids, "count") < 0) {
			unknown(out, "/etc/%s could not be read", *file);
			return;
		}
		if (j_int(ids, "count") == 0) {
			j_add_str(lacking, text("/etc/%s", *file));
			options = text("%s --add-%ss %" PRId64 "-%" PRId64, options, *file, first,
				       first + SUBORDINATE_IDS - 1);
		}
	}
	if (json_array_size(lacking) == 0)
		pass(out, "%s has subordinate ids", plan->host.user);
	else if (!j_is(plan->host.service, "subid_source", "files"))
		settled_by(
			unknown(out,
				"nsswitch.conf takes subordinate ids from %s, which was not queried",
				j_show(plan->host.service, "subid_source")),
			text("getsubids %s", shell_quote(plan->host.user)));
	else
		fix_command(
			fix(fail(out,
				 "user %s has no subordinate id range in %s, so images cannot be unpacked",
				 plan->host.user, j_join(lacking, " or ")),
			    "root",
			    "add a range; if the user has run Podman before, then run \"podman system migrate\" as that user, which stops the user's containers"),
			"sudo usermod%s %s", options, shell_quote(plan->host.user));
}

/* Returns the command that runs "podman info" as the service's account. */
static const char *podman_info(const struct host *host)
{
	return host->user ? text("sudo -i -u %s podman info", shell_quote(host->user)) :
			    "sudo podman info";
}

static void judge_configuration(const struct binding *binding, struct findings *out)
{
	const struct host *host = binding->host;
	const json_t *podman = host_runtime_facts(host), *error = j_get(podman, "config_error");
	const char *file = j_show(error, "file"), *message = j_show(error, "message");
	const char *runtime = j_show(podman, "runtime");

	if (!host->service || !j_true(podman, "installed"))
		return;
	if (j_true(error, "refused")) {
		fix(fail(out, "Podman cannot start any container, because it cannot use %s: %s",
			 file, message),
		    startswith(file, j_show(host->service, "home")) ? "" : "root", "correct %s",
		    file);
	} else if (error) {
		settled_by(unknown(out, "cannot determine how Podman reads %s: %s", file, message),
			   podman_info(host));
	} else if (j_false(podman, "runtime_installed") &&
		   !binding->container->oci_runtime.written) {
		json_t *finding = fail(out, "%s chooses the runtime %s, which was not found",
				       j_show(podman, "runtime_source"), runtime);

		if (in_words("crun runc", runtime) && !j_has(j_get(podman, "programs"), runtime))
			fix_install(finding, host, runtime);
		fix(finding, "", "remove the \"runtime\" key from %s",
		    j_show(podman, "runtime_source"));
	}
}

/* Returns the network's name or mode without its options, or NULL if it is unknown. */
static const char *network_of(const struct binding *binding)
{
	const struct setting *own = &binding->container->network;
	const json_t *podman = host_runtime_facts(binding->host);
	const char *network = own->value;

	if (!own->written)
		network = j_str(podman, "netns");
	return network ? text("%.*s", (int)strcspn(network, ":"), network) : NULL;
}

static void found_no_helper(const struct binding *binding, struct findings *out, const char *helper)
{
	const struct host *host = binding->host;
	json_t *finding = fail(
		at_origin(out, &binding->container->network.origin),
		"%s is not installed, so a rootless container gets no network and does not start",
		helper);

	fix_install(finding, host, streq(helper, "pasta") ? "passt" : helper);
	fix(finding, "", "use the host's network: %s",
	    binding_is_planned(binding) ? "--network host" :
					  setting_line(binding, SETTING_NETWORK, "host"));
}

static void judge_network(const struct binding *binding, struct findings *out)
{
	const json_t *podman = host_runtime_facts(binding->host);
	const json_t *programs = j_get(podman, "programs");
	const char *network = network_of(binding), *helper = j_str(podman, "network_helper");
	bool before_pasta = version_below(host_runtime_version(binding->host), PASTA_SINCE);

	/*
	 * A container in a pod, or in another container's network, starts no network helper of its
	 * own.
	 */
	if (!binding->host->user || !j_true(podman, "installed") || !programs || !network ||
	    binding->container->pod.written ||
	    in_globs("host,none,ns,container,*.container", network))
		return;
	if (in_words("pasta slirp4netns", network))
		helper = network;
	else if (before_pasta && (!helper || !in_words("private default", network)))
		helper = "slirp4netns";
	else if (!helper && !j_has(programs, "slirp4netns"))
		helper = "pasta";
	if (in_words("pasta slirp4netns", helper) && !j_has(programs, helper))
		found_no_helper(binding, out, helper);
}

static const char *newuidmap_package(const struct host *host)
{
	if (j_is(host->census, "host.distribution", "debian"))
		return "uidmap";
	return j_is(host->census, "host.distribution", "fedora") ? "shadow-utils" : "shadow";
}

static void judge_id_helper(const struct binding *binding, struct findings *out)
{
	const struct host *host = binding->host;
	const json_t *podman = host_runtime_facts(host), *programs = j_get(podman, "programs");

	if (host->user && j_true(podman, "installed") && programs &&
	    !j_has(programs, "newuidmap") && j_int(host->service, "subuid.count") > 0)
		fix_install(
			fail(out,
			     "newuidmap is not installed, so Podman cannot use the subordinate ids of %s",
			     host->user),
			host, newuidmap_package(host));
}

const struct rule podman_rules[] = {
	{ "podman.version",
	  &question_starts,
	  RULE_PODMAN | RULE_PROPOSAL,
	  { .plan = judge_version } },
	{ "podman.linger",
	  &question_starts,
	  RULE_CONTAINER | RULE_PODMAN | RULE_PROPOSAL,
	  { .plan = judge_linger, .binding = judge_written_linger } },
	{ "podman.subids",
	  &question_starts,
	  RULE_CONTAINER | RULE_PODMAN,
	  { .plan = judge_subids } },
	{ "podman.newuidmap",
	  &question_starts,
	  RULE_CONTAINER | RULE_PODMAN,
	  { .binding = judge_id_helper } },
	{ "podman.config",
	  &question_starts,
	  RULE_CONTAINER | RULE_PODMAN,
	  { .binding = judge_configuration } },
	{ "podman.network",
	  &question_starts,
	  RULE_CONTAINER | RULE_PODMAN,
	  { .binding = judge_network } },
	{},
};
