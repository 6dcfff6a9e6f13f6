/* Can the service, as against whoever runs this program, open the nodes that its backend needs? */
#include "lib/census/describe.h"
#include "lib/quote.h"
#include "rules/judge.h"

static bool opens_with(const struct plan *plan, const json_t *node, const json_t *groups)
{
	struct credentials who = plan_credentials(plan, groups);

	return permission_granted(node, &who, "rw");
}

/* The first node that opens through one of the account's supplementary groups, and only so. */
static const json_t *node_behind_group(const struct plan *plan, const json_t *lacking)
{
	J_FOREACH(node, plan->nodes)
		if (plan->host.user &&
		    opens_with(plan, node, j_get(plan->host.service, "groups")) &&
		    !opens_with(plan, node, lacking))
			return node;
	return NULL;
}

/* A unit of the user's own is mended in place, by the audit's fixes, and not generated again. */
static bool is_generated(const struct plan *plan)
{
	return !j_get(plan->observations, "unit");
}

static void offer_acl(const struct plan *plan, json_t *finding)
{
	if (!device_needs_cdi(plan->device) && is_generated(plan))
		fix(finding, "root",
		    "generate with --access acl, and run its install.sh (stops nothing)");
}

static void fix_closed_node(const struct plan *plan, json_t *finding, const json_t *node)
{
	const char *group = j_str(node, "group");

	if (permission_group_serves(node) &&
	    !j_find_int(j_get(plan->host.service, "groups"), "", j_int(node, "gid"))) {
		json_t *way = fix(finding, "root", "add %s to %s%s", plan->host.user, group,
				  j_false(plan->host.service, "manager.running") ?
					  "" :
					  ", and restart its user manager");

		fix_command(way, "sudo usermod -aG %s %s", shell_quote(group),
			    shell_quote(plan->host.user));
		fix_restart_manager(way, plan);
	} else if (permission_group_serves(node)) {
		if (is_generated(plan))
			fix(finding, "",
			    "keep the account's groups in the container: generate with --access group");
	} else if (device_needs_cdi(plan->device)) {
		fix(finding, "root reboot",
		    "drop the NVreg_DeviceFile options of the nvidia module, which close its nodes");
	}
	offer_acl(plan, finding);
}

static const char *why_closed(const struct plan *plan, const json_t *node)
{
	struct credentials who = plan_credentials(plan, NULL);

	who.seated = true;
	if (permission_granted(node, &who, "rw"))
		return "its ACL comes from a seat login, and goes with the logout";
	if (!permission_group_serves(node))
		return "it has no group that the account could join";
	if (!j_find_int(j_get(plan->host.service, "groups"), "", j_int(node, "gid")))
		return text("%s is not in the group %s", plan->host.user, j_str(node, "group"));
	return "the container does not keep the account's groups";
}

static void judge_one_node(const struct plan *plan, struct findings *out, const json_t *node)
{
	const char *who = either(plan->host.user, "root"), *what = describe_file(node);
	bool pending = in_words("acl world", plan->request->access) &&
		       streq(plan->request->access, plan->access) && !plan->request->gate;
	json_t *finding;

	if (permission_mode(node) < 0) {
		finding = unknown(out, "the permissions of %s could not be read",
				  j_show(node, "path"));
	} else if (opens_with(plan, node, j_get(plan->host.service, "groups"))) {
		finding = pass(out, "%s may open %s", who, what);
	} else if (plan->host.user && !j_get(plan->host.service, "groups")) {
		finding = unknown(
			out,
			"the census does not describe %s, so whether it may open %s is unknown",
			who, what);
	} else if (pending) {
		finding = warn(out, "%s cannot open %s until the generated udev rule is installed",
			       who, what);
		fix(finding, "root", "run the generated install.sh");
	} else {
		finding = fail(out, "%s cannot open %s: %s", who, what, why_closed(plan, node));
		fix_closed_node(plan, finding, node);
	}
	j_set(evidence(finding), "node", (json_t *)node);
}

static void judge_node(const struct plan *plan, struct findings *out)
{
	J_FOREACH(node, plan->nodes)
		if (!j_false(node, "present"))
			judge_one_node(plan, out, node);
}

static void judge_manager_groups(const struct plan *plan, struct findings *out)
{
	const json_t *held = j_get(plan->host.service, "manager.groups");
	const json_t *stale = node_behind_group(plan, held);

	if (!node_behind_group(plan, NULL))
		return;
	if (j_false(plan->host.service, "manager.running")) {
		pass(out,
		     "the user manager is not running, and will start with the account's groups");
	} else if (!held) {
		unknown(out, "the groups of %s's user manager could not be read", plan->host.user);
	} else if (!stale) {
		pass(out, "the user manager has the groups that the nodes need");
	} else {
		/* A bare binary may be started from a fresh login instead. */
		json_t *finding = found(out, plan->container ? "fail" : "warn",
					"%s joined \"%s\" after its systemd manager started",
					plan->host.user, j_show(stale, "group"));

		fix_restart_manager(fix(finding, "root", "restart the user manager"), plan);
		offer_acl(plan, finding);
	}
}

