#include "rules/plan/plan.h"

#include "lib/number.h"
#include "rules/container/cdi.h"
#include "rules/plan/profile.h"

#define CLEARLY_FASTER 1.25
#define DEFAULT_HOST_NEED "512MiB"

const char *plan_engine(const struct plan *plan)
{
	return j_str(plan->profile, "name");
}

const char *plan_backend(const struct plan *plan)
{
	return plan->backend ? plan->backend->name : NULL;
}

bool plan_uses(const struct plan *plan, const char *backend)
{
	return streq(plan_backend(plan), backend);
}

bool plan_names_program(const struct plan *plan)
{
	return plan->request->entrypoint || plan->request->exec;
}

int64_t plan_reserve(const struct plan *plan)
{
	return max64(plan->request->reserve, 0);
}

int64_t plan_host_need(const struct plan *plan)
{
	return parse_size(either(j_str(plan->profile, "host_need"), DEFAULT_HOST_NEED));
}

bool plan_knows_need(const struct plan *plan)
{
	return !streq(plan_engine(plan), "generic") || streq(plan->need.source, "given") ||
	       (streq(plan->need.source, "models") && !plan->models_guessed);
}

bool plan_fits(const struct plan *plan, const struct candidate *candidate)
{
	return candidate->need.bytes + plan_reserve(plan) <= candidate->room.bytes;
}

static bool wants_accelerator(const struct plan *plan)
{
	return plan->request->device || plan->request->backend ||
	       !profile_prefers_cpu(plan->profile);
}

bool plan_misses(const struct plan *plan, const struct candidate *candidate)
{
	if (plan->device || !candidate->backend || !wants_accelerator(plan))
		return false;
	return !plan->request->device || candidate == plan->named;
}

/* True if the engine would run from its published image, and that image supports only the CPU. */
static bool image_is_cpu_only(const struct plan *plan)
{
	return plan->host.runtime->containers && !plan->host.starting &&
	       profile_image_is_cpu_only(
		       plan->profile, either(plan->request->image, j_str(plan->profile, "image")));
}

static const char *find_obstacle(const struct plan *plan, const struct backend *backend,
				 const json_t *device)
{
	const char *obstacle = backend_obstacle(backend, device);

	/*
	 * The gate skips the remaining checks, so that a unit that was generated with --force still
	 * starts.
	 */
	if (obstacle || plan->request->gate)
		return obstacle;
	J_FOREACH(fault, j_get(plan->profile, "faults"))
		if (j_is(fault, "status", "fail") && !j_get(fault, "when.setting") &&
		    !j_get(fault, "when.program") && fault_concerns(fault, backend->name, device))
			return j_str(fault, "message");
	return backend_unsupported(backend, device);
}

static struct headroom room_on(const struct plan *plan, const json_t *device,
			       const struct backend *backend)
{
	const char *passed = startswith(plan->request->passes, CDI_NVIDIA "=");
	const json_t *instance = device_mig_instance(device, either(passed, plan->request->device));

	return headroom_of(&(struct placement){ plan->host.census, device, backend,
						plan->host.service,
						host_running(&plan->host, plan->unit), instance });
}

static struct need need_on(const struct plan *plan, const json_t *device,
			   const struct backend *backend)
{
	struct need need =
		need_of(plan->profile, backend ? backend->name : NULL, plan->models, plan->request);
	double share = j_real(plan->profile, "card_share");

	/*
	 * An engine with a "card_share" reserves that fraction of the VRAM, whatever its model
	 * needs.
	 */
	if (share > 0 && plan->request->need < 0 && j_false(device, "integrated"))
		need.bytes = max64(need.bytes,
				   (int64_t)(share * j_real(device, "memory.vram_total_bytes")) /
					   MIB * MIB);
	return need;
}

static struct forecast forecast_on(const struct plan *plan, const json_t *device,
				   const struct backend *backend)
{
	return forecast_of(plan->host.census, device, plan->profile, backend ? backend->name : NULL,
			   work_of(plan->profile, plan->models, plan->request->default_voice),
			   plan->backend && device == plan->device ? plan->request->bandwidth :
								     UNKNOWN);
}

struct forecast plan_forecast_on(const struct plan *plan, const json_t *device)
{
	return forecast_on(plan, device, plan->backend);
}

