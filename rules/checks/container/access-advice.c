#include "rules/checks/container/access-advice.h"

#include "lib/census/hardware.h"
#include "lib/quote.h"
#include "rules/checks/container/advice.h"
#include "rules/plan/container.h"
#include "rules/written.h"

bool is_system_service(const struct binding *binding)
{
	return !binding->host->runtime->containers && binding_is_planned(binding) &&
	       (binding->host->starting || binding->container->entrypoint.value);
}

static void fix_by_acl_rule(json_t *finding, const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;
	const struct host *host = binding->host;
	const char *link = device_link(binding->container->name, j_show(target->device, "kind"));
	const char *untag = "", *entry = text("g:%s", j_show(host->service, "gid")), *also = "";

	/* A seat's logout takes users out of an ACL, but no group. */
	if (!j_true(host->service, "private_group")) {
		untag = "TAG-=\"uaccess\", ";
		entry = text("u:%s", j_show(host->service, "uid"));
	}
	if (!binding->identity.user || !binding->identity.group)
		also = host->runtime->daemon ?
			       text(", and write %s", setting_line(binding, SETTING_USER, "0")) :
			       text(", and run the container as its root, or with %s",
				    setting_line(binding, SETTING_USERNS, "keep-id"));
	fix_udev_rule(fix(finding, "root", "open the node to %s by an ACL%s (stops nothing)",
			  host->user, also),
		      path_name(link), target->device, node,
		      text("%sRUN+=\"/usr/bin/setfacl -m %s:rw $devnode\"", untag, entry));
}

/* An ACL needs no group, so it gets round every fault of this family. */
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
	json_t *way = fix(finding, "root", "add %s to %s%s", host->user, group,
			  running ? ", and restart its user manager" : "");

	fix_command(way, "sudo usermod -aG %s %s", shell_quote(group), shell_quote(host->user));
	if (running)
		fix_restart_manager(way, host, binding->container->name);
}

/* Where the account has to join the group too, both steps make one fix. */
static void fix_by_keeping_groups(json_t *finding, const struct binding *binding)
{
	const char *line = setting_line(binding, SETTING_GROUP, KEEP_GROUPS);
	json_t *joining = j_get(finding, "fix");

	if (binding_is_planned(binding)) {
		if (!joining)
			fix(finding, "",
			    "keep the account's groups in the container: generate with --access group");
	} else if (joining) {
		j_set_str(joining, "summary",
			  text("write %s %s; %s", line, place_for_keep_groups(binding),
			       j_str(joining, "summary")));
		j_set_str(joining, "line", line);
	} else {
		fix_line(finding, "", line, place_for_keep_groups(binding));
	}
}

void fix_closed_node(json_t *finding, const struct target *target, const json_t *node)
{
	const struct binding *binding = target->binding;

	if (permission_group_serves(node) && !binding->host->runtime->daemon) {
		if (!host_user_is_in(binding->host, j_int(node, "gid")))
			fix_by_joining(finding, binding, j_str(node, "group"));
		if (!binding->identity.groups)
			fix_by_keeping_groups(finding, binding);
	} else if (is_nvidia(target->device)) {
		fix(finding, "root reboot",
		    "drop the NVreg_DeviceFile options of the nvidia module, which close its nodes");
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
			    "open the node to the container's user by an ACL (stops nothing)"),
			path_name(link), target->device, node,
			text("RUN+=\"/usr/bin/setfacl -m u:%lld:rw $devnode\"",
			     (long long)binding->identity.uid));
	fix_line(finding, "", setting_line(binding, SETTING_USERNS, "host"),
		 in_place_of(binding, NULL));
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
			"make crun the runtime in %s (for every container that is started from then on)",
			source);
	/* The key may be dotted, quoted or in an inline table. \x22 and \x27 are the quotes. */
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
