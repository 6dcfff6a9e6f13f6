#include "rules/checks/container/access-advice.h"

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/container/advice.h"
#include "rules/plan/container.h"
#include "rules/user-files.h"

bool is_system_service(const struct binding *binding)
{
	return !binding->host->runtime->containers && binding_is_planned(binding) &&
	       (binding->host->starting || binding->container->entrypoint.value);
}

const json_t *node_of_group(const json_t *census, const char *group)
{
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes"))
			if (j_int(node, "gid") > 0 &&
			    (j_is(node, "group", group) || streq(j_show(node, "gid"), group)))
				return node;
	return NULL;
}

bool opens_as_rootful_user(const struct binding *binding, const json_t *node)
{
	json_auto_t *groups = json_array();

	json_array_extend(groups, j_get(binding->container->account, "groups"));
	FOREACH_ITEM(group, binding->container->groups) {
		bool named =
			!binding->host->runtime->containers && j_is(node, "group", group->value);

		json_array_append_new(groups, json_integer(named ? j_int(node, "gid") :
								   parse_number(group->value, 10)));
	}
	return permission_granted(
		node,
		&(struct credentials){ binding->identity.uid, binding->identity.gid,
				       binding->identity.remapped ? NULL : groups },
		"rw");
}

const struct setting *doubtful_group(const struct binding *binding, const json_t *node)
{
	FOREACH_ITEM(group, binding->container->groups)
		if (!group->value || j_is(node, "group", group->value))
			return group;
	return NULL;
}

static bool has_change(const struct changes *changes, const char *value)
{
	FOREACH_ITEM(change, changes->list)
		if (change->kind == SETTING_GROUP && streq(change->value, value))
			return true;
	return false;
}

/*
 * Returns the group to add to the container so that the engine can open a device node: a GID, or
 * keep-groups under rootless Podman. Returns NULL if no group is needed or none is sure to help.
 */
static const char *missing_group(const struct binding *binding, const json_t *node)
{
	const struct host *host = binding->host;
	const struct identity *identity = &binding->identity;
	const struct credentials without_groups = identity_credentials(identity, host, NULL);

	if (!permission_group_serves(node) || identity->uncertain || identity->remapped ||
	    !host->runtime->containers)
		return NULL;
	if (!host->user)
		return identity->user || doubtful_group(binding, node) ||
				       opens_as_rootful_user(binding, node) ?
			       NULL :
			       j_show(node, "gid");
	return host->runtime->daemon || identity->groups || binding->container->groups.n > 0 ||
			       permission_granted(node, &without_groups, "rw") ?
		       NULL :
		       KEEP_GROUPS;
}

void changes_grant_group(struct changes *changes, const struct binding *binding, const json_t *node)
{
	const char *group = missing_group(binding, node);

	if (group && !has_change(changes, group))
		changes_add(changes, SETTING_GROUP, group, NULL);
}

struct changes changes_to_keep_groups(const struct binding *binding)
{
	struct changes changes = { 0 };

	FOREACH_ITEM(group, binding->container->groups)
		changes_add(&changes, SETTING_GROUP, changes.list.n ? NULL : KEEP_GROUPS,
			    &group->origin);
	return changes.list.n ? changes : one_change(SETTING_GROUP, KEEP_GROUPS, NULL);
}

bool has_only_device_groups(const struct binding *binding)
{
	FOREACH_ITEM(group, binding->container->groups)
		if (!in_words("render video", group->value) &&
		    !node_of_group(binding->host->census, group->value))
			return false;
	return true;
}

static void fix_by_acl_rule(json_t *finding, const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const struct host *host = binding->host;
	const char *link = device_link(binding->container->name, j_show(target->device, "kind"));
	const char *untag = "", *entry = text("g:%s", j_show(host->service, "gid")), *also = "";

	/*
	 * When a user logs out of a seat, logind removes the user entries from the ACL of a device
	 * node tagged uaccess, but keeps the group entries.
	 */
	if (!j_true(host->service, "private_group")) {
		untag = "TAG-=\"uaccess\", ";
		entry = text("u:%s", j_show(host->service, "uid"));
	}
	if (!binding->identity.user || !binding->identity.group)
		also = host->runtime->daemon ?
			       text(", and write %s", setting_line(binding, SETTING_USER, "0")) :
			       text(", and run the container as root, or with %s",
				    setting_line(binding, SETTING_USERNS, "keep-id"));
	fix_udev_rule(fix(finding, "root",
			  "give %s access to the device node with an ACL%s (stops nothing)",
			  host->user, also),
		      path_name(link), target->device, node,
		      text("%sRUN+=\"/usr/bin/setfacl -m %s:rw $devnode\"", untag, entry));
}

