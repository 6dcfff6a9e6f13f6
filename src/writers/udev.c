/* One udev rule for each node that needs a link or wider permissions. */
#include "src/writers/udev.h"

#include "lib/template.h"
#include "rules/plan/container.h"
#include "rules/user-files.h"

#define USUAL_GROUP "render"

static void add_match(json_t *keys, const struct plan *plan, const json_t *node)
{
	const struct node_type *type = node_type_of(node);

	j_set_str(keys, "subsystem", type->subsystem);
	j_set_str(keys, "kernel", either(type->numbered, path_name(j_show(node, "path"))));
	j_set_str(keys, "parent", type->numbered ? device_id(plan->device) : NULL);
	j_set_str(keys, "driver",
		  type->numbered && !j_is(plan->device, "driver", "vfio-pci") ?
			  j_str(plan->device, "driver") :
			  NULL);
}

/*
 * When a desktop session ends, logind removes all user ACLs from a node tagged uaccess. Group ACLs
 * stay.
 */
static void add_acl(json_t *keys, const struct plan *plan, const json_t *node)
{
	const json_t *service = plan->host.service;
	bool plain_name = made_of(plan->host.user, "_-.");
	const char *user = plain_name ? plan->host.user : j_show(service, "uid");
	const char *group = plain_name ? plan->host.user : j_show(service, "gid");
	bool seat_opens = j_true(node, "uaccess") || j_is(node, "granted", "acl");
	bool by_group = j_true(service, "private_group");

	j_set_str(keys, "acl",
		  by_group ? text("u:%s:rw,g:%s:rw", user, group) : text("u:%s:rw", user));
	j_set_bool(keys, "drops_uaccess", seat_opens && !by_group);
}

static void add_grant(json_t *keys, json_t *values, const struct plan *plan, const json_t *node)
{
	bool open = permission_granted(node, &(struct credentials){ UNKNOWN, UNKNOWN }, "rw") &&
		    !j_is(node, "granted", "world");
	const char *group =
		j_int(node, "gid") > 0 ? either(j_str(node, "group"), USUAL_GROUP) : USUAL_GROUP;

	if (streq(plan->access, "acl"))
		add_acl(keys, plan, node);
	if (streq(plan->access, "world"))
		j_set_str(keys, "mode", "0666");
	if (streq(plan->access, "group") && !open) {
		j_add_once(j_array(values, "join"), group);
		if (j_is(node, "granted", "group") ||
		    (j_get(node, "mode") && !permission_group_serves(node))) {
			j_set_str(keys, "group", group);
			j_set_str(keys, "mode", "0660");
		}
	}
	/* This udev property tells a later run that the access depends on our rule. */
	j_set_str(keys, "granted", j_get(keys, "acl") || j_get(keys, "mode") ? plan->access : NULL);
}

static void add_rule(json_t *values, const struct plan *plan, const json_t *node, const char *link)
{
	json_auto_t *keys =
		json_pack("{so sn sn sn sn}", "symlink", j_string(startswith(link, "/dev/")),
			  "group", "mode", "acl", "drops_uaccess");

	add_grant(keys, values, plan, node);
	if (!node_type_of(node)->subsystem || (!link && !j_get(keys, "granted")) ||
	    j_get(plan->host.census, "host.lxc"))
		return;
	add_match(keys, plan, node);
	j_set_str(keys, "copying", link && j_get(values, "copy") ? udev_copy_node(link) : NULL);

	json_auto_t *lines = j_split(template_file("udev/keys", keys), "\n");
	j_add_str(j_array(values, "rules"), j_join(lines, ", "));
	if (j_get(keys, "acl"))
		j_set_bool(values, "acl", true);
	if (j_true(keys, "drops_uaccess"))
		j_set_bool(values, "drops_uaccess", true);
}

void udev_add_values(json_t *values, const struct plan *plan, const char *link, bool copied)
{
	const json_t *first = json_array_get(plan->nodes, 0) ?: plan_absent_node(plan);

	j_set_str(values, "copy",
		  link && copied && node_type_of(first)->numbered ?
			  text("%s" NODE_COPY_SUFFIX, link) :
			  NULL);
	j_array(values, "rules");
	j_array(values, "join");
	j_set_bool(values, "drops_uaccess", false);
	j_set_bool(values, "acl", false);
	j_set_bool(values, "opens_node", in_words("acl world", plan->access));
	J_FOREACH(node, plan->nodes)
		add_rule(values, plan, node, J_INDEX(node) == 0 ? link : NULL);
	if (link && json_array_size(plan->nodes) == 0)
		add_rule(values, plan, first, link);
}