static void fix_runtime(const struct plan *plan, json_t *finding)
{
	const char *source = j_str(plan->host.census, "podman.runtime_source");

	if (!j_has(j_get(plan->host.census, "podman.programs"), "crun"))
		fix_install(finding, &plan->host, "crun");
	if (!source)
		return;

	json_t *way = j_get(finding, "fix");
	if (!way)
		way = fix(
			finding, "root",
			"make crun the runtime in %s (for every container that is started from then on)",
			source);
	fix_command(
		way,
		"sudo sed -i -E 's/^([[:space:]]*(engine[.])?runtime[[:space:]]*=).*/\\1 \"crun\"/' %s",
		shell_quote(source));
}

static void judge_runtime(const struct plan *plan, struct findings *out)
{
	const char *runtime = j_str(plan->host.census, "podman.runtime");

	if (!plan->host.user || !plan->identity.groups || !plan->host.service)
		return;

	bool needs_groups = false;
	J_FOREACH(node, plan->nodes)
		needs_groups |= j_get(node, "mode") && !opens_with(plan, node, NULL);
	if (!needs_groups)
		return;
	if (startswith(runtime, "crun")) {
		pass(out, "crun keeps the account's groups in the container");
	} else if (startswith(runtime, "runc")) {
		json_t *finding = fail(
			out,
			"Podman runs containers with runc, which drops the account's groups without a word; only crun honours keep-groups");

		fix_runtime(plan, finding);
		offer_acl(plan, finding);
	} else {
		unknown(out, "Podman's runtime is %s, and only crun is known to honour keep-groups",
			either(runtime, "unknown"));
	}
}

static void judge_selinux(const struct plan *plan, struct findings *out)
{
	/* By the node's type in the policy. container_use_devices allows them all. */
	static const struct {
		const char *nodes, *boolean;
	} booleans[] = {
		{ "render accel", "container_use_dri_devices" },
		{ "nvidia nvidiactl nvidia-uvm", "container_use_xserver_devices" },
	};
	const json_t *values = j_get(plan->host.census, "host.selinux.booleans");
	json_auto_t *off = json_array();
	const char *blocked = NULL;

	if (!j_is(plan->host.census, "host.selinux.mode", "enforcing") ||
	    json_array_size(plan->nodes) == 0)
		return;
	J_FOREACH(node, plan->nodes) {
		const char *boolean = "container_use_devices";

		FOREACH_ROW(row, booleans)
			if (in_words(row->nodes, j_str(node, "type")) &&
			    j_get(values, row->boolean))
				boolean = row->boolean;
		if (!j_true(values, boolean) && !j_true(values, "container_use_devices")) {
			j_add_once(off, boolean);
			blocked = either(blocked, j_show(node, "path"));
		}
	}
	if (!blocked)
		pass(out, "SELinux lets containers use these nodes");
	else if (!j_get(values, j_at(off, 0)))
		unknown(out, "SELinux is enforcing, and its boolean %s could not be read",
			j_at(off, 0));
	else
		fix_command(fix(fail(out, "SELinux keeps containers from %s: %s is off", blocked,
				     j_join(off, " and ")),
				"root", "turn it on"),
			    "sudo setsebool -P %s=on", j_join(off, "=on "));
}

const struct rule access_rules[] = {
	{ "access.node",
	  RULE_CHECK | RULE_GATE,
	  { .plan = judge_node },
	  "The service's account may read and write every node that the backend needs, by owner, mode or ACL. A user's ACL on a node that udev tags uaccess comes from a seat login, and does not count." },
	{ "access.manager-groups",
	  RULE_CHECK | RULE_GATE,
	  { .plan = judge_manager_groups },
	  "The running user manager has the group that opens the node. Units inherit the manager's groups, which are fixed when it starts, so a new member's shell works while its units do not. Neither daemon-reload nor SupplementaryGroups= helps." },
	{ "access.runtime",
	  RULE_CHECK | RULE_GATE | RULE_CONTAINER,
	  { .plan = judge_runtime },
	  "Where the node opens through a group, Podman's runtime is crun. runc accepts keep-groups and drops the groups anyway." },
	{ "access.selinux",
	  RULE_CHECK | RULE_CONTAINER,
	  { .plan = judge_selinux },
	  "Under an enforcing SELinux, the boolean that lets containers use this type of node is on." },
	{},
};