static const char *why_unsuited(const struct plan *plan, const json_t *device)
{
	const struct backend *asked = backend_by_name(plan->request->backend);
	const struct backend *own = backend_for(device);

	if (asked)
		return text("not a device for %s", asked->title);
	return own ? text("%s has no %s backend", plan_engine(plan), own->title) :
		     text("%s has no backend for it", plan_engine(plan));
}

static struct candidate consider(const struct plan *plan, const json_t *device)
{
	const char *asked = plan->request->backend;
	struct candidate c = { device, .obstacle = why_unsuited(plan, device) };

	J_FOREACH(offered, j_get(plan->profile, "backends")) {
		const struct backend *backend = backend_by_name(j_str(offered, "name"));

		if (!c.obstacle || !backend_suits(backend, device) ||
		    (asked && !streq(asked, backend->name)))
			continue;

		const char *obstacle = find_obstacle(plan, backend, device);
		if (!c.backend || !obstacle) {
			c.backend = backend;
			c.obstacle = obstacle;
		}
	}
	if (image_is_cpu_only(plan))
		c.obstacle = CPU_ONLY_IMAGE;
	c.need = need_on(plan, device, c.backend);
	c.room = room_on(plan, device, c.backend);
	c.forecast = forecast_on(plan, device, c.backend);
	return c;
}

/* Ranks a device: 2 if the engine fits, 1 if the free memory is unknown, 0 if it does not fit. */
static int fit_rank(const struct plan *plan, const struct candidate *c)
{
	if (plan_fits(plan, c))
		return 2;
	return c->room.bytes < 0 ? 1 : 0;
}

static int64_t backend_rank(const struct plan *plan, const struct candidate *c)
{
	J_FOREACH(offered, j_get(plan->profile, "backends"))
		if (j_is(offered, "name", c->backend->name))
			return -(int64_t)J_INDEX(offered);
	return 0;
}

/*
 * In LXC, sysfs shows every device of the host, but only some have a device node in the container.
 */
static bool has_node(const struct candidate *c)
{
	const json_t *node = device_compute_node(c->device);

	return !j_false(node, "present") || node_type_of(node)->on_demand;
}

/*
 * Positive if `a` is clearly faster than `b`, and negative if clearly slower. If the profile gives
 * a reason for its preferred backend, speed counts only when just one device reaches real time.
 */
static int speed_difference(const struct plan *plan, const struct candidate *a,
			    const struct candidate *b)
{
	const struct forecast *x = &a->forecast, *y = &b->forecast;
	bool has_reason = a->backend != b->backend &&
			  j_get(json_array_get(j_get(plan->profile, "backends"), 0), "why");

	if (!x->source || !y->source)
		return 0;
	if (has_reason || (x->rtf <= 1) != (y->rtf <= 1))
		return (x->rtf <= 1) - (y->rtf <= 1);
	return (x->rtf * CLEARLY_FASTER < y->rtf) - (y->rtf * CLEARLY_FASTER < x->rtf);
}

static bool better(const struct plan *plan, const struct candidate *a, const struct candidate *b)
{
	const int64_t differences[] = {
		has_node(a) - has_node(b),
		fit_rank(plan, a) - fit_rank(plan, b),
		speed_difference(plan, a, b),
		backend_rank(plan, a) - backend_rank(plan, b),
		j_false(a->device, "integrated") - j_false(b->device, "integrated"),
		a->room.bytes - b->room.bytes,
	};

	FOREACH_ROW(difference, differences)
		if (*difference != 0)
			return *difference > 0;
	return false;
}

static const struct candidate *find_named(const struct plan *plan, const char *selector)
{
	const json_t *device = census_named(plan->host.census, selector);

	FOREACH_CANDIDATE(c, plan)
		if (c->device == device)
			return c;
	return NULL;
}

