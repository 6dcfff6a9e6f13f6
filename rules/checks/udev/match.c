#include "rules/checks/udev/match.h"

#include "lib/number.h"

#define DEFAULT_RULES "50-udev-default.rules"
#define SEAT_RULES "73-seat-late.rules"

enum verdict {
	NO,
	MAYBE,
	YES
};

const char *udev_node_conditions(const json_t *device, const json_t *node)
{
	const struct node_type *type = node_type_of(node);
	const char *own = text("SUBSYSTEM==\"%s\", KERNEL==\"%s\"", either(type->subsystem, "*"),
			       either(type->numbered, path_name(j_show(node, "path"))));

	return type->numbered ? text("%s, KERNELS==\"%s\"", own, device_id(device)) : own;
}

const char *udev_rule_for_node(const json_t *rule, const json_t *device, const json_t *node)
{
	json_auto_t *terms = json_array();
	const json_t *action = udev_condition(rule, "ACTION");

	j_add_str(terms, action ? udev_term_text(action) : NULL);
	j_add_str(terms, udev_node_conditions(device, node));
	J_FOREACH(term, j_get(rule, "terms"))
		if (!udev_is_match(term))
			j_add_str(terms, udev_term_text(term));
	return j_join(terms, ", ");
}

static const char *pci_field(const json_t *device, size_t index)
{
	json_auto_t *ids = j_split(j_str(device, "pci_id"), ":");

	return j_at(ids, index) ? text("0x%s", j_at(ids, index)) : NULL;
}

/*
 * Returns a new object with the udev properties of a device node and its device, indexed by "KEY"
 * or "KEY/attribute".
 */
static json_t *properties_of(const json_t *device, const json_t *node)
{
	const char *path = j_show(node, "path"), *subsystem = node_type_of(node)->subsystem;
	/* A device node without a number, such as /dev/kfd, has no parent device in sysfs. */
	const json_t *parent = node_type_of(node)->numbered ? device : NULL;
	json_t *p = json_pack("{ss ss ss ss ss}", "ACTION", "add", "SUBSYSTEM", subsystem, "KERNEL",
			      path_name(path), "DRIVER", "", "ENV/DEVNAME", path);

	j_set_str(p, "KERNELS", either(device_id(parent), ""));
	j_set_str(p, "DRIVERS", either(j_str(parent, "driver"), ""));
	j_set_str(p, "SUBSYSTEMS", either(j_str(parent, "bus"), ""));
	j_set_str(p, "ATTRS/vendor", parent ? pci_field(parent, 0) : "");
	j_set_str(p, "ATTRS/device", parent ? pci_field(parent, 1) : "");
	j_set_str(p, "ENV/DEVTYPE", streq(subsystem, "drm") ? "drm_minor" : NULL);
	j_set_str(p, "ENV/ID_PATH",
		  j_is(parent, "bus", "pci") ? text("pci-%s", device_id(parent)) : NULL);
	json_object_set_new(p, "ancestors", j_split(j_str(parent, "syspath"), "/"));
	return p;
}

static enum verdict term_verdict(const json_t *term, const json_t *properties)
{
	const char *key = j_str(term, "key"), *attribute = j_str(term, "attribute");
	const char *value = j_str(properties, attribute ? text("%s/%s", key, attribute) : key);

	if (!value)
		return MAYBE;
	if (udev_term_holds(term, value))
		return YES;
	/*
	 * SUBSYSTEMS and KERNELS also match the device node itself, and KERNELS matches every
	 * bridge above the device.
	 */
	if (streq(key, "SUBSYSTEMS") && udev_term_holds(term, j_str(properties, "SUBSYSTEM")))
		return YES;
	if (streq(key, "KERNELS") && j_is(term, "operator", "==")) {
		if (udev_term_holds(term, j_str(properties, "KERNEL")))
			return YES;
		J_FOREACH_STR(ancestor, j_get(properties, "ancestors"))
			if (udev_term_holds(term, ancestor))
				return YES;
	}
	return NO;
}

/*
 * Returns whether a udev rule matches a device node. Sets `*ret_aimed` if a condition specifically
 * matches this node. The caller assumes that a rule which only may match, without such a condition,
 * is for other hardware.
 */
