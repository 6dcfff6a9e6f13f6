/*
 * Checks that the rules in a udev file parse, match the right device nodes and take effect at boot.
 */
#include "lib/edit/unit-edit.h"
#include "lib/number.h"
#include "lib/pattern.h"
#include "rules/checks/udev/match.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define NODE_NAMES "*render*,*drm*,*accel*,*kfd*,*fastrpc*,*rknpu*,*\"card*"

static const json_t *first_touch(const json_t *rule)
{
	return json_array_get(j_get(rule, "touches"), 0);
}

static const char *touched_nodes(const json_t *rule)
{
	json_auto_t *paths = json_array();

	J_FOREACH(touch, j_get(rule, "touches"))
		j_add_once(paths, j_str(touch, "node.path"));
	return j_join(paths, ", ");
}

static bool opens_to_all(const json_t *rule)
{
	int64_t mode = parse_number(j_str(udev_assignment(rule, "MODE"), "value"), 8);

	return mode >= 0 && (mode & 02);
}

/*
 * Adds a fix for a udev rule that does not parse. The rule is corrected if its only errors are a
 * trailing comment or a match written with = instead of ==.
 */
static void fix_syntax(json_t *finding, const json_t *rule)
{
	const char *old = j_str(rule, "text"), *comment = pattern_capture("\"[ \t,]*(#.*)$", old);
	const char *new =
		comment ? strip(text("%.*s", (int)(strlen(old) - strlen(comment)), old)) : old;

	for (const char *start;
	     (start = pattern_capture("^(.*(ACTION|DRIVERS?|KERNELS?|SUBSYSTEMS?)=)\"", new));)
		new = text("%s=%s", start, new + strlen(start));

	json_auto_t *parsed = udev_parse(new);
	const json_t *corrected = json_array_get(parsed, 0);
	struct patch patch = { 0 };

	if (!corrected || j_get(corrected, "fault") || streq(new, old)) {
		fix(finding, "",
		    "correct the rule; \"udevadm verify\" (systemd 254 or later) checks a rules file");
		return;
	}
	unit_replace_entry(&patch, j_str(finding, "file"), j_int(rule, "line"),
			   text("%s\n%s", either(comment, ""), new));
	automatic_if(!opens_to_all(corrected) && !udev_assignment(corrected, "RUN"),
		     fix_patch(fix_line(finding, "", new,
					comment ? "with the comment on a line of its own" :
						  "in its place"),
			       &patch));
}

static void judge_syntax(const struct udev_file *file, struct findings *out)
{
	J_FOREACH(rule, file->rules)
		if (j_get(rule, "fault") && in_globs(NODE_NAMES, j_str(rule, "text")))
			fix_syntax(fail(at(out, rule), "udev ignores this whole rule: %s",
					j_str(rule, "fault")),
				   rule);
}

/*
 * Fails a udev rule that would match a device node except for one mistaken condition. Returns true
 * if it added that failure.
 */
static bool find_near_miss(const struct udev_file *file, struct findings *out, const json_t *rule)
{
	const json_t *parent = udev_condition(rule, "KERNELS"),
		     *driver = udev_condition(rule, "DRIVER");
	const json_t *kernel = udev_condition(rule, "KERNEL");

	J_FOREACH(device, census_devices(file->census)) {
		const json_t *node = device_main_node(device);
		const char *why = NULL;

		if (!node_type_of(node)->numbered ||
		    (kernel && !udev_term_holds(kernel, path_name(j_show(node, "path")))))
			continue;
		if (parent && !j_is(parent, "value", device_id(device)) &&
		    streq(pci_address(j_str(parent, "value")), device_id(device)))
			why = "KERNELS needs the full PCI address, in lower case";
		else if (j_is(driver, "value", j_str(device, "driver")))
			why = "a device node has no DRIVER; use DRIVERS to match the driver of its parent device";
		if (why) {
			automatic_if(parent && !opens_to_all(rule),
				     fix_line_in_place(fail(at(out, rule),
							    "this rule does not match %s: %s",
							    j_show(node, "path"), why),
						       "", udev_rule_for_node(rule, device, node)));
			return true;
		}
	}
	return false;
}

static bool names_one_node(const json_t *rule)
{
	const json_t *kernel = udev_condition(rule, "KERNEL");
	json_auto_t *names =
		j_split(j_is(kernel, "operator", "==") ? j_str(kernel, "value") : NULL, "|");

	J_FOREACH_STR(name, names)
		if (made_of(name, "") && in_globs("renderD[0-9]*,card[0-9]*,accel[0-9]*", name))
			return !j_is(udev_condition(rule, "SUBSYSTEM"), "value", "sound");
	return false;
}