/*
 * Adds a fix that grants access with an ACL. An ACL does not depend on supplementary groups, so it
 * works around every group-related access failure.
 */
static void fix_by_acl(json_t *finding, const struct target *target, const json_t *node)
{
	if (!node_type_of(node)->subsystem)
		return;
	if (binding_is_planned(target->binding))
		fix(finding, "root",
		    "generate with --access acl, and run its install.sh (stops nothing)");
	else
		fix_by_acl_rule(finding, target, node);
}

static void fix_by_joining(json_t *finding, const struct binding *binding, const char *group)
{
	const struct host *host = binding->host;
	bool running = !j_false(host->service, "manager.running") && !is_system_service(binding);
	json_t *way = fix(finding, "root", "add %s to the group %s%s", host->user, group,
			  running ? ", and restart its user manager" : "");

	fix_command(way, "sudo usermod -aG %s %s", shell_quote(group), shell_quote(host->user));
	if (running)
		fix_restart_manager(way, host, binding->container->name);
}

/*
 * Adds the fix that keeps the account's groups in the container. If the finding already has a fix
 * that adds the account to the group, both steps are needed, so they are merged into one fix.
 */
static void fix_by_keeping_groups(json_t *finding, const struct binding *binding)
{
	json_t *joining = j_get(finding, "fix");

	if (binding_is_planned(binding)) {
		if (!joining)
			fix(finding, "",
			    "keep the account's groups in the container: generate with --access group");
		return;
	}
	automatic_if(has_only_device_groups(binding),
		     joining ? fix_also_changes(joining, binding, changes_to_keep_groups(binding)) :
			       fix_changes(finding, binding, changes_to_keep_groups(binding), ""));
}

void fix_denied_node(json_t *finding, const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;

	if (permission_group_serves(node) && !binding->host->runtime->daemon) {
		if (!host_user_is_in(binding->host, j_int(node, "gid")))
			fix_by_joining(finding, binding, j_str(node, "group"));
		if (!binding->identity.groups)
			fix_by_keeping_groups(finding, binding);
	} else if (is_nvidia(target->device)) {
		fix(finding, "root reboot",
		    "remove the NVreg_DeviceFile* options of the nvidia module, which restrict access to its device nodes");
	}
	fix_by_acl(finding, target, node);
}

void fix_remapped(json_t *finding, const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const char *link = device_link(binding->container->name, j_show(target->device, "kind"));

	if (binding->identity.uid > 0 && node_type_of(node)->subsystem)
		fix_udev_rule(
			fix(finding, "root",
			    "give the container's user access to the device node with an ACL (stops nothing)"),
			path_name(link), target->device, node,
			text("RUN+=\"/usr/bin/setfacl -m u:%lld:rw $devnode\"",
			     (long long)binding->identity.uid));
	fix_change(finding, binding, SETTING_USERNS, "host",
		   origin_of_setting(&binding->container->userns));
}

void fix_stale_manager(json_t *finding, const struct target *target, const json_t *node)
{
	fix_restart_manager(fix(finding, "root", "restart the user manager"), target->binding->host,
			    target->binding->container->name);
	fix_by_acl(finding, target, node);
}

static void fix_configured_runtime(json_t *finding, const char *source)
{
	json_t *way = j_get(finding, "fix");

	if (!way)
		way = fix(
			finding, "root",
			"make crun the runtime in %s (affects every container started afterwards)",
			source);
	/*
	 * The TOML key may be dotted, quoted or in an inline table. \x22 and \x27 are the double
	 * and single quote.
	 */
	fix_command(way, "sudo sed -i -E '%s' %s",
		    "s/^([^#]*\\bruntime\\W*=\\s*[\\x22\\x27]+)[^\\x22\\x27]*/\\1crun/I",
		    shell_quote(source));
}

void fix_oci_runtime(json_t *finding, const struct target *target, const json_t *node)
{
	const struct host *host = target->binding->host;
	const struct setting *own = &target->binding->container->oci_runtime;
	const char *source = j_str(host_runtime_facts(host), "runtime_source");

	if (!j_has(j_get(host_runtime_facts(host), "programs"), "crun"))
		fix_install(finding, host, "crun");
	if (source && !own->written)
		fix_configured_runtime(finding, source);
	fix_by_acl(finding, target, node);
}
