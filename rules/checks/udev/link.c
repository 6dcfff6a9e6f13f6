/*
 * Checks that a udev symlink is claimed by only one device node. If several claim it, udev may
 * point it at any of them.
 */
#include "rules/checks/udev/match.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define PRIORITY "link_priority="

/*
 * True if a symlink name has no substitution, such as $kernel or %n, that could differ for each
 * device node.
 */
static bool is_fixed_name(const char *name)
{
	return !strpbrk(name, "$%");
}

static void claim_links(json_t *claimant, const json_t *term, json_t *rule, const char *file)
{
	json_auto_t *names = j_split(j_str(term, "value"), " ");
	json_t *links = j_object(claimant, "links");

	if (in_words("= :=", j_str(term, "operator")))
		json_object_clear(links);
	J_FOREACH_STR(name, names)
		if (j_is(term, "operator", "-="))
			json_object_del(links, name);
		else if (is_fixed_name(name))
			json_object_set_new(
				links, name,
				json_pack("{sO so}", "rule", rule, "file", j_string(file)));
}

void udev_claim_links(json_t *claims, const json_t *rules, const char *file)
{
	J_FOREACH(rule, rules)
		J_FOREACH(touch, j_get(rule, "touches")) {
			if (!j_true(touch, "certain"))
				continue;

			json_t *claimant = j_object(claims, j_show(touch, "node.path"));
			json_object_update(claimant, touch);
			J_FOREACH(term, j_get(rule, "terms")) {
				const char *priority = strstr(j_str(term, "value"), PRIORITY);

				if (j_is(term, "key", "SYMLINK") && !udev_is_match(term))
					claim_links(claimant, term, rule, file);
				else if (j_is(term, "key", "OPTIONS") && priority)
					j_set_str(claimant, "priority",
						  priority + strlen(PRIORITY));
			}
		}
}

static long priority_of(const json_t *claimant)
{
	return strtol(either(j_str(claimant, "priority"), "0"), NULL, 10);
}

/*
 * True if the claim comes from another rules file with the same name. udev reads only one of the
 * two, so they do not compete.
 */
static bool is_other_version(const json_t *claim, const char *file)
{
	return !j_is(claim, "file", file) &&
	       streq(path_name(j_str(claim, "file")), path_name(file));
}

/*
 * Returns a new array of {device, node, rule} for the device nodes that claim a symlink with the
 * highest link_priority.
 */
static json_t *find_rivals(const json_t *claims, const char *link, const char *file)
{
	json_t *rivals = json_array(), *claimant;
	const char *path;
	long highest = 0;

	json_object_foreach((json_t *)claims, path, claimant) {
		json_t *claim = json_object_get(j_get(claimant, "links"), link);
		long priority = priority_of(claimant);

		if (!claim || is_other_version(claim, file))
			continue;
		if (json_array_size(rivals) == 0 || priority > highest) {
			json_array_clear(rivals);
			highest = priority;
		}
		if (priority < highest)
			continue;

		json_t *rival = j_add_object(rivals);
		json_object_update(rival, claim);
		j_set(rival, "device", j_get(claimant, "device"));
		j_set(rival, "node", j_get(claimant, "node"));
	}
	return rivals;
}

static bool is_main_node(const json_t *rival)
{
	return j_get(rival, "node") == device_main_node(j_get(rival, "device"));
}

/*
 * True if `a` should keep the symlink and not `b`. Preference goes to the intended device, then to
 * a device's main (compute) node, then to the earlier rule.
 */
static bool has_better_claim(const json_t *a, const json_t *b, const json_t *intended)
{
	if (j_get(a, "device") != j_get(b, "device") &&
	    (j_get(a, "device") == intended || j_get(b, "device") == intended))
		return j_get(a, "device") == intended;
	if (is_main_node(a) != is_main_node(b))
		return is_main_node(a);
	return j_is(a, "file", j_str(b, "file")) && j_int(a, "rule.line") < j_int(b, "rule.line");
}

