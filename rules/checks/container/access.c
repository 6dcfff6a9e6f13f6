/* Can the service, as against whoever runs this program, open the nodes that its backend needs? */
#include "lib/census/describe.h"
#include "lib/census/hardware.h"
#include "lib/number.h"
#include "rules/checks/container/access-advice.h"
#include "rules/checks/container/advice.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define ALL_DEVICES_BOOLEAN "container_use_devices"
#define OVERFLOW_ID 65534

static const json_t *account_groups(const struct target *target)
{
	return j_get(target->binding->host->service, "groups");
}

/* Whether the engine could open a node, if its account had these supplementary groups. */
static bool opens_with(const struct target *target, const json_t *node, const json_t *groups)
{
	const struct binding *binding = target->binding;
	struct credentials who = identity_credentials(&binding->identity, binding->host, groups);

	return permission_granted(node, &who, "rw");
}

/* Whether the answer depends on an identity that the container's file does not settle. */
static bool hangs_on_identity(const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const json_t *service = binding->host->service;
	const json_t *groups = binding->identity.groups ? account_groups(target) : NULL;
	struct credentials account = { j_int(service, "uid"), j_int(service, "gid"), groups };
	struct credentials stranger = { UNKNOWN, UNKNOWN, groups };

	return binding->identity.uncertain && permission_granted(node, &account, "rw") &&
	       !permission_granted(node, &stranger, "rw");
}

/* Whether the install.sh beside a generated unit has yet to put the account in a node's group. */
static bool installer_adds_group(const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const struct container *container = binding->container;

	return container->source.has_installer && container->gate &&
	       streq(container->gate->access, "group") &&
	       (binding->identity.groups || container->account) && permission_group_serves(node) &&
	       !host_user_is_in(binding->host, j_int(node, "gid"));
}

/* With no user namespace the host's group ids hold inside, but a name is looked up in the image. */
static json_t *judge_rootful_user(const struct target *target, struct findings *out,
				  const json_t *node)
{
	const struct binding *binding = target->binding;
	const char *what = describe_file(node);
	const char *whose = binding->host->runtime->containers ? "container" : "service";
	const char *group = j_show(node, binding->host->runtime->containers ? "gid" : "group");
	const struct setting *doubtful = doubtful_group(binding, node);
	struct findings there = *out;
	json_t *finding;

	if (opens_as_rootful_user(binding, node))
		return pass(out, "the %s's user may open %s", whose, what);
	if (installer_adds_group(target, node))
		return pass(out, "the service may open %s once install.sh has run", what);
	if (binding->identity.remapped) {
		finding = fail(
			out,
			"under userns-remap no id of the container is the host's, so it cannot open %s",
			what);
		fix_remapped(finding, target, node);
	} else if (doubtful) {
		finding = unknown(
			at_origin(&there, &doubtful->origin),
			doubtful->value ?
				"%s opens %s only if the image gives that group the host's id" :
				"%s opens %s only if it comes to that group's id",
			doubtful->origin.text, what);
		automatic_if(doubtful->value,
			     fix_change(finding, binding, SETTING_GROUP, group, &doubtful->origin));
	} else if (permission_group_serves(node)) {
		finding = binding->identity.uncertain || binding->container->image_groups ?
				  unknown(out,
					  "whether the %s's user is in the group of %s is unknown",
					  whose, what) :
				  fail(out, "the %s's user is not root, and cannot open %s", whose,
				       what);
		automatic(fix_change(finding, binding, SETTING_GROUP, group, NULL));
	} else {
		finding = fail(out, "only root can open %s, and the %s's user is another", what,
			       whose);
		fix_change(finding, binding, SETTING_USER, "0",
			   origin_of_setting(&binding->container->user));
	}
	return finding;
}

static json_t *judge_joining(const struct binding *binding, struct findings *out,
			     const json_t *node)
{
	const struct host *host = binding->host;

	if (j_false(host->service, "manager.running"))
		return pass(out, "%s may open %s once install.sh has added it to that group",
			    host->user, describe_file(node));

	json_t *finding = warn(
		out,
		"%s is not yet in the group of %s; install.sh adds it, but its running manager will still lack the group",
		host->user, describe_file(node));
	fix_restart_manager(fix(finding, "root", "run install.sh, then restart the user manager"),
			    host, binding->container->name);
	return finding;
}

