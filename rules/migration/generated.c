#include "rules/migration/generated.h"

#include "lib/embedded.h"
#include "lib/quote.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

#define DEVICE_VARIABLES \
	"*_VISIBLE_DEVICES,VK_DRIVER_FILES,VK_ICD_FILENAMES,VK_LOADER_DRIVERS_SELECT"
#define DEVICE_PATHS \
	"/dev,/dev/,/dev/dri*,/dev/kfd,/dev/accel*,/dev/nvidia*,char-nvidia*,char-drm,char-accel"

/* Globs for the template lines that contain substituted values, in the form of `origin.text`. */
#define GENERATED_LINES                                                                                                 \
	"Description=Text-to-speech engine (*,X-TTS-Preflight-*,*=dev-*.device,WantedBy=*.target,"                      \
	"WantedBy=docker.service,*=modprobe@*,ExecStartPre=*--gate *,ExecStartPre=*nvidia-modprobe *,"                  \
	"Exec*=*docker * %E/tts-preflight/*,ExecStartPre=-docker container prune *,Environment=DOCKER_HOST=*,"          \
	"Environment=XDG_CACHE_HOME=%C/*,Environment=NVIDIA_*,environment: NVIDIA_*,EnvironmentFile=*" ARGUMENTS_SUFFIX \
	","                                                                                                             \
	"SyslogIdentifier=*,DynamicUser=yes,SupplementaryGroups=*,LimitMEMLOCK=infinity,*memlock=-1:-1,"                \
	"[Ll]abel*io.tts-preflight.*,User=0,user: 0,userns_mode: host,annotations: run.oci.keep_original_groups,"       \
	"ulimits: memlock,security_opt: no-new-privileges,cap_drop: AUDIT_WRITE,cap_drop: MKNOD,"                       \
	"cap_drop: NET_RAW,oom_score_adj: 500,mem*_limit: 64t,restart: ${TTS_RESTART:-unless-stopped},name"

bool variable_selects_device(const char *name)
{
	return in_globs(DEVICE_VARIABLES, name);
}

static const char *first_field(const char *argument, const char *separators)
{
	return argument ? text("%.*s", (int)strcspn(argument, separators), argument) : NULL;
}

static bool is_accelerator(const struct binding *source, const char *argument)
{
	argument = either(startswith(argument, "-"), argument);
	FOREACH_ITEM(resolved, source->mappings)
		if (resolved->accelerator && resolved->mapping->source &&
		    (streq(resolved->mapping->source, argument) ||
		     streq(resolved->mapping->source, first_field(argument, ": "))))
			return true;
	return in_globs(DEVICE_PATHS, first_field(argument, ": "));
}

bool setting_passes_device(const struct source_setting *setting, const struct binding *source,
			   const struct container *makes)
{
	const char *option = setting->option, *argument = setting->argument;

	if (in_words("device volume", option))
		return is_accelerator(source, argument);
	if (streq(option, "mount"))
		return in_globs("*=/dev/dri*,*=/dev/kfd*,*=/dev/accel*,*=/dev/nvidia*", argument);
	if (streq(option, "env"))
		return variable_selects_device(first_field(argument, "="));
	/* Podman accepts keep-groups only once, and not together with other groups. */
	if (streq(option, "group-add"))
		return container_keep_groups_setting(makes) ||
		       (streq(argument, KEEP_GROUPS) &&
			makes->runtime != source->container->runtime);
	return streq(option, "gpus") || (streq(option, "runtime") && streq(argument, "nvidia"));
}

static bool is_in_a_template(const char *line)
{
	for (const struct embedded *file = embedded_files; file->path; file++)
		if (startswith(file->path, "quadlet-templates/") &&
		    contains(text("\n%s", file->content), text("\n%s\n", line)))
			return true;
	return false;
}

static bool is_planned_mount(const struct container *makes, const char *argument)
{
	json_auto_t *paths = j_split(argument, ":");

	FOREACH_ITEM(mount, makes->mounts)
		if (streq(mount->target, j_at(paths, 1)) &&
		    (mount->beside_file || streq(mount->source, j_at(paths, 0))))
			return true;
	return false;
}

/*
 * True if the planner supplies this value itself. Any numeric group counts, because it came from a
 * device node whose group may have changed since.
 */
static bool is_planned_value(const struct source_setting *setting, const struct binding *source,
			     const struct container *makes)
{
	const char *argument = setting->argument, *name = source->container->name;

	if (streq(setting->option, "volume"))
		return is_planned_mount(makes, argument);
	if (streq(setting->option, "group-add"))
		return streq(argument, KEEP_GROUPS) ||
		       (source->exposed.n > 0 && in_globs("[0-9]*", argument));
	if (streq(setting->option, "shm-size"))
		return streq(argument, makes->shared_memory.value);
	if (streq(setting->option, "name"))
		return streq(argument, name) || streq(argument, text("tts-%s", name));
	return in_globs(
		text("RuntimeDirectory=%s,CacheDirectory=%s,StateDirectory=%s-*", name, name, name),
		setting->origin.text);
}

bool setting_is_generated(const struct source_setting *setting, const struct binding *source,
			  const struct container *makes)
{
	return in_globs(GENERATED_LINES, setting->origin.text) ||
	       is_in_a_template(setting->origin.text) || is_planned_value(setting, source, makes) ||
	       setting_passes_device(setting, source, makes);
}

/* True if `option` is one that only some builds accept, and `value` is the profile's own value. */
static bool is_newer_option(const struct binding *source, const char *option, const char *value)
{
	const json_t *backend =
		profile_backend(source->profile, source->backend ? source->backend->name : NULL);

	if (!json_object_get(j_get(source->profile, "newer_options"), option))
		return false;
	J_FOREACH(group, j_get(source->profile, "args"))
		if (streq(j_at(group, 0), option) && j_at(group, 1))
			return streq(placeholders_fill(j_at(group, 1), backend), value);
	return false;
}

/*
 * Returns the command line without the options that only some builds of the engine accept, because
 * the planner chooses those again for each build.
 */
static const char *common_command_text(const struct binding *source,
				       const struct container *container)
{
	json_auto_t *words = json_array();

	for (size_t i = 0; i < container->command.n; i++) {
		const char *word = setting_text(container->command.items[i]);

		if (i + 1 < container->command.n &&
		    is_newer_option(source, either(word, ""),
				    setting_text(container->command.items[i + 1])))
			i++;
		else
			j_add_str(words, word);
	}
	return shell_join(words);
}

bool command_is_generated(const struct binding *source, const struct container *makes)
{
	return streq(common_command_text(source, source->container),
		     common_command_text(source, makes));
}
