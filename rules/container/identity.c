#include "rules/container/identity.h"

#include "lib/number.h"

/* Returns the N of an option such as keep-id:uid=N, or else the account's own ID. */
static int64_t kept_id(const char *userns, const char *field, int64_t own)
{
	const char *given = strstr(userns, field);

	return given ? leading_number(given + strlen(field)) : own;
}

static int64_t id_number(const char *name)
{
	return streq(name, "root") ? 0 : parse_number(name, 10);
}

/* A system service without User= runs as root. With DynamicUser=, its UID is unpredictable. */
static struct identity identity_of_service(const struct container *container,
					   const struct host *host)
{
	const struct setting *user = &container->user;

	if (host->user || !user->written || id_number(user->value) == 0)
		return (struct identity){ true, true, true, .gid = UNKNOWN, .uid = UNKNOWN };
	return (struct identity){ .uncertain =
					  !container->account && !streq(user->value, DYNAMIC_USER),
				  .gid = j_int(container->account, "gid"),
				  .uid = j_int(container->account, "uid") };
}

static struct identity remapped_identity(const struct host *host, int64_t uid)
{
	int64_t first = j_int(host_runtime_facts(host), "remap_uid");

	return (struct identity){ .remapped = true,
				  .gid = UNKNOWN,
				  .uid = first < 0 || uid < 0 ? UNKNOWN : first + uid };
}

struct identity identity_of(const struct container *container, const json_t *profile,
			    const struct host *host)
{
	/*
	 * The gate knows the account but cannot see the unit, and a rootful unit may have User=0,
	 * so assume that the process keeps the account's full identity.
	 */
	if (host->starting && !host->user)
		return (struct identity){ true, true, true, .gid = UNKNOWN, .uid = UNKNOWN };
	if (!host->runtime->containers)
		return identity_of_service(container, host);

	const char *userns = either(setting_text(&container->userns), "host");
	const struct setting *user = &container->user;
	json_auto_t *ids = j_split(user->value, ":");
	int64_t uid = id_number(j_at(ids, 0)), gid = id_number(j_at(ids, 1));
	/* The account is root inside the container, unless keep-id preserves its IDs. */
	bool keep_id = startswith(userns, "keep-id") && host->user;
	int64_t account_uid = keep_id ? kept_id(userns, "uid=", j_int(host->service, "uid")) : 0;
	int64_t account_gid = keep_id ? kept_id(userns, "gid=", j_int(host->service, "gid")) : 0;
	bool mapped = keep_id || streq(userns, "host");
	bool same = user->written ? uid == account_uid : keep_id || !j_true(profile, "non_root");

	if (j_is(host_runtime_facts(host), "mode", "userns-remap") &&
	    !streq(container->userns.value, "host"))
		return remapped_identity(host, same ? 0 : uid);
	return (struct identity){
		.user = mapped && same,
		.group = mapped && (j_at(ids, 1) ? gid == account_gid : same),
		.groups = !host->runtime->daemon && container_keeps_groups(container),
		.uncertain = container->id_maps || container->pod.written ||
			     (user->written && (!user->value || (keep_id && uid < 0))),
		.gid = mapped && !host->user ? gid : UNKNOWN,
		.uid = mapped && !host->user ? uid : UNKNOWN,
	};
}

struct credentials identity_credentials(const struct identity *identity, const struct host *host,
					const json_t *groups)
{
	int64_t uid = host->user ? j_int(host->service, "uid") : 0;
	int64_t gid = host->user ? j_int(host->service, "gid") : 0;

	return (struct credentials){
		.uid = identity->user ? uid : UNKNOWN,
		.gid = identity->group ? gid : UNKNOWN,
		.groups = identity->groups ? groups : NULL,
		.seated = host->starting,
	};
}
