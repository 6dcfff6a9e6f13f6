#include "rules/container/quadlet/keys.h"

#include "lib/embedded.h"
#include "lib/number.h"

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

	return streq(since, QUADLET_SINCE) || version_from(podman_version, since);
}