static const char *why_closed(const struct target *target, const json_t *node)
{
	const struct host *host = target->binding->host;
	struct credentials who = identity_credentials(&target->binding->identity, host, NULL);

	who.seated = true;
	if (permission_granted(node, &who, "rw"))
		return "its ACL comes from a seat login, and goes with the logout";
	if (host->runtime->daemon)
		return "a rootless daemon gives a container none of the account's groups";
	if (!permission_group_serves(node))
		return "it has no group that the account could join";
	if (!host_user_is_in(host, j_int(node, "gid")))
		return text("%s is not in the group %s", host->user, j_str(node, "group"));
	return "the container does not keep the account's groups";
}

static json_t *judge_closed_node(const struct target *target, struct findings *out,
				 const json_t *node)
{
	const struct binding *binding = target->binding;
	const char *who = either(binding->host->user, "root"), *what = describe_file(node);
	json_t *finding;

	if (binding->host->user && !account_groups(target))
		return unknown(
			out,
			"the census does not describe %s, so whether it may open %s is unknown",
			who, what);
	if (installer_adds_group(target, node))
		return judge_joining(binding, out, node);
	if (binding->container->awaits_access_rule) {
		finding = warn(out, "%s cannot open %s until the generated udev rule is installed",
			       who, what);
		fix(finding, "root", "run the generated install.sh");
	} else {
		finding = fail(out, "%s cannot open %s: %s", who, what, why_closed(target, node));
		fix_closed_node(finding, target, node);
	}
	return finding;
}

/* Even the root of an unprivileged container is a stranger to such a node. */
static bool is_unmapped(const struct host *host, const json_t *node)
{
	return j_get(host->census, "host.lxc") && j_int(node, "uid") == OVERFLOW_ID &&
	       j_int(node, "gid") == OVERFLOW_ID &&
	       !permission_granted(node, &(struct credentials){ UNKNOWN, UNKNOWN }, "rw");
}

static json_t *judge_one_node(const struct target *target, struct findings *out, const json_t *node)
{
	const struct binding *binding = target->binding;
	const char *who = either(binding->host->user, "root");

	if (permission_mode(node) < 0)
		return unknown(out, "the permissions of %s could not be read",
			       j_show(node, "path"));
	if (is_unmapped(binding->host, node)) {
		json_t *finding = fail(
			out, "nobody in this LXC container can open %s: its owner is not mapped",
			describe_file(node));

		fix_pass_into_lxc(finding, binding->host->census, target->nodes);
		return finding;
	}
	if (hangs_on_identity(target, node))
		return unknown(
			out,
			"%s opens only for %s itself, and the unit does not tell whether the container runs as that account",
			describe_file(node), who);
	if (!binding->host->user && !binding->identity.user)
		return judge_rootful_user(target, out, node);
	if (opens_with(target, node, account_groups(target)))
		return pass(out, "%s may open %s", who, describe_file(node));
	return judge_closed_node(target, out, node);
}

/* The mapping that brings a node in, or NULL. */
static const struct device_mapping *mapping_of(const struct target *target, const json_t *node)
{
	FOREACH_ITEM(resolved, target->binding->mappings)
		FOREACH_ITEM(exposed, resolved->nodes)
			if (j_is(exposed->node, "path", j_str(node, "path")))
				return resolved->mapping;
	return NULL;
}

static void judge_node(const struct target *target, struct findings *out)
{
	J_FOREACH(node, target->nodes) {
		if (j_false(node, "present"))
			continue;

		const struct device_mapping *mapping = mapping_of(target, node);
		struct findings there = *out;
		json_t *finding = judge_one_node(
			target, mapping ? at_origin(&there, &mapping->origin) : out, node);

		j_set(evidence(finding), "node", node);
		if (j_get(node, "foreseen_from"))
			j_set_str(finding, "message",
				  text("%s, once %s is installed", j_str(finding, "message"),
				       j_str(node, "foreseen_from")));
	}
}

/* The first node that opens with the account's groups, but not with just these. */
static const json_t *node_behind_group(const struct target *target, const json_t *groups)
{
	J_FOREACH(node, target->nodes)
		if (target->binding->host->user && !hangs_on_identity(target, node) &&
		    opens_with(target, node, account_groups(target)) &&
		    !opens_with(target, node, groups))
			return node;
	return NULL;
}