/*
 * True if a udev rule sets permissions, a symlink or a tag. Other rules, such as for power settings
 * or monitor hotplug, do not affect a service.
 */
static bool gives_access(const json_t *rule)
{
	return udev_sets_permissions(rule) || udev_assignment(rule, "SYMLINK") ||
	       udev_assignment(rule, "TAG");
}

static const char *assignments_of(const json_t *rule)
{
	json_auto_t *terms = json_array();

	J_FOREACH(term, j_get(rule, "terms"))
		if (!udev_is_match(term))
			j_add_str(terms, udev_term_text(term));
	return j_join(terms, ", ");
}

/*
 * Returns a key made of the type of device node that a rule matches and the rule's assignments.
 * Rules that differ only in the node number have the same key.
 */
static const char *purpose_of(const json_t *rule)
{
	const char *kernel = either(j_str(udev_condition(rule, "KERNEL"), "value"), "");

	return text("%.*s %s", (int)strcspn(kernel, "0123456789"), kernel, assignments_of(rule));
}

/*
 * Returns a new object that maps each purpose_of() key to the device nodes matched by the rules
 * with that key. Only rules that match by node number are included.
 */
static json_t *nodes_by_purpose(const json_t *rules)
{
	json_t *purposes = json_object();

	J_FOREACH(rule, rules)
		if (names_one_node(rule))
			J_FOREACH(touch, j_get(rule, "touches"))
				j_add_once(j_array(purposes, purpose_of(rule)),
					   j_str(touch, "node.path"));
	return purposes;
}

static bool is_for_removal(const json_t *rule)
{
	const json_t *action = udev_condition(rule, "ACTION");

	return j_is(action, "value", "remove") && j_is(action, "operator", "==");
}

static void fix_action(json_t *finding, const json_t *action)
{
	const char *file = j_str(finding, "file"), *wanted = "ACTION!=\"remove\"";
	struct patch patch = { 0 };

	patch_substitute(&patch, file,
			 logical_line(patch_source(&patch, file), j_int(finding, "line")),
			 udev_term_text(action), wanted);
	fix_patch(fix(finding, "", "replace %s with %s", udev_term_text(action), wanted), &patch);
}

static void judge_unmatched(const struct udev_file *file, struct findings *out, const json_t *rule,
			    const json_t *purposes)
{
	const json_t *action = udev_condition(rule, "ACTION");
	bool for_one_device =
		names_one_node(rule) || j_is(udev_condition(rule, "KERNELS"), "operator", "==");

	if (!gives_access(rule) || !in_globs(NODE_NAMES, j_str(rule, "text")) ||
	    find_near_miss(file, out, rule))
		return;
	/*
	 * A file may list more node numbers than the host has. That is harmless if another rule
	 * with the same assignments matches.
	 */
	if (!for_one_device || json_object_get(purposes, purpose_of(rule)))
		return;
	if (action && !udev_term_holds(action, "add"))
		fix_action(
			warn(at(out, rule),
			     "this rule does not run at boot, because devices get an \"add\" event then"),
			action);
	else
		fix(warn(at(out, rule),
			 "this rule matches no device node at boot; this host has %s",
			 device_labels(census_devices(file->census))),
		    "", "match a device by its address, with KERNELS, or remove the rule");
}

static void judge_match(const struct udev_file *file, struct findings *out)
{
	json_auto_t *purposes = nodes_by_purpose(file->rules);

	J_FOREACH(rule, file->rules) {
		if (udev_assignment(rule, "GOTO") || udev_assignment(rule, "LABEL") ||
		    is_for_removal(rule))
			continue;
		if (j_true(first_touch(rule), "certain"))
			pass(at(out, rule), "this rule matches %s", touched_nodes(rule));
		else if (first_touch(rule))
			skip(at(out, rule),
			     "this rule may match %s, but some of its conditions cannot be checked",
			     touched_nodes(rule));
		else
			judge_unmatched(file, out, rule, purposes);
	}
}

