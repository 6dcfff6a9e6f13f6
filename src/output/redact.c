/*
 * Redaction has two passes. The first replaces the JSON members whose whole value is a name. The
 * second replaces those names, and UUIDs, inside paths and messages.
 */
#include "src/output/redact.h"

#include <ctype.h>
#include <limits.h>

#include "rules/plan/plan.h"

#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

/* Names that exist on every host. They are not redacted, because rules and readers need them. */
#define COMMON_ACCOUNTS "root render video"
#define COMMON_CGROUPS                                                                        \
	"user.slice,user-[0-9]*.slice,user@[0-9]*.service,system.slice,app.slice,init.scope," \
	"session.slice,machine.slice,runtime,dbus.service,dbus-broker.service"

/* Words that are not redacted in paths and messages, even if an account has the same name. */
#define COMMON_WORDS                                                                         \
	"tts engine preflight gpu npu amd radeon intel nvidia vulkan podman docker xrt cdi " \
	"dev etc opt run var usr local bin home user app system service container containers systemd"
#define SYSTEM_PATHS \
	"/sys/*,/proc/*,/lib/*,/usr/lib/*,/usr/share/*,/usr/bin/*,/dev/dri/*,/dev/accel/*"

/*
 * Minimum length of a user or host name that is also redacted inside longer words. Shorter names
 * occur by chance in too many words, so they are redacted only as whole words.
 */
#define PART_OF_WORD_MIN 4

struct redaction {
	json_t *aliases; /* Aliases, keyed by kind and then by original name. */
	json_t *kept;	 /* Unit names that are not redacted, because --unit may refer to them. */
	/*
	 * Lookup tables for the second pass: aliases keyed by lower-case name, and which name
	 * lengths occur.
	 */
	json_t *anywhere, *whole_words;
	bool lengths[NAME_MAX + 1];
};

static const char *alias(const struct redaction *r, const char *kind, const char *name)
{
	json_t *known = j_object(r->aliases, kind);

	if (!json_object_get(known, name))
		j_set_str(known, name, text("%s%zu", kind, json_object_size(known) + 1));
	return json_string_value(json_object_get(known, name));
}

static const char *hide_host(const struct redaction *r, const char *name)
{
	json_t *known = j_object(r->aliases, "host");

	j_set_str(known, name, "host1");
	j_set_str(known, text("%.*s", (int)strcspn(name, "."), name), "host1");
	return "host1";
}

/* Users and groups use the same aliases, because a user often has a group of the same name. */
static const char *hide_account(const struct redaction *r, const char *name)
{
	return in_words(COMMON_ACCOUNTS, name) ? name : alias(r, "user", name);
}

static const char *hide_home(const struct redaction *r, const char *path)
{
	return text("/home/%s", alias(r, "user", path_name(path)));
}

/* A directory other than the runtime's default may be named after a user or a site. */
static const char *hide_directory(const struct redaction *r, const char *path)
{
	return in_words("/var/lib/docker /var/lib/containerd", path) ?
		       path :
		       text("/%s", alias(r, "directory", path));
}

static const char *hide_process(const struct redaction *r, const char *name)
{
	return alias(r, "process", name);
}

static const char *hide_container(const struct redaction *r, const char *id)
{
	return j_has(r->kept, text("%s.service", id)) ? id : alias(r, "container", id);
}

static const char *hide_unit(const struct redaction *r, const char *name)
{
	const char *suffix = in_globs("*.service,*.scope,*.slice", name) ? strrchr(name, '.') : "";

	if (in_globs(COMMON_CGROUPS, name) || j_has(r->kept, name))
		return name;
	return text("%s%s",
		    alias(r, "unit", text("%.*s", (int)(strlen(name) - strlen(suffix)), name)),
		    suffix);
}

static const char *hide_cgroup(const struct redaction *r, const char *path)
{
	json_auto_t *parts = j_split(path, "/");
	json_auto_t *hidden = json_array();

	J_FOREACH_STR(part, parts)
		j_add_str(hidden, hide_unit(r, part));
	return text("/%s", j_join(hidden, "/"));
}

/* The census members that hold names. The globs match the last two keys of a member's path. */
static const struct {
	const char *members;
	const char *(*hide)(const struct redaction *, const char *);
} names[] = {
	{ "host.name", hide_host },
	{ "*.user,*.owner,*.group", hide_account },
	{ "*.home", hide_home },
	{ "docker.image_directory", hide_directory },
	{ "tenants.name,holders.name,waiters.name", hide_process },
	{ "*.container,containers.name", hide_container },
	{ "*.unit,*units.name", hide_unit },
	{ "*.cgroup", hide_cgroup },
};

static const char *hide_member(const struct redaction *r, const char *member, const char *value)
{
	FOREACH_ROW(row, names)
		if (in_globs(row->members, member))
			return row->hide(r, value);
	return value;
}