static enum verdict rule_verdict(const json_t *rule, const json_t *properties, bool *ret_aimed)
{
	enum verdict verdict = j_get(rule, "fault") ? NO : YES;

	*ret_aimed = false;
	J_FOREACH(term, j_get(rule, "terms")) {
		if (!udev_is_match(term) || verdict == NO)
			continue;

		enum verdict own = term_verdict(term, properties);
		verdict = own < verdict ? own : verdict;
		*ret_aimed |= own == YES && j_is(term, "operator", "==") &&
			      !in_words("ACTION SUBSYSTEMS", j_str(term, "key"));
	}
	return verdict;
}

static void match_node(json_t *rules, json_t *device, json_t *node)
{
	json_auto_t *properties = properties_of(device, node);
	const char *skipping = NULL, *perhaps_skipping = NULL;

	J_FOREACH(rule, rules) {
		const char *label = j_str(udev_assignment(rule, "LABEL"), "value");
		const char *jump = j_str(udev_assignment(rule, "GOTO"), "value");
		bool aimed = false;

		skipping = streq(skipping, label) ? NULL : skipping;
		perhaps_skipping = streq(perhaps_skipping, label) ? NULL : perhaps_skipping;

		enum verdict verdict = skipping ? NO : rule_verdict(rule, properties, &aimed);
		bool certain = verdict == YES && !perhaps_skipping;
		if (certain || (verdict != NO && aimed))
			json_array_append_new(j_array(rule, "touches"),
					      json_pack("{sO sO sb}", "device", device, "node",
							node, "certain", certain));
		if (jump && verdict == YES)
			skipping = jump;
		else if (jump && verdict == MAYBE)
			perhaps_skipping = either(perhaps_skipping, jump);
	}
}

void udev_match(json_t *rules, const json_t *census)
{
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes"))
			if (node_type_of(node)->subsystem)
				match_node(rules, device, node);
}

bool udev_sets_acl(const json_t *term)
{
	return j_is(term, "key", "RUN") && contains(j_str(term, "value"), "setfacl ");
}

bool udev_sets_permissions(const json_t *rule)
{
	J_FOREACH(term, j_get(rule, "terms"))
		if (!udev_is_match(term) &&
		    (in_words("MODE GROUP OWNER", j_str(term, "key")) || udev_sets_acl(term) ||
		     (j_is(term, "key", "TAG") && j_is(term, "value", "uaccess"))))
			return true;
	return false;
}

bool udev_undoes(const char *file, const json_t *term)
{
	if (udev_sets_acl(term))
		return strcmp(path_name(file), SEAT_RULES) < 0;
	return in_words("MODE GROUP", j_str(term, "key")) && !j_is(term, "operator", ":=") &&
	       strcmp(path_name(file), DEFAULT_RULES) < 0;
}

static int64_t account_id(const json_t *census, const struct accounts *accounts, bool group,
			  const char *name)
{
	const json_t *service = j_get(census, "service");

	if (parse_number(name, 10) >= 0 || streq(name, "root"))
		return max64(parse_number(name, 10), 0);
	if (accounts && name)
		return group ? accounts->group(name) : accounts->user(name);
	if (j_is(service, "user", name) && (!group || j_true(service, "private_group")))
		return j_int(service, group ? "gid" : "uid");
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes"))
			if (group && j_is(node, "group", name))
				return j_int(node, "gid");
	return UNKNOWN;
}

static void add_acl_entry(json_t *node, const char *type, int64_t id, const char *permissions)
{
	J_FOREACH(entry, j_get(node, "acl"))
		if (j_is(entry, "type", type) && j_int(entry, "id") == id) {
			j_set_str(entry, "permissions", permissions);
			return;
		}

	json_t *entry = j_add_object(j_array(node, "acl"));
	j_set_str(entry, "type", type);
	j_set_int(entry, "id", id);
	j_set_str(entry, "permissions", permissions);
}

