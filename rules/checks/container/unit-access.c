#include "rules/checks/container/unit-access.h"

#include "lib/census/describe.h"
#include "lib/number.h"
#include "rules/container/quadlet-keys.h"
#include "rules/judge.h"
#include "rules/plan/launch.h"
#include "rules/written.h"

const char *keep_groups_line(const struct plan *plan)
{
	return quadlet_has_key(j_str(plan->host.census, "podman.version"), "GroupAdd") ?
		       "GroupAdd=keep-groups" :
		       "PodmanArgs=--group-add=keep-groups";
}

static bool escapes_selinux(const json_t *view)
{
	J_FOREACH(option, j_get(view, "options")) {
		const char *value = j_str(option, "value");

		if (j_is(option, "option", "privileged") ||
		    (j_is(option, "option", "label") && !in_globs("[Ff]alse,[Nn]o,0,off", value)) ||
		    (j_is(option, "option", "security-opt") &&
		     in_globs("label[=:]disable,label[=:]type:*", value)))
			return true;
	}
	return false;
}

/* A new shallow copy of the census, with the runtime that the unit asks for. */
static json_t *with_own_runtime(const struct plan *plan)
{
	const char *runtime = path_name(j_str(view_option(view_of(plan), "runtime"), "value"));
	json_t *census = json_copy(plan->host.census);

	if (runtime && j_get(census, "podman")) {
		json_object_set_new(census, "podman", json_copy(j_get(census, "podman")));
		j_set_str(j_get(census, "podman"), "runtime", runtime);
		j_set_null(j_get(census, "podman"), "runtime_source");
	}
	return census;
}

/* With no user namespace the host's group ids hold inside, but a name is looked up in the image. */
static void judge_rootful(const struct plan *plan, struct findings *out, const json_t *node)
{
	json_auto_t *groups = json_array();
	const json_t *named = NULL;

	FOREACH_PODMAN_OPTION(option, view_of(plan), "group-add") {
		json_array_append_new(groups,
				      json_integer(parse_number(j_str(option, "value"), 10)));
		if (j_is(node, "group", j_str(option, "value")))
			named = option;
	}

	struct credentials who = { UNKNOWN, j_int(view_of(plan), "identity.gid"), groups };
	const char *line =
		text(quadlet_has_key(j_str(plan->host.census, "podman.version"), "GroupAdd") ?
			     "GroupAdd=%s" :
			     "PodmanArgs=--group-add=%s",
		     j_show(node, "gid"));

	if (permission_granted(node, &who, "rw"))
		pass(out, "the container's user may open %s", describe_file(node));
	else if (named)
		fix_line(unknown(at(out, named),
				 "%s opens %s only if the image gives that group the host's id",
				 option_text(named), describe_file(node)),
			 "", line, "in its place");
	else if (permission_group_serves(node))
		fix_line(fail(out, "the container's user is not root, and cannot open %s",
			      describe_file(node)),
			 "", line, "under [Container]");
	else
		fix_line(fail(out, "only root can open %s, and the container's user is another",
			      describe_file(node)),
			 "", "User=0", "under [Container]");
}

/* Whether the install.sh beside a generated unit has yet to put the account in a node's group. */
static bool will_join(const struct plan *plan, const json_t *node)
{
	const json_t *view = view_of(plan), *groups = j_get(plan->host.service, "groups");

	return j_true(view, "unit.installer") && j_is(view, "gate.access", "group") &&
	       plan->identity.groups && groups && permission_group_serves(node) &&
	       !j_find_int(groups, "", j_int(node, "gid"));
}

static void judge_joining(const struct plan *plan, struct findings *out, const json_t *node)
{
	if (j_false(plan->host.service, "manager.running"))
		pass(out, "%s may open %s once install.sh has added it to that group",
		     plan->host.user, describe_file(node));
	else
		fix_restart_manager(
			fix(warn(out,
				 "%s is not yet in the group of %s; install.sh adds it, but its running manager will still lack the group",
				 plan->host.user, describe_file(node)),
			    "root", "run install.sh, then restart the user manager"),
			plan);
}