/* Returns the text of a udev rule with one of its symlinks renamed. */
static const char *with_link_renamed(const json_t *rule, const char *link, const char *new_name)
{
	json_auto_t *terms = json_array();

	J_FOREACH(term, j_get(rule, "terms")) {
		json_auto_t *copy = json_copy(term), *names = j_split(j_str(term, "value"), " ");

		if (j_is(term, "key", "SYMLINK") && !udev_is_match(term)) {
			J_FOREACH_STR(name, names)
				if (streq(name, link))
					json_array_set_new(names, J_INDEX(name),
							   j_string(new_name));
			j_set_str(copy, "value", j_join(names, " "));
		}
		j_add_str(terms, udev_term_text(copy));
	}
	return j_join(terms, ", ");
}

static void fix_loser(json_t *finding, const char *link, const json_t *loser, const json_t *winner)
{
	const json_t *rule = j_get(loser, "rule");
	json_auto_t *address = j_split(device_id(j_get(loser, "device")), ":.");
	const char *suffix = j_count(rule, "touches") == 1 ? j_join(address, "_") : "%k";
	const char *where = "in its place";

	if (j_get(winner, "rule") != rule) {
		fix_line_in_place(finding, "",
				  with_link_renamed(rule, link, text("%s_%s", link, suffix)));
		return;
	}
	if (udev_sets_permissions(rule))
		where = "in its place; if other device nodes need its permissions, set them in a separate rule without SYMLINK";
	fix_replaces_line(
		fix_line(finding, "",
			 udev_rule_for_node(rule, j_get(winner, "device"), j_get(winner, "node")),
			 where),
		j_str(finding, "file"), j_int(rule, "line"));
}

static json_t *fail_clash(struct findings *out, const char *link, const json_t *paths)
{
	return fail(
		out,
		"the symlink %s is claimed by %s, so it may point to any of them after a reboot",
		link, j_join(paths, " and "));
}

static void judge_link(const struct udev_file *file, struct findings *out, const json_t *rule,
		       const char *link)
{
	json_auto_t *rivals = find_rivals(file->claims, link, out->file), *paths = json_array();
	const json_t *winner = NULL, *loser = NULL, *elsewhere = NULL;

	J_FOREACH(rival, rivals) {
		j_add_str(paths, j_str(rival, "node.path"));
		if (!winner || has_better_claim(rival, winner, file->device))
			winner = rival;
	}
	J_FOREACH(rival, rivals)
		if (rival != winner && j_get(rival, "rule") == rule)
			loser = rival;
		else if (!j_is(rival, "file", out->file))
			elsewhere = rival;

	/*
	 * If the losing rule is in an earlier file, that file was checked before the conflict was
	 * known, so the conflict is reported at the winning rule.
	 */
	if (loser)
		fix_loser(fail_clash(at(out, rule), text("/dev/%s", link), paths), link, loser,
			  winner);
	else if (elsewhere && j_get(winner, "rule") == rule)
		fix(fail_clash(at(out, rule), text("/dev/%s", link), paths), "",
		    "give the link another name on line %s of %s", j_show(elsewhere, "rule.line"),
		    j_str(elsewhere, "file"));
}

static void judge_rules(const struct udev_file *file, struct findings *out)
{
	J_FOREACH(rule, file->rules)
		J_FOREACH(term, j_get(rule, "terms")) {
			if (!j_is(term, "key", "SYMLINK") || udev_is_match(term))
				continue;

			json_auto_t *names = j_split(j_str(term, "value"), " ");
			J_FOREACH_STR(name, names)
				judge_link(file, out, rule, name);
		}
}

/*
 * Checks the symlinks that a container passes as devices. udev's database lists a symlink under
 * every device node that claims it, so the census shows any conflict.
 */
static void judge_unit(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		json_auto_t *paths = json_array();
		const char *link = mapping_host_path(resolved->mapping);

		J_FOREACH(device, census_devices(binding->host->census))
			J_FOREACH(node, j_get(device, "nodes"))
				if (j_has(j_get(node, "links"), link) ||
				    j_has(j_get(node, "lost_links"), link))
					j_add_once(paths, j_str(node, "path"));
		if (json_array_size(paths) > 1)
			fix(fail_clash(at_origin(out, &resolved->mapping->origin), link, paths),
			    "root",
			    "make the udev rule that creates the symlink match only one device node; \"tts-preflight audit /etc/udev/rules.d\" shows the line");
	}
}

const struct rule udev_link_rules[] = {
	{ "udev.link",
	  &question_device,
	  RULE_WRITTEN,
	  { .udev = judge_rules, .binding = judge_unit } },
	{},
};
