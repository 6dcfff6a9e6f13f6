#include "rules/container/permission.h"

#include "lib/number.h"

int64_t permission_mode(const json_t *file)
{
	int64_t mode = parse_number(j_str(file, "mode"), 8);

	return mode > 07777 ? UNKNOWN : mode;
}

static bool covers(const char *granted, const char *wanted)
{
	return granted && strspn(wanted, granted) == strlen(wanted);
}

static const char *letters(int64_t bits)
{
	static const char *const sets[] = { "", "x", "w", "wx", "r", "rx", "rw", "rwx" };

	return sets[bits & 7];
}

static bool in_group(const struct credentials *who, int64_t gid)
{
	return gid >= 0 && (gid == who->gid || j_find_int(who->groups, "", gid));
}

bool permission_granted(const json_t *file, const struct credentials *who, const char *wanted)
{
	int64_t mode = permission_mode(file);
	bool seat_acl = j_true(file, "uaccess") && !who->seated, in_a_group = false;

	if (mode < 0 || who->uid == 0)
		return mode >= 0;
	if (who->uid > 0 && who->uid == j_int(file, "uid"))
		return covers(letters(mode >> 6), wanted);
	J_FOREACH(entry, j_get(file, "acl"))
		if (j_is(entry, "type", "user") && who->uid > 0 && j_int(entry, "id") == who->uid &&
		    !seat_acl)
			return covers(j_str(entry, "permissions"), wanted);
	/* The owning group is among the ACL's group entries. */
	J_FOREACH(entry, j_get(file, "acl"))
		if (j_is(entry, "type", "group") && in_group(who, j_int(entry, "id"))) {
			if (covers(j_str(entry, "permissions"), wanted))
				return true;
			in_a_group = true;
		}
	if (j_count(file, "acl") == 0 && in_group(who, j_int(file, "gid")))
		return covers(letters(mode >> 3), wanted);
	return !in_a_group && covers(letters(mode), wanted);
}

bool permission_group_serves(const json_t *node)
{
	int64_t gid = j_int(node, "gid");

	return gid > 0 && j_str(node, "group") &&
	       permission_granted(node, &(struct credentials){ .uid = UNKNOWN, .gid = gid }, "rw");
}
