#include "probes/node.h"

#include <acl/libacl.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/acl.h>
#include <sys/sysmacros.h>

#include "lib/census/hardware.h"
#include "lib/file.h"
#include "probes/probe.h"

json_t *device_add(json_t *census, const char *id, const char *kind, const char *driver)
{
	const struct driver *known = driver_by_name(driver);
	json_t *device =
		json_pack("{so ss so ss? sn sn sn sn s[] s{sn sn sn sn} s[] sn}", "id",
			  j_string(id), "kind", known ? known->kind : kind, "driver",
			  j_string(driver), "vendor", known ? known->vendor : NULL, "name", "arch",
			  "integrated", "power_state", "nodes", "memory", "gtt_total_bytes",
			  "gtt_used_bytes", "vram_total_bytes", "vram_used_bytes", "vulkan", "npu");

	if (j_is(device, "kind", "npu"))
		json_object_set_new(device, "npu",
				    json_pack("{sn sn}", "firmware", "mem_usage_bytes"));
	json_array_append_new(j_array(census, "devices"), device);
	return device;
}

/*
 * Adds an ACL entry with its effective permissions. The group bits of the file mode are the ACL
 * mask, which limits every entry listed here.
 */
static void add_acl_entry(json_t *list, acl_entry_t entry, const struct stat *st)
{
	acl_permset_t set;
	acl_tag_t tag;

	if (acl_get_tag_type(entry, &tag) < 0 || acl_get_permset(entry, &set) < 0 ||
	    (tag != ACL_USER && tag != ACL_GROUP && tag != ACL_GROUP_OBJ))
		return;

	id_t *id = tag == ACL_GROUP_OBJ ? NULL : acl_get_qualifier(entry);
	json_t *item = j_add_object(list);

	j_set_str(item, "type", tag == ACL_USER ? "user" : "group");
	j_set_int(item, "id", id ? *id : st->st_gid);
	j_set_str(item, "permissions",
		  text("%c%c%c", acl_get_perm(set, ACL_READ) && (st->st_mode & S_IRGRP) ? 'r' : '-',
		       acl_get_perm(set, ACL_WRITE) && (st->st_mode & S_IWGRP) ? 'w' : '-',
		       acl_get_perm(set, ACL_EXECUTE) && (st->st_mode & S_IXGRP) ? 'x' : '-'));
	if (id)
		acl_free(id);
}

void permissions_read(json_t *object, const char *path, const struct stat *st)
{
	const struct passwd *owner = getpwuid(st->st_uid);
	const struct group *group = getgrgid(st->st_gid);
	acl_t acl = acl_extended_file(path) > 0 ? acl_get_file(path, ACL_TYPE_ACCESS) : NULL;
	acl_entry_t entry;

	j_set_int(object, "uid", st->st_uid);
	j_set_int(object, "gid", st->st_gid);
	j_set_str(object, "owner", owner ? owner->pw_name : NULL);
	j_set_str(object, "group", group ? group->gr_name : NULL);
	j_set_str(object, "mode", text("%04o", st->st_mode & 0777));
	j_array(object, "acl");
	if (!acl)
		return;
	for (int which = ACL_FIRST_ENTRY; acl_get_entry(acl, which, &entry) > 0;
	     which = ACL_NEXT_ENTRY)
		add_acl_entry(j_array(object, "acl"), entry, st);
	acl_free(acl);
}

/*
 * Records the directories in /dev that hold only a copy of this device node. Docker is given such a
 * directory so that it still finds the device after the node is renumbered.
 */
void node_find_copies(json_t *node)
{
	json_auto_t *directories = list_directory("/dev", "*" NODE_COPY_SUFFIX);
	struct stat own, copy;

	J_FOREACH_STR(directory, directories) {
		json_auto_t *paths = list_directory(directory, "*");

		if (json_array_size(paths) == 1 &&
		    streq(path_name(j_at(paths, 0)), path_name(j_str(node, "path"))) &&
		    stat(j_str(node, "path"), &own) == 0 && stat(j_at(paths, 0), &copy) == 0 &&
		    S_ISCHR(copy.st_mode) && copy.st_rdev == own.st_rdev)
			j_add_str(j_array(node, "copies"), directory);
	}
}

json_t *node_add(json_t *device, const char *type, const char *path)
{
	json_t *node = j_add_object(j_array(device, "nodes"));
	struct stat st;

	j_set_str(node, "path", path);
	j_set_str(node, "type", type);
	if (stat(path, &st) < 0) {
		if (errno == ENOENT)
			j_set_bool(node, "present", false);
		else
			probe_failed("%s: %s", path, strerror(errno));
		return node;
	}
	j_set_bool(node, "present", true);
	j_set_int(node, "major", major(st.st_rdev));
	j_set_int(node, "minor", minor(st.st_rdev));
	permissions_read(node, path, &st);
	return node;
}
