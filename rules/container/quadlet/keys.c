#include "rules/container/quadlet/keys.h"

#include "lib/embedded.h"
#include "lib/number.h"

#define LIST_KEYS \
	"AddCapability AddDevice DropCapability GIDMap LogOpt RemapGid RemapUid Sysctl UIDMap"
#define ARGUMENT_KEYS \
	"Annotation Environment EnvironmentFile GlobalArgs Label Mask Mount PodmanArgs Secret Unmask"
#define REPEATED_KEYS                                                                           \
	"AddHost ContainersConfModule DNS DNSOption DNSSearch ExposeHostPort GroupAdd Network " \
	"NetworkAlias PublishPort Tmpfs Ulimit Volume"

const char *quadlet_key_since(const char *key)
{
	const char *version;
	json_t *keys;

	json_object_foreach(embedded_json("rules/data/quadlet-keys.json"), version, keys)
		if (j_has(keys, key))
			return version;
	return NULL;
}

bool quadlet_has_key(const char *podman_version, const char *key)
{
	const char *since = quadlet_key_since(key);

	return streq(since, QUADLET_SINCE) || version_at_least(podman_version, since);
}

enum unit_syntax quadlet_key_syntax(const char *key)
{
	if (in_words(LIST_KEYS, key))
		return UNIT_LIST;
	return in_words(ARGUMENT_KEYS " Exec", key) ? UNIT_ARGS : UNIT_WHOLE;
}

bool quadlet_key_repeats(const char *key)
{
	return in_words(LIST_KEYS " " ARGUMENT_KEYS " " REPEATED_KEYS, key);
}

json_t *quadlet_entries_in_effect(const json_t *unit)
{
	json_auto_t *by_key = json_object();
	json_t *entries = json_array(), *kept;
	const char *key;

	J_FOREACH(entry, j_get(unit, "entries")) {
		if (!j_is(entry, "section", "Container"))
			continue;
		key = j_str(entry, "key");
		kept = j_array(by_key, key);
		if (j_is(entry, "value", "") || !quadlet_key_repeats(key))
			json_array_clear(kept);
		if (!j_is(entry, "value", ""))
			json_array_append(kept, entry);
	}
	json_object_foreach(by_key, key, kept)
		json_array_extend(entries, kept);
	return entries;
}
