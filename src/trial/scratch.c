#include "src/trial/scratch.h"

#include <errno.h>

#include "lib/write.h"
#include "probes/account-files.h"
#include "probes/live/copy.h"
#include "rules/plan/placeholders.h"

/* Not /tmp, which is often in RAM, because the engine may download a model into this directory. */
#define SCRATCH_PARENT "/var/tmp"

static bool make_directories(const char *path)
{
	return path_exists(path) || (make_directories(path_parent(path)) && mkdir(path, 0755) == 0);
}

static bool provide(const struct copy_site *site, const struct plan *plan,
		    const struct mount *mount)
{
	bool contained = plan->host.runtime->containers;
	const char *path = contained ? text("%s/%s", site->scratch, mount->source) :
				       copy_relocate(site, mount->target);
	json_auto_t *config = mount->beside_file ? plan_config(plan) : NULL;

	if (config)
		return make_directories(path_parent(path)) &&
		       write_atomic(path, copy_relocate(site, pool(must(json_dumps(config, 0))))) >=
			       0;
	if (contained)
		return true;
	if (mount->own_volume)
		return make_directories(
			copy_relocate(site, text(STATE_DIRECTORY "%s", mount->source)));
	return !startswith(path, site->scratch) || !mount->host_path ||
	       (make_directories(path_parent(path)) && symlink(mount->host_path, path) == 0);
}

void trial_scratch_create(struct copy_site *site, const struct plan *plan, const char *user)
{
	const char *path = text(SCRATCH_PARENT "/%s", site->name);
	bool ok;

	{
		AS_ACCOUNT(user);

		ok = mkdir(path, 0700) == 0;
		site->scratch = ok ? path : NULL;
		FOREACH_ITEM(mount, site->binding->container->mounts)
			ok = ok && (!mount->target || provide(site, plan, mount));
	}
	if (!ok)
		die("cannot prepare %s: %s", path, strerror(errno));
}

void trial_scratch_remove(const char *path)
{
	if (!path)
		return;

	AS_OWNER_OF(path);
	scratch_remove(path);
}

void trial_scratch_sweep(void)
{
	J_FOREACH_STR(path, pool_json(list_directory(SCRATCH_PARENT, COPY_PREFIX "*")))
		if (copy_is_abandoned(path_name(path)))
			trial_scratch_remove(path);
}