static void choose_device(struct plan *plan)
{
	const char *selector = plan->request->device, *asked = plan->request->backend;
	const struct candidate *best = NULL;

	plan->named = selector ? find_named(plan, selector) : NULL;
	FOREACH_CANDIDATE(c, plan) {
		plan->n_usable += !c->obstacle;
		if (c->obstacle || (selector && c != plan->named))
			continue;
		if (!best || better(plan, c, best))
			best = c;
	}
	if (best && wants_accelerator(plan)) {
		plan->device = best->device;
		plan->backend = best->backend;
	} else if (!selector && streq(either(asked, "cpu"), "cpu") &&
		   profile_backend(plan->profile, "cpu")) {
		plan->backend = backend_by_name("cpu");
	}
	plan->need = need_on(plan, plan->device, plan->backend);
	plan->room = plan->backend ? room_on(plan, plan->device, plan->backend) : HEADROOM_UNKNOWN;
	if (plan->backend)
		plan->forecast = plan_forecast_on(plan, plan->device);
}

static bool udev_manages(const json_t *node)
{
	return node_type_of(node)->subsystem;
}

/*
 * Returns the kind of access that changes the host least. The account's current groups are ignored,
 * so that the result is stable.
 */
static const char *least_access(const struct plan *plan)
{
	struct identity plain = identity_of(&(struct container){ 0 }, plan->profile, &plan->host);
	struct credentials bare = identity_credentials(&plain, &plan->host, NULL);
	const char *access = "none";

	if (!plan->host.user)
		return access;
	J_FOREACH(node, plan->nodes) {
		/*
		 * Keep the access that our earlier udev rule granted, since the new rule replaces
		 * that one.
		 */
		if (in_words("acl world", j_str(node, "granted")))
			return j_str(node, "granted");
		if (j_get(node, "mode") && !permission_granted(node, &bare, "rw") &&
		    !streq(access, "acl"))
			access = (permission_group_serves(node) && !plan->host.runtime->daemon) ||
						 !udev_manages(node) ?
					 "group" :
					 "acl";
	}
	return access;
}

static void choose_access(struct plan *plan)
{
	const char *asked = either(plan->request->access, "auto");

	plan->nodes = plan->device ? backend_nodes(plan->backend, plan->device) : json_array();
	plan->access = streq(asked, "auto") ? least_access(plan) : asked;
	if (!plan->device || (!plan->host.user && !streq(plan->access, "world")))
		plan->access = "none";
	/* A device that CDI passes gets no udev rule, so nothing could set an ACL or a mode. */
	if (device_cdi_kind(plan->device) && in_words("acl world", plan->access))
		plan->access = least_access(plan);
}

struct plan plan_make(const struct request *request, json_t *census, json_t *profile,
		      json_t *models)
{
	struct plan plan = {
		.request = request,
		.host = host_for(request, json_incref(census)),
		.profile = json_incref(profile),
		.models = json_incref(models),
		.observations = json_object(),
		.unit = either(request->unit, DEFAULT_UNIT),

		.candidates =
			must(calloc(j_count(census, "devices") + 1, sizeof(struct candidate))),
	};

	models_cast(models, profile);
	J_FOREACH(device, census_devices(census))
		plan.candidates[plan.n_candidates++] = consider(&plan, device);
	choose_device(&plan);
	choose_access(&plan);
	return plan;
}

bool plan_force(struct plan *plan)
{
	const char *address = pci_address(plan->request->device);
	const struct backend *backend = backend_by_name(plan->request->backend);
	const json_t *device = plan->named ? plan->named->device : NULL;

	if (plan->backend)
		return true;
	if (device && !backend)
		backend = plan->named->backend ? plan->named->backend : backend_for(device);
	if (!device && address) {
		json_t *absent = j_object(plan->observations, "absent_device");

		j_set_str(absent, "id", address);
		device = absent;
		backend = backend ? backend : backend_by_name("vulkan");
	}
	/* Only CDI devices, render nodes and accel nodes can be named before they exist. */
	if (!device || !backend ||
	    !(device_cdi_kind(device) || in_globs("render*,accel", backend->nodes)))
		return false;
	plan->device = device;
	plan->backend = backend;
	json_decref(plan->nodes);
	choose_access(plan);
	return true;
}

void plan_done(struct plan *plan)
{
	json_decref(plan->host.census);
	json_decref(plan->profile);
	json_decref(plan->models);
	json_decref(plan->observations);
	json_decref(plan->nodes);
	free(plan->candidates);
}

static void release_plan(void *plan)
{
	plan_done(plan);
	free(plan);
}

struct plan *plan_pooled(struct plan plan)
{
	return pool_with(memcpy(must(malloc(sizeof(plan))), &plan, sizeof(plan)), release_plan);
}