static void judge_numbered(const struct udev_file *file, struct findings *out)
{
	json_auto_t *purposes = nodes_by_purpose(file->rules);

	J_FOREACH(rule, file->rules) {
		const json_t *device = j_get(first_touch(rule), "device"),
			     *node = j_get(first_touch(rule), "node");
		const json_t *intended = file->device;
		const json_t *right = device_node(intended, j_str(node, "type"));
		json_t *finding;

		if (j_count(rule, "touches") != 1 || !names_one_node(rule) || !gives_access(rule))
			continue;
		/*
		 * If every device node of this type gets the same assignments, renumbering is
		 * harmless.
		 */
		if (json_array_size(json_object_get(purposes, purpose_of(rule))) >=
		    node_rivals(file->census, node))
			continue;
		out->device = device;
		if (right && right != node)
			finding = fail(at(out, rule), "%s is %s, not %s, which is %s on this boot",
				       j_show(node, "path"), device_label(device),
				       device_label(intended), j_show(right, "path"));
		else
			finding = warn(
				at(out, rule),
				"this rule matches by node number: %s is %s now, and may not be after a reboot",
				j_show(node, "path"), device_label(device));
		/*
		 * Pointing a rule that sets permissions at another device takes access away from
		 * the current one, so that fix is not automatic.
		 */
		automatic_if(!right || right == node || !udev_sets_permissions(rule),
			     fix_line_in_place(finding, "",
					       right ? udev_rule_for_node(rule, intended, right) :
						       udev_rule_for_node(rule, device, node)));
	}
}

/*
 * True if an assignment sets only the mode or group that udev's stock rules give the device node
 * anyway.
 */
static bool is_usual(const json_t *term, const json_t *node)
{
	if (j_is(term, "key", "MODE"))
		return parse_number(j_str(term, "value"), 8) == 0660;
	return j_is(term, "value", node_type_of(node)->udev_group);
}

static json_t *report_undone(struct findings *out, const json_t *rule, const json_t *term)
{
	const char *setting = udev_term_text(term), *nodes = touched_nodes(rule);

	if (!udev_sets_acl(term))
		return fail(
			out,
			"%s does not persist on %s: 50-udev-default.rules runs later and overrides it at boot, though not on a plain \"udevadm trigger\"",
			setting, nodes);
	if (j_true(first_touch(rule), "node.uaccess"))
		return fail(
			out,
			"%s does not persist on %s: 73-seat-late.rules runs later, and clears the ACL of a device node tagged uaccess",
			setting, nodes);
	return advise(
		out,
		"%s persists on %s only as long as no rule tags it uaccess, since 73-seat-late.rules runs later",
		setting, nodes);
}

static void judge_order(const struct udev_file *file, struct findings *out)
{
	const char *name = path_name(out->file);

	J_FOREACH(rule, file->rules)
		J_FOREACH(term, j_get(rule, "terms")) {
			const json_t *node = j_get(first_touch(rule), "node");

			/*
			 * udev's stock rules change only the types of device node that have a
			 * default group.
			 */
			if (!node_type_of(node)->udev_group || !udev_undoes(out->file, term) ||
			    is_usual(term, node))
				continue;

			json_t *finding = report_undone(at(out, rule), rule, term);
			fix(finding, "root", "rename the file to 99-%s",
			    name + strspn(name, "0123456789-"));
			break;
		}
}

static const char *with_group_access(const json_t *rule)
{
	json_auto_t *terms = json_array();

	J_FOREACH(term, j_get(rule, "terms"))
		j_add_str(terms,
			  j_is(term, "key", "MODE") ? "MODE=\"0660\"" : udev_term_text(term));
	j_add_str(terms, udev_assignment(rule, "GROUP") ? NULL : "GROUP=\"render\"");
	return j_join(terms, ", ");
}

static void judge_world(const struct udev_file *file, struct findings *out)
{
	J_FOREACH(rule, file->rules) {
		const json_t *mark =
			j_find(j_get(rule, "terms"), "attribute", "TTS_PREFLIGHT_ACCESS");

		if (!first_touch(rule) || !opens_to_all(rule))
			continue;
		if (j_is(mark, "value", "world") || file->world_access)
			pass(at(out, rule), "every account may open %s, as requested",
			     touched_nodes(rule));
		else
			fix_replaces_line(
				fix_line(
					advise(at(out, rule),
					       "this rule lets every account on the host open %s",
					       touched_nodes(rule)),
					"root", with_group_access(rule),
					"in place of that rule (only members of the rule's GROUP can then open the device, so a rootless container needs keep-groups)"),
				out->file, j_int(rule, "line"));
	}
}

const struct rule udev_rules[] = {
	{ "udev.syntax", &question_device, 0, { .udev = judge_syntax } },
	{ "udev.match", &question_device, 0, { .udev = judge_match } },
	{ "udev.numbered", &question_device, 0, { .udev = judge_numbered } },
	{ "udev.order", &question_device, 0, { .udev = judge_order } },
	{ "udev.world", &question_device, 0, { .udev = judge_world } },
	{},
};