static void foresee_acl(json_t *node, const char *command, const json_t *census,
			const struct accounts *accounts)
{
	json_auto_t *words = j_split(command, " ,'");

	/* An ACL also has an entry for the owning group. */
	if (j_count(node, "acl") == 0 &&
	    (max64(parse_number(j_str(node, "mode"), 8), 0) & 060) == 060)
		add_acl_entry(node, "group", j_int(node, "gid"), "rw-");
	J_FOREACH_STR(word, words) {
		json_auto_t *fields = j_split(word, ":");
		bool group = in_words("g group", j_at(fields, 0));

		if (json_array_size(fields) == 3 && (group || in_words("u user", j_at(fields, 0))))
			add_acl_entry(node, group ? "group" : "user",
				      account_id(census, accounts, group, j_at(fields, 1)),
				      j_at(fields, 2));
	}
}

static void foresee_permission(json_t *node, const json_t *term, const json_t *census,
			       const struct accounts *accounts)
{
	const char *key = j_str(term, "key"), *value = j_str(term, "value");
	bool group = streq(key, "GROUP");

	if (streq(key, "MODE") && parse_number(value, 8) >= 0) {
		j_set_str(node, "mode", text("%04o", (unsigned)parse_number(value, 8) & 0777));
	} else if (group || streq(key, "OWNER")) {
		int64_t id = account_id(census, accounts, group, value);

		/*
		 * udev ignores a user or group that does not exist. With a saved census that cannot
		 * be checked, so the permissions become unknown.
		 */
		if (id < 0 && !accounts)
			j_set_null(node, "mode");
		if (id < 0)
			return;
		j_set_int(node, group ? "gid" : "uid", id);
		j_set_str(node, group ? "group" : "owner", value);
	} else if (udev_sets_acl(term)) {
		foresee_acl(node, value, census, accounts);
	} else if (streq(key, "TAG") && streq(value, "uaccess")) {
		j_set_bool(node, "uaccess", !j_is(term, "operator", "-="));
	}
}

static void foresee_links(json_t *node, const json_t *term, const char *file, json_t *links)
{
	json_auto_t *names = j_split(j_str(term, "value"), " ");

	J_FOREACH_STR(name, names) {
		const char *path = text("/dev/%s", name);

		if (j_has(j_get(node, "links"), path))
			continue;
		json_object_set_new(links, path,
				    json_pack("{sO so}", "node", node, "file", j_string(file)));
		j_set_str(node, "foreseen_link", path);
	}
}

static void foresee_copy(json_t *node, const json_t *term, const char *file, json_t *links)
{
	const char *rest = strstr(j_show(term, "value"), path_name(UDEV_COPY));
	json_auto_t *words = j_split(rest, " ';");
	const char *directory = j_at(words, 3);

	if (!in_globs("/dev/*" NODE_COPY_SUFFIX ",/dev/*" NODE_COPY_SUFFIX "/", directory))
		return;
	directory = path_parent(text("%s%s.", directory, endswith(directory, "/") ? "" : "/"));
	if (j_has(j_get(node, "copies"), directory))
		return;
	json_object_set_new(links, directory,
			    json_pack("{sO so}", "node", node, "file", j_string(file)));
	j_set_str(node, "foreseen_copy", directory);
}

static void foresee_node(json_t *node, const json_t *rule, const char *file, const json_t *census,
			 const struct accounts *accounts)
{
	json_auto_t *before = json_deep_copy(node);

	J_FOREACH(term, j_get(rule, "terms"))
		if (!udev_is_match(term) && !udev_undoes(file, term))
			foresee_permission(node, term, census, accounts);
	if (!json_equal(before, node))
		j_set_str(node, "foreseen_from", file);
}

void udev_simulate(const json_t *rules, const char *file, const json_t *census,
		   const struct accounts *accounts, json_t *links)
{
	J_FOREACH(rule, rules)
		J_FOREACH(touch, j_get(rule, "touches")) {
			if (!j_true(touch, "certain"))
				continue;
			foresee_node(j_get(touch, "node"), rule, file, census, accounts);
			J_FOREACH(term, j_get(rule, "terms"))
				if (j_is(term, "key", "SYMLINK") &&
				    in_words("= += :=", j_str(term, "operator")))
					foresee_links(j_get(touch, "node"), term, file, links);
				else if (j_is(term, "key", "RUN"))
					foresee_copy(j_get(touch, "node"), term, file, links);
		}
}