static bool is_uuid(const char *s)
{
	for (const char *shape = UUID_SHAPE; *shape; shape++, s++)
		if (*shape == 'x' ? !isxdigit((unsigned char)*s) : *s != *shape)
			return false;
	return true;
}

static const char *hide_uuids(const struct redaction *r, const char *s)
{
	for (size_t i = 0; s[i]; i++)
		if (is_uuid(s + i)) {
			const char *hidden =
				alias(r, "", text("%.*s", (int)strlen(UUID_SHAPE), s + i));

			s = text("%.*s00000000-0000-0000-0000-%012ld%s", (int)i, s,
				 strtol(hidden, NULL, 10), s + i + strlen(UUID_SHAPE));
			i += strlen(UUID_SHAPE) - 1;
		}
	return s;
}

/* Builds the lookup tables that let the second pass run in linear time. */
static void index_names(struct redaction *r)
{
	static const char *const kinds[] = { "unit", "process", "user", "host" };
	const char *name;
	json_t *hidden;

	FOREACH_ROW(kind, kinds)
		json_object_foreach(j_get(r->aliases, *kind), name, hidden) {
			const char *lower = lower_case(name);
			size_t length = strlen(name);
			bool personal = in_words("user host", *kind) && length >= PART_OF_WORD_MIN;

			if (in_words(COMMON_WORDS, lower) || !name[strspn(name, "0123456789")] ||
			    length > NAME_MAX)
				continue;
			j_set(personal ? r->anywhere : r->whole_words, lower, hidden);
			r->lengths[length] = true;
		}
}

/*
 * Returns the length of the longest name to redact at the start of `s`, or 0 if there is none. `s`
 * is in lower case and `left` bytes long.
 */
static size_t name_at(const struct redaction *r, const char *s, size_t left, bool starts_word,
		      const char **ret_alias)
{
	for (size_t n = left < NAME_MAX ? left : NAME_MAX; n > 0; n--) {
		const json_t *hidden = r->lengths[n] ? json_object_getn(r->anywhere, s, n) : NULL;

		if (!hidden && r->lengths[n] && starts_word && !isalnum((unsigned char)s[n]))
			hidden = json_object_getn(r->whole_words, s, n);
		if (hidden) {
			*ret_alias = json_string_value(hidden);
			return n;
		}
	}
	return 0;
}

static const char *hide_words(const struct redaction *r, const char *s)
{
	const char *lower = lower_case(s), *hidden = NULL;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (size_t i = 0, length = strlen(s); i < length;) {
		bool starts_word = i == 0 || !isalnum((unsigned char)s[i - 1]);
		size_t n = name_at(r, lower + i, length - i, starts_word, &hidden);

		if (n > 0)
			fputs(hidden, f);
		else
			fputc(s[i], f);
		i += n > 0 ? n : 1;
	}
	return buffer_end(&b);
}

/*
 * The first pass. It also assigns an alias to the NAME in any /home/NAME path, because the census
 * may not mention that account anywhere else.
 */
static const char *note_names(const struct redaction *r, const char *member, const char *value)
{
	const char *home = strstr(value, "/home/");

	if (home)
		alias(r, "user", text("%.*s", (int)strcspn(home + 6, "/: "), home + 6));
	return hide_member(r, member, value);
}

/*
 * The second pass. It does not look for names in single-word values such as a driver or a status,
 * because the first pass has replaced those that are names.
 */
static const char *hide_in_text(const struct redaction *r, const char *member, const char *value)
{
	bool is_text = strpbrk(value, "/ ") || in_globs("host.kernel,*.unit,units.name", member);

	value = hide_uuids(r, value);
	return is_text && !in_globs(SYSTEM_PATHS, value) ? hide_words(r, value) : value;
}

static void rewrite(const struct redaction *r, json_t *value, const char *parent, const char *key,
		    const char *(*hide)(const struct redaction *, const char *, const char *))
{
	const char *child;
	json_t *member;

	if (json_is_string(value))
		json_string_set(value,
				hide(r, text("%s.%s", parent, key), json_string_value(value)));
	J_FOREACH(item, value)
		rewrite(r, item, parent, key, hide);
	json_object_foreach(value, child, member)
		rewrite(r, member, key, child, hide);
}

json_t *census_redact(const json_t *census)
{
	json_auto_t *aliases = json_object();
	json_auto_t *kept = json_pack("[s]", DEFAULT_UNIT ".service");
	json_auto_t *anywhere = json_object(), *whole_words = json_object();
	struct redaction r = { aliases, kept, anywhere, whole_words };
	/* A deep copy shares no string, so each can be rewritten in place. */
	json_t *copy = json_deep_copy(census);

	J_FOREACH(unit, j_get(census, "deployments"))
		j_add_str(kept, j_str(unit, "unit"));
	rewrite(&r, copy, "", "", note_names);
	index_names(&r);
	rewrite(&r, copy, "", "", hide_in_text);
	j_set_bool(copy, "redacted", true);
	return copy;
}
