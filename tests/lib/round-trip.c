/* Checks, for random requests, that a container is unchanged by being written and read back. */
#include <glob.h>

#include "lib/formats/compose/project.h"
#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "lib/template.h"
#include "rules/container/format.h"
#include "rules/container/port.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"
#include "tests/lib/unit.h"

#define ROUNDS 4000

static const char *const awkward[] = {
	"a",   "two words", "100%",  "%h",	  "%%",	   "$HOME", "${X}",
	"$$",  "\"q\"",	    "it's",  "a\\nb",	  "#hash", "a;b",   "\u00e9",
	"k=v", "-dash",	    "{{x}}", "[Service]", "a,b",
};

static uint64_t seed = 1;

static size_t below(size_t n)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(seed >> 33) % n;
}

#define ONE_OF(...) \
	((const char *[]){ __VA_ARGS__ })[below(ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))]

static const char *awkward_text(void)
{
	const char *first = awkward[below(ARRAY_SIZE(awkward))];

	return below(2) ? first : text("%s%s", first, awkward[below(ARRAY_SIZE(awkward))]);
}

static struct request random_request(const json_t *census)
{
	const json_t *devices = census_devices(census);
	struct request r = { .census = "saved", .need = UNKNOWN, .reserve = UNKNOWN };

	r.engine = ONE_OF("qwentts", "zonos2", "inflect", "llama", "kokoro", "piper", "generic",
			  "neutts-ryzenai");
	r.backend = ONE_OF(NULL, NULL, NULL, "vulkan", "cuda", "hip", "cpu");
	if (!streq(r.backend, "cpu"))
		r.device = device_id(json_array_get(devices, below(json_array_size(devices) + 1)));
	r.runtime = ONE_OF("podman", "docker", "none");
	r.access = ONE_OF(NULL, "none", "group", "acl", "world");
	r.unit = ONE_OF(NULL, "tts-a", "a.b_c");
	r.network = ONE_OF(NULL, NULL, "host", "none", "speech");
	r.listen = ONE_OF(NULL, "0.0.0.0", "::1");
	r.image = ONE_OF(NULL, "localhost/a:1", "example.org:5000/a/b@sha256:00");
	r.self_path = ONE_OF(NULL, "/opt/my tools/100%/tts-preflight");
	r.rootful = j_true(census, "service.rootful");
	r.port = below(2) ? 0 : 1024 + (int64_t)below(60000);
	r.env = pool_json(json_array());
	r.volume = pool_json(json_array());
	r.after = pool_json(j_split(ONE_OF("", "llm.service", "a.mount b@1.service"), " "));
	for (size_t n = below(3); n > 0; n--) {
		j_add_str(r.env, text("NAME%zu=%s", n, awkward_text()));
		j_add_str(r.volume, text("/srv/%s:/v%zu%s", awkward_text(), n, ONE_OF("", ":ro")));
		r.exec = text("%s %s", either(r.exec, "serve"), shell_quote(awkward_text()));
	}
	if (below(3) == 0)
		r.entrypoint = text("/opt/%s/serve", awkward_text());
	if (streq(r.runtime, "none")) {
		r.network = r.image = NULL;
		r.entrypoint = "/opt/my engine/100%/serve";
	}
	return r;
}

static int compare_strings(const json_t *a, const json_t *b)
{
	return strcmp(j_str(a, ""), j_str(b, ""));
}

static void put_setting(json_t *lines, const char *name, const struct setting *setting)
{
	if (setting->written)
		j_add_str(lines, text("%s %s", name, either(setting->value, "(unknown)")));
}

/*
 * Describes a mount. Only the Quadlet reader keeps the mount options, and recognizes a file that is
 * stored next to the Quadlet.
 */
static const char *describe_mount(const struct container *c, const struct mount *mount)
{
	if (c->format == &quadlet_format)
		return text("mount %s %d", mount_text(mount), mount->beside_file);
	if (!c->runtime->containers && !mount->host_path && !mount->beside_file)
		return NULL;
	return text("mount %s %s",
		    endswith(mount->target, CONFIG_PATH) ? path_name(mount->source) : mount->source,
		    mount->target);
}