static void judge_manager_groups(const struct target *target, struct findings *out)
{
	const struct host *host = target->binding->host;
	const json_t *held = j_get(host->service, "manager.groups");
	const json_t *stale = node_behind_group(target, held);

	/* A generated service for a bare engine is the system's, and gets its groups afresh. */
	if (!node_behind_group(target, NULL) || is_system_service(target->binding))
		return;
	if (j_false(host->service, "manager.running"))
		pass(out,
		     "the user manager is not running, and will start with the account's groups");
	else if (!held)
		unknown(out, "the groups of %s's user manager could not be read", host->user);
	else if (!stale)
		pass(out, "the user manager has the groups that the nodes need");
	else /* A bare binary may be started from a fresh login instead. */
		fix_stale_manager(found(out, host->runtime->containers ? "fail" : "warn",
					"%s joined \"%s\" after its systemd manager started",
					host->user, j_show(stale, "group")),
				  target, stale);
}

static const json_t *node_needing_groups(const struct target *target)
{
	J_FOREACH(node, target->nodes)
		if (j_get(node, "mode") && !opens_with(target, node, NULL) &&
		    !hangs_on_identity(target, node))
			return node;
	return NULL;
}

static void judge_runtime(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	const struct host *host = binding->host;
	const char *runtime = either(path_name(setting_text(&binding->container->oci_runtime)),
				     j_str(host_runtime_facts(host), "runtime"));
	const json_t *node = node_needing_groups(target);

	if (!host->user || !host->service || !binding->identity.groups || !node)
		return;
	if (startswith(runtime, "crun"))
		pass(out, "crun keeps the account's groups in the container");
	else if (startswith(runtime, "runc"))
		fix_oci_runtime(
			fail(out,
			     "%s runs containers with runc, which drops the account's groups without a word; only crun honours keep-groups",
			     host->runtime->title),
			target, node);
	else
		unknown(out, "%s's runtime is %s, and only crun is known to honour keep-groups",
			host->runtime->title, either(runtime, "unknown"));
}

/*
 * Rootful and with no user namespace, the runtime makes a new node with the container's own label.
 * Otherwise it mounts the host's node, and that keeps the host's label.
 */
static bool keeps_host_label(const struct target *target, const json_t *node)
{
	const struct container *container = target->binding->container;
	const struct device_mapping *mapping = mapping_of(target, node);

	return target->binding->host->user || container->id_maps ||
	       !streq(either(setting_text(&container->userns), "host"), "host") ||
	       (mapping && mapping->mount);
}

static void judge_selinux(const struct target *target, struct findings *out)
{
	const json_t *selinux = j_get(target->binding->host->census, "host.selinux");
	const json_t *booleans = j_get(selinux, "booleans");
	json_auto_t *off = json_array();
	const char *blocked = NULL;

	if (!j_is(selinux, "mode", "enforcing") || !binding_is_confined(target->binding) ||
	    json_array_size(target->nodes) == 0)
		return;
	J_FOREACH(node, target->nodes) {
		const char *boolean = node_type_of(node)->selinux_boolean;

		/* An older policy has only the boolean for all devices. */
		if (!boolean || !j_get(booleans, boolean))
			boolean = ALL_DEVICES_BOOLEAN;
		if (keeps_host_label(target, node) && !j_true(booleans, boolean) &&
		    !j_true(booleans, ALL_DEVICES_BOOLEAN)) {
			j_add_once(off, boolean);
			blocked = either(blocked, j_show(node, "path"));
		}
	}
	if (!blocked)
		pass(out, "SELinux lets containers use these nodes");
	else if (!j_get(booleans, j_at(off, 0)))
		unknown(out, "SELinux is enforcing, and its boolean %s could not be read",
			j_at(off, 0));
	else
		fix_command(fix(fail(out, "SELinux keeps containers from %s: %s is off", blocked,
				     j_join(off, " and ")),
				"root", "turn it on"),
			    "sudo setsebool -P %s=on", j_join(off, "=on "));
}

const struct rule access_rules[] = {
	{ "access.node", &question_device, RULE_GATE, { .target = judge_node } },
	{ "access.manager-groups",
	  &question_device,
	  RULE_GATE,
	  { .target = judge_manager_groups } },
	{ "access.runtime",
	  &question_device,
	  RULE_GATE | RULE_CONTAINER | RULE_PODMAN,
	  { .target = judge_runtime } },
	{ "access.selinux", &question_device, RULE_CONTAINER, { .target = judge_selinux } },
	{},
};
