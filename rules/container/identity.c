#include "rules/container/identity.h"

#include "lib/number.h"

/* The N of keep-id:uid=N, or else the account's own id. */
static int64_t kept_id(const char *userns, const char *field, int64_t own)
{
	const char *given = strstr(userns, field);

	return given ? leading_number(given + strlen(field)) : own;
}

static int64_t id_number(const char *name)
{
	return streq(name, "root") ? 0 : parse_number(name, 10);
}

struct identity identity_of(const struct container *container, const json_t *profile,
			    const struct host *host)
{
	/* A gate knows the account but not its unit, and a rootful unit may well say User=0. */
	if (!host->runtime->containers || (host->starting && !host->user))
		return (struct identity){ true, true, true, .gid = UNKNOWN };

	const char *userns = either(setting_text(&container->userns), "host");
	const struct setting *user = &container->user;
	json_auto_t *ids = j_split(user->value, ":");
	int64_t uid = id_number(j_at(ids, 0)), gid = id_number(j_at(ids, 1));
	/* Inside, the account is root, unless keep-id gives it its own ids. */
	bool keep_id = startswith(userns, "keep-id") && host->user;
	int64_t account_uid = keep_id ? kept_id(userns, "uid=", j_int(host->service, "uid")) : 0;
	int64_t account_gid = keep_id ? kept_id(userns, "gid=", j_int(host->service, "gid")) : 0;
	bool mapped = keep_id || streq(userns, "host");
	bool same = user->written ? uid == account_uid : keep_id || !j_true(profile, "non_root");

	return (struct identity){
		.user = mapped && same,
		.group = mapped && (j_at(ids, 1) ? gid == account_gid : same),
		.groups = container_keeps_groups(container),
		.uncertain = container->id_maps || container->pod.written ||
			     (user->written && (!user->value || (keep_id && uid < 0))),
		.gid = mapped && !host->user ? gid : UNKNOWN,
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
