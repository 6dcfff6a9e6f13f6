/* Can Podman run this account's Quadlet units at all? */
#include <inttypes.h>

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/quadlet/keys.h"
#include "rules/judge.h"

#define SUBORDINATE_IDS 65536

static void judge_version(const struct plan *plan, struct findings *out)
{
	const char *version = j_str(plan->host.census, "podman.version");

	out->device = NULL;
	if (!plan->host.runtime->containers)
		return;
	if (j_false(plan->host.census, "podman.installed"))
		fix_install(
			fail(out, "Podman is not installed; for a bare binary, say --no-container"),
			&plan->host, "podman");
	else if (version_below(version, QUADLET_SINCE))
		fix(fail(out, "Podman %s has no Quadlet, so it ignores .container files", version),
		    "root", "upgrade to Podman " QUADLET_SINCE " or later");
	else if (version_from(version, QUADLET_SINCE))
		pass(out, "Podman %s has Quadlet", version);
	else
		unknown(out,
			"Podman's version is unknown (%s), so units keep to the keys of " QUADLET_SINCE,
			either(j_str(census_probe(plan->host.census, "podman"), "reason"),
			       "not in the census"));
}

static void judge_linger(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	if (!plan->host.user)
		return;
	if (j_true(plan->host.service, "linger"))
		pass(out, "%s's services run with nobody logged in", plan->host.user);
	else if (j_false(plan->host.service, "linger"))
		fix_command(
			fix(fail(out,
				 "%s does not linger, so its services stop at logout and do not start at boot",
				 plan->host.user),
			    "root", "let it linger"),
			"sudo loginctl enable-linger %s", shell_quote(plan->host.user));
	else
		unknown(out,
			"the census does not describe %s, so whether it lingers and has subordinate ids is unknown",
			plan->host.user);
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
		unknown(out, "nsswitch.conf takes subordinate ids from %s, which was not asked",
			j_show(plan->host.service, "subid_source"));
	else
		fix_command(
			fix(fail(out, "%s has no range in %s, so images cannot be unpacked",
				 plan->host.user, j_join(lacking, " or ")),
			    "root",
			    "give it one; if it has run Podman before, it must then run \"podman system migrate\", which stops its containers"),
			"sudo usermod%s %s", options, shell_quote(plan->host.user));
}

const struct rule podman_rules[] = {
	{ "podman.version",
	  RULE_CHECK,
	  { .plan = judge_version },
	  "Podman is installed, and new enough to have Quadlet." },
	{ "podman.linger",
	  RULE_CHECK | RULE_CONTAINER,
	  { .plan = judge_linger },
	  "The account lingers. Otherwise its user manager, and the engine with it, runs only while somebody is logged in." },
	{ "podman.subids",
	  RULE_CHECK | RULE_CONTAINER,
	  { .plan = judge_subids },
	  "The account has ranges in /etc/subuid and /etc/subgid, without which rootless Podman cannot unpack an image." },
	{},
};