/* Describes a container as sorted lines: order only matters among the command's arguments. */
static const char *describe(const struct container *c)
{
	json_auto_t *lines = json_array(), *gate = gate_command(c->gate);
	size_t position = 0;

	j_add_str(lines, text("name %s, %s, %s", c->name, c->service, c->description));
	j_add_str(lines, text("gate %s", j_join(gate, "|")));
	j_add_str(lines, text("waits %d for %s", c->waits_for_device, either(c->device_unit, "")));
	j_add_str(lines, text("flags %d%d%d%zu", c->memlock, c->unconfined, c->id_maps,
			      c->cgroup_rules.n));
	put_setting(lines, "image", &c->image);
	put_setting(lines, "entrypoint", &c->entrypoint);
	put_setting(lines, "engine", &c->engine_label);
	put_setting(lines, "runtime", &c->oci_runtime);
	if (c->format == &quadlet_format || in_words("host none", c->network.written))
		put_setting(lines, "network", &c->network);
	put_setting(lines, "user", &c->user);
	put_setting(lines, "userns", &c->userns);
	put_setting(lines, "wanted by", &c->wanted_by);
	FOREACH_ITEM(word, c->command)
		put_setting(lines, text("word %zu", position++), word);
	FOREACH_ITEM(group, c->groups)
		put_setting(lines, "group", group);
	FOREACH_ITEM(unit, c->after)
		if (!in_words("docker.service modprobe@nvidia_uvm.service", unit->value))
			put_setting(lines, "after", unit);
	FOREACH_ITEM(variable, c->variables)
		if (!streq(variable->name, "XDG_CACHE_HOME"))
			j_add_str(lines, text("variable %s", variable_text(variable)));
	FOREACH_ITEM(mount, c->mounts)
		j_add_str(lines, describe_mount(c, mount));
	FOREACH_ITEM(port, c->ports)
		if (c->runtime->containers)
			j_add_str(lines, text("port %s", port_text(port)));
	FOREACH_ITEM(m, c->devices)
		j_add_str(lines, text("%s %s %s %d%d", m->option, m->source, either(m->target, ""),
				      m->cdi, m->optional));
	j_sort(lines, compare_strings);
	return j_join(lines, "\n");
}

static const char *compose_text;

static const char *read_source(const char *path, const char **ret_cause)
{
	return streq(path, "/p/compose.yaml") ? compose_text : NULL;
}

/*
 * Writes the container in its format and parses it. Returns format_read()'s input, as pooled JSON.
 */
static json_t *write_and_parse(const struct plan *plan, const struct container *planned)
{
	const struct format *format = planned->format;
	json_auto_t *values = format->values(planned, &plan->host);
	json_t *unit = pool_json(json_pack("{ss ss}", "name", plan->unit, "format", format->name));
	const char *error, *template = format == &quadlet_format ? "quadlet/container" :
				       format == &compose_format ? "compose/service" :
								   "service/bare";

	json_object_update_new(values,
			       json_pack("{ss ss ss? sn sn sn sn sn sn sn sn}", "unit", plan->unit,
					 "backend_title", "any", "user", plan->host.user, "device",
					 "placeholders", "exec_missing", "link", "user_manager",
					 "nvidia_uvm", "no_swap", "workdir"));
	unit_parse(unit, template_file(template, values), "written");
	assert_int_equal(j_count(unit, "faults"), 0);
	if (format != &compose_format)
		return unit;
	compose_text = template_file("compose/compose", values);

	json_t *project = compose_load(&(struct compose_source){ read_source, NULL, "/p" }, ".",
				       NULL, &error);
	assert_non_null(project);
	return pool_json(json_pack("{ss ss so sO}", "format", "compose", "service", plan->unit,
				   "project", project, "starter", unit));
}

/* Tests one random request. Returns false if no container could be planned for it. */
static bool round_trip(json_t *census)
{
	struct request request = random_request(census);
	json_auto_t *models = json_array();
	_cleanup_plan_ struct plan plan =
		plan_make(&request, census, (json_t *)profile_built_in(request.engine), models);
	const char *problem = NULL;
	const struct container *planned = plan.backend ? plan_container(&plan, &problem) : NULL;

	if (!planned || problem)
		return false;

	/*
	 * Without a container runtime, the account is set in the unit, and the planned container
	 * lacks it.
	 */
	if (!plan.host.runtime->containers && plan.host.user)
		((struct container *)planned)->user =
			(struct setting){ plan.host.user, plan.host.user };

	const struct container *read = format_read(write_and_parse(&plan, planned), &plan.host);
	assert_int_equal(read->faults.n, 0);
	assert_text(describe(read), describe(planned));
	return true;
}

TEST(a_container_that_is_written_reads_back_the_same)
{
	json_auto_t *censuses = json_array();
	size_t written = 0;
	glob_t files;

	assert_int_equal(glob("tests/release/0.1.0/censuses/*.json", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		json_array_append_new(censuses, must(json_load_file(files.gl_pathv[i], 0, NULL)));
	globfree(&files);
	for (int round = 0; round < ROUNDS; round++) {
		json_t *census = json_array_get(censuses, below(json_array_size(censuses)));

		j_set_str(j_object(census, "podman"), "version", ONE_OF("4.4.1", "4.9.3", "5.8.2"));
		j_set_str(j_object(census, "docker"), "cgroup_driver",
			  ONE_OF("systemd", "cgroupfs"));
		written += round_trip(census);
	}
	assert_true(written > ROUNDS / 4);
}

RUN_TESTS(T(a_container_that_is_written_reads_back_the_same))