/* Judges a node that the access rules would misjudge. Returns whether it was one. */
static bool judge_apart(const struct plan *plan, struct findings out, const json_t *node)
{
	struct credentials who = plan_credentials(plan, j_get(plan->host.service, "groups"));
	struct credentials account = { j_int(plan->host.service, "uid"),
				       j_int(plan->host.service, "gid"), who.groups };
	struct credentials nobody = { UNKNOWN, UNKNOWN, who.groups };

	out.rule = "access.node";
	out.device = plan->device;
	if (permission_mode(node) < 0)
		return false;
	if (j_true(view_of(plan), "identity.unsure") && permission_granted(node, &account, "rw") &&
	    !permission_granted(node, &nobody, "rw"))
		unknown(&out,
			"%s opens only for %s itself, and the unit does not tell whether the container runs as that account",
			describe_file(node), either(plan->host.user, "root"));
	else if (!plan->host.user && !plan->identity.user)
		judge_rootful(plan, &out, node);
	else if (!permission_granted(node, &who, "rw") && will_join(plan, node))
		judge_joining(plan, &out, node);
	else
		return false;
	return true;
}

/* The access rules mend the host. These mend the unit, or open just this node. */
static void add_fixes(const struct plan *plan, json_t *finding)
{
	const json_t *node = j_get(finding, "evidence.node");
	json_t *way = j_get(finding, "fix");
	bool by_group = permission_group_serves(node) && !plan->identity.groups;

	if (!node)
		node = json_array_get(plan->nodes, 0);
	if (by_group && way)
		j_set_str(way, "summary",
			  text("write %s under [Container]; %s", keep_groups_line(plan),
			       j_str(way, "summary")));
	else if (by_group)
		way = fix_line(finding, "", keep_groups_line(plan), "under [Container]");
	if (by_group)
		j_set_str(way, "line", keep_groups_line(plan));
	if (device_needs_cdi(plan->device))
		return;

	/* A seat's logout takes users out of an ACL, but no group. */
	bool as_group = j_true(plan->host.service, "private_group");
	way = fix(finding, "root", "open the node to %s by an ACL%s (stops nothing)",
		  plan->host.user,
		  plan->identity.user && plan->identity.group ?
			  "" :
			  ", and run the container as its root, or with UserNS=keep-id");
	fix_udev_rule(way, path_name(launch_link(plan->unit, j_show(plan->device, "kind"))),
		      plan->device, node,
		      text("%sRUN+=\"/usr/bin/setfacl -m %c:%s:rw $devnode\"",
			   as_group ? "" : "TAG-=\"uaccess\", ", as_group ? 'g' : 'u',
			   j_show(plan->host.service, as_group ? "gid" : "uid")));
}

static void judge_target(struct plan plan, struct findings out, const json_t *target)
{
	const json_t *view = view_of(&plan), *reach = view_reached(view, j_get(target, "device"));
	json_auto_t *needed = target_nodes(target), *nodes = json_array();
	size_t first = json_array_size(out.list);

	plan.device = out.device = j_get(target, "device");
	plan.backend = backend_by_name(j_str(target, "backend"));
	plan.nodes = nodes;
	at(&out,
	   j_get(reach, "pass") ? j_get(reach, "pass") : json_array_get(j_get(view, "passes"), 0));
	J_FOREACH(node, needed)
		if (j_false(node, "present") || !judge_apart(&plan, out, node))
			json_array_append(nodes, node);
	FOREACH_RULE(rule) {
		struct findings own = out;

		own.rule = rule->id;
		if (startswith(rule->id, "nvidia.") ?
			    j_true(reach, "cdi") :
			    startswith(rule->id, "access.") &&
				    !(streq(rule->id, "access.selinux") && escapes_selinux(view)))
			rule->judge.plan(&plan, &own);
	}
	for (json_t *finding; (finding = json_array_get(out.list, first)); first++) {
		const char *rules = j_str(finding, "evidence.node.foreseen_from");

		if (rules)
			j_set_str(
				finding, "message",
				text("%s, once %s is installed", j_str(finding, "message"), rules));
		if (plan.host.user && j_is(finding, "status", "fail") &&
		    in_words("access.node access.manager-groups access.runtime",
			     j_str(finding, "rule")))
			add_fixes(&plan, finding);
	}
}

void judge_unit_access(const struct plan *plan, struct findings out)
{
	const json_t *view = view_of(plan);
	json_auto_t *census = with_own_runtime(plan);
	struct request request = { 0 };
	struct plan as_written = *plan;

	as_written.host.census = census;
	as_written.request = &request; /* --access is about files that are yet to be generated */
	as_written.identity = view_identity(view);
	J_FOREACH(target, j_get(view, "targets"))
		judge_target(as_written, out, target);
}
