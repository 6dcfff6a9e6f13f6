#include "rules/container/files.h"

#include "lib/formats/unit.h"
#include "lib/formats/yaml.h"
#include "lib/number.h"
#include "rules/container/compose/compose.h"

#define WRITTEN_PATHS \
	"*CACHE,*CACHE_DIR,*CACHE_HOME,*CACHE_PATH,HF_HOME,TORCH_HOME,TTS_HOME,TMPDIR,*OUTPUT_DIR"
#define READ_PATHS \
	"ESPEAK*_PATH,PHONEMIZER_ESPEAK_*,*_DATA_PATH,*MODEL_FILE,SSL_CERT_FILE,REQUESTS_CA_BUNDLE"
#define ORDINARY_UID_MAX 65535 /* Higher UIDs belong to some account's subordinate range. */

enum path_use path_variable_use(const char *name)
{
	if (in_globs(WRITTEN_PATHS, name))
		return PATH_WRITTEN;
	return in_globs(READ_PATHS, name) ? PATH_READ : PATH_UNUSED;
}

bool has_known_files(const struct container *container)
{
	const json_t *document = container->source.document;
	const json_t *service = container->source.project ? compose_service_of(document) : NULL;

	FOREACH_ITEM(mount, container->mounts)
		if (!mount->source && !mount->target)
			return false;
	FOREACH_ITEM(given, container->options)
		if (in_words("volumes-from secret rootfs", given->option))
			return false;
	J_FOREACH(entry, j_get(document, "entries"))
		if (in_words("Secret Rootfs RootDirectory RootImage TemporaryFileSystem",
			     j_str(entry, "key")))
			return false;
	J_FOREACH(item, yaml_items(service, "volumes"))
		if (!yaml_value(item, "source") || j_get(item, "unset"))
			return false;
	return !yaml_get(service, "volumes_from") && !yaml_get(service, "configs") &&
	       !yaml_get(service, "secrets");
}

const char *quadlet_resource_name(const char *file)
{
	return text(QUADLET_NAME_PREFIX "%.*s", (int)(strrchr(file, '.') - file), file);
}

const char *volume_name(const struct container *container, const struct mount *mount)
{
	if (mount->host_path || !mount->target || !made_of(mount->source, "_.-") ||
	    !streq(either(mount->type, "volume"), "volume"))
		return NULL;
	if (container->source.project)
		return compose_real_name(container->source.project, "volumes", mount->source);
	if (endswith(mount->source, ".volume"))
		return quadlet_resource_name(mount->source);
	return mount->source;
}

bool mount_is_read_only(const struct mount *mount)
{
	json_auto_t *options = j_split(mount->options, ",");

	return j_has(options, "ro");
}

bool is_on_read_only(const struct binding *binding, const json_t *found)
{
	const struct mount *mount = container_mount_at(binding->container, j_show(found, "path"));
	const struct setting *option = container_option(binding->container, "read-only");

	if (j_true(found, "read_only"))
		return true;
	if (mount)
		return mount_is_read_only(mount);
	return option && !in_words("false no 0 off", lower_case(either(option->value, "")));
}

static struct credentials engine_credentials(const struct binding *binding)
{
	const struct container *container = binding->container;
	const struct identity *identity = &binding->identity;
	struct credentials who =
		identity_credentials(identity, binding->host, host_service_groups(binding->host));
	json_t *groups = pool_json(json_array());

	if (identity->user)
		return who;
	json_array_extend(groups, j_get(container->account, "groups"));
	FOREACH_ITEM(group, container->groups)
		json_array_append_new(groups, json_integer(parse_number(group->value, 10)));
	/* A user that is given only by UID gets group 0. */
	return (struct credentials){ identity->uid, max64(identity->gid, 0), groups };
}

/*
 * True if the permissions of a file can be evaluated. In a user namespace they cannot for files in
 * the image or with a subordinate owner, because ID mappings are not evaluated.
 */
static bool can_check_permissions(const struct binding *binding, const struct credentials *who,
				  const json_t *entry)
{
	bool shifted = binding->host->runtime->containers &&
		       (binding->host->user || binding->identity.remapped);

	if (shifted)
		return !j_true(entry, "in_image") && j_int(entry, "uid") <= ORDINARY_UID_MAX;
	return who->uid >= 0;
}

const json_t *blocking_entry(const struct binding *binding, const json_t *found, const char *wanted)
{
	const struct credentials who = engine_credentials(binding);

	if (binding->identity.uncertain || binding->container->image_groups)
		return NULL;
	J_FOREACH(entry, j_get(found, "way")) {
		bool last = J_INDEX(entry) + 1 == j_count(found, "way");
		const char *needed = !last			 ? "x" :
				     !j_true(entry, "directory") ? wanted :
				     contains(wanted, "w")	 ? "wx" :
								   "x";

		if (can_check_permissions(binding, &who, entry) &&
		    !permission_granted(entry, &who, needed))
			return entry;
	}
	return NULL;
}

const char *entry_label(const json_t *entry)
{
	if (j_true(entry, "in_image") || j_is(entry, "file", j_str(entry, "path")))
		return j_show(entry, "path");
	return text("%s (%s on the host)", j_show(entry, "path"), j_show(entry, "file"));
}

const char *engine_user_label(const struct binding *binding)
{
	const char *user = either(setting_text(&binding->container->user), "root");

	return text("the user %.*s", (int)strcspn(user, ":"), user);
}
