/*
 * Checks that the service's account, as opposed to the user who runs this program, can open the
 * device nodes that the backend needs.
 */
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

/* True if the engine could open the device node when its account has these supplementary groups. */
static bool opens_with(const struct target *target, const json_t *node, const json_t *groups)
{
	const struct binding *binding = target->binding;
	struct credentials who = identity_credentials(&binding->identity, binding->host, groups);

	return permission_granted(node, &who, "rw");
}

/*
 * True if the device node opens for the service's account but not for other users, and the
 * container's definition does not show which of the two the engine runs as.
 */
static bool depends_on_unknown_user(const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const json_t *service = binding->host->service;
	const json_t *groups = binding->identity.groups ? account_groups(target) : NULL;
	struct credentials account = { j_int(service, "uid"), j_int(service, "gid"), groups };
	struct credentials stranger = { UNKNOWN, UNKNOWN, groups };

	return binding->identity.uncertain && permission_granted(node, &account, "rw") &&
	       !permission_granted(node, &stranger, "rw");
}

/*
 * True if the service's account is not yet in the device node's group, but will be added by the
 * install.sh next to the generated unit.
 */
static bool installer_adds_group(const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const struct container *container = binding->container;

	return container->source.has_installer && container->gate &&
	       streq(container->gate->access, "group") &&
	       (binding->identity.groups || container->account) && permission_group_serves(node) &&
	       !host_user_is_in(binding->host, j_int(node, "gid"));
}

/*
 * Checks access for a non-root user in a rootful container. Without a user namespace, GIDs are the
 * same as on the host, but a group name is looked up in the image.
 */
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
			"userns-remap maps the container's user and groups to other ids on the host, so it cannot open %s",
			what);
		fix_remapped(finding, target, node);
	} else if (doubtful) {
		finding = unknown(
			at_origin(&there, &doubtful->origin),
			doubtful->value ?
				"%s grants access to %s only if that group has the same GID in the image as on the host" :
				"%s grants access to %s only if it expands to the GID of that device node's group",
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
		finding = fail(out, "only root can open %s, and the %s's user is not root", what,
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
		"%s is not yet in the group of %s; install.sh adds it, but the running systemd user manager will still lack the group",
		host->user, describe_file(node));
	fix_restart_manager(fix(finding, "root", "run install.sh, then restart the user manager"),
			    host, binding->container->name);
	return finding;
}

static const char *why_denied(const struct target *target, const json_t *node)
{
	const struct host *host = target->binding->host;
	struct credentials who = identity_credentials(&target->binding->identity, host, NULL);

	who.seated = true;
	if (permission_granted(node, &who, "rw"))
		return "the ACL that allows it comes from a seat login, and is removed at logout";
	if (host->runtime->daemon)
		return "a rootless daemon gives a container none of the account's groups";
	if (!permission_group_serves(node))
		return "the device node grants no access to a group that the account could join";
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
		finding = fail(out, "%s cannot open %s: %s", who, what, why_denied(target, node));
		fix_denied_node(finding, target, node);
	}
	return finding;
}

/*
 * True if the device node's owner and group are not mapped into this unprivileged LXC container, so
 * that not even the container's root can open it.
 */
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
	if (depends_on_unknown_user(target, node))
		return unknown(
			out,
			"%s can be opened only by user %s, and it cannot be determined whether the container runs as that user",
			describe_file(node), who);
	if (!binding->host->user && !binding->identity.user)
		return judge_rootful_user(target, out, node);
	if (opens_with(target, node, account_groups(target)))
		return pass(out, "%s may open %s", who, describe_file(node));
	return judge_closed_node(target, out, node);
}

/* Returns the device mapping that passes a device node to the container, or NULL. */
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

/*
 * Returns the first device node that can be opened with the account's supplementary groups but not
 * with `groups` alone, or NULL.
 */
static const json_t *node_behind_group(const struct target *target, const json_t *groups)
{
	J_FOREACH(node, target->nodes)
		if (target->binding->host->user && !depends_on_unknown_user(target, node) &&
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

	/*
	 * A generated service without a container is a system unit, which gets the account's
	 * current groups at every start.
	 */
	if (!node_behind_group(target, NULL) || is_system_service(target->binding))
		return;
	if (j_false(host->service, "manager.running"))
		pass(out,
		     "the user manager is not running, and will start with the account's groups");
	else if (!held)
		unknown(out, "the groups of %s's user manager could not be read", host->user);
	else if (!stale)
		pass(out, "the user manager has the groups that the device nodes need");
	else /* Only warn without a container, since the engine may be run from a new login. */
		fix_stale_manager(
			found(out, host->runtime->containers ? "fail" : "warn",
			      "%s joined the group \"%s\" after its systemd user manager started, so user services do not have that group",
			      host->user, j_show(stale, "group")),
			target, stale);
}

static const json_t *node_needing_groups(const struct target *target)
{
	J_FOREACH(node, target->nodes)
		if (j_get(node, "mode") && !opens_with(target, node, NULL) &&
		    !depends_on_unknown_user(target, node))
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
			     "%s runs containers with runc, which silently drops the account's groups; only crun supports keep-groups",
			     host->runtime->title),
			target, node);
	else
		unknown(out, "%s's runtime is %s, and only crun is known to support keep-groups",
			host->runtime->title, either(runtime, "unknown"));
}

/*
 * True if the device node keeps the host's SELinux label inside the container. A rootful runtime
 * without a user namespace creates a new device node with the container's label. In every other
 * case it bind-mounts the host's device node, which keeps its label.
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

		/* Older SELinux policies have only the boolean that covers all devices. */
		if (!boolean || !j_get(booleans, boolean))
			boolean = ALL_DEVICES_BOOLEAN;
		if (keeps_host_label(target, node) && !j_true(booleans, boolean) &&
		    !j_true(booleans, ALL_DEVICES_BOOLEAN)) {
			j_add_once(off, boolean);
			blocked = either(blocked, j_show(node, "path"));
		}
	}
	if (!blocked)
		pass(out, "SELinux lets containers use these device nodes");
	else if (!j_get(booleans, j_at(off, 0)))
		unknown(out, "SELinux is enforcing, and its boolean %s could not be read",
			j_at(off, 0));
	else
		fix_command(fix(fail(out, "SELinux denies containers access to %s: %s is off",
				     blocked, j_join(off, " and ")),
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
