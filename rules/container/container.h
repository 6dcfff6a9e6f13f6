/*
 * What a runtime is told about one container, whichever file it was read from or will be written
 * to. Nothing here depends on the host's devices; binding.h joins the two. All of it is pooled.
 */
#pragma once

#include "lib/formats/command-line.h"
#include "lib/formats/gate.h"
#include "lib/pool.h"
#include "rules/container/source.h"

#define ENGINE_LABEL "io.tts-preflight.engine"
#define DYNAMIC_USER "(dynamic)"	/* The user of a service that has DynamicUser=. */
#define DATA_DIRECTORY "tts-preflight/" /* Below /etc or ~/.config, for the files of a service. */
/* The private files of a unit: the engine's secret variables, and the secrets in its command. */
#define SECRETS_SUFFIX ".secrets.env"
#define ARGUMENTS_SUFFIX ".arguments.env"
#define KEEP_GROUPS "keep-groups"
#define QUADLET_NAME_PREFIX "systemd-" /* Quadlet names what a file makes after that file. */

/* Where a value was written. One that was planned has only the text that it will be written as. */
struct origin {
	const char *file;
	int64_t line;
	const char *key;  /* In the file's own syntax, such as "AddDevice". */
	const char *text; /* As a message quotes it, such as "AddDevice=/dev/kfd". */
	bool kept;	  /* The value is a kept setting, which the templates must not repeat. */

	/* These let a fix find the value again. */
	const char *written; /* In a unit or a command line: the value, without its quotes. */
	const char *option;  /* The long name of the option of "run" that it is the value of. */
	int64_t index;	     /* In a Compose file: the node's index, which is positive. */
};

struct setting {
	const char *written; /* NULL when it is not set. */
	const char *value;   /* With variables filled in; NULL when the file does not tell them. */
	struct origin origin;
	/* For a word of a command: it is secret, and a unit names it by this variable. */
	bool private;
	const char *reference;
	bool substituted; /* Compose has filled a variable into it. */
	bool is_read;	  /* For an env file: its variables are among the container's. */
};

/* Whatever can bring a device node in: --device, --gpus, --privileged, or a mount from /dev. */
struct device_mapping {
	const char *option; /* Podman's long name for it. */
	const char *written;
	const char *source;	 /* A path or a CDI name; NULL when the file does not tell. */
	const char *target;	 /* The path inside, where one is given. */
	const char *linked;	 /* What the service itself links `source` to before it starts. */
	const char *permissions; /* Letters out of "rwm"; NULL for all. */
	/* Of a request that a daemon serves: an index, a UUID or "all", and what else it says. */
	const char *gpu, *driver, *capabilities;
	const char *dropped; /* Why it is refused or ignored before it is looked up, or NULL. */
	const char *remedy;  /* The line that mends that, where no other mapping would. */
	bool cdi, mount;
	bool all_of_dev;
	bool optional;	/* The container starts without it. */
	bool discarded; /* It never reaches the runtime. */
	bool malformed; /* The runtime cuts it at a colon that was meant as part of a path. */
	struct origin origin;
};

struct mount {
	const char *source, *target, *options; /* Each may be NULL. */
	const char *host_path;		       /* What must exist for a bind mount; else NULL. */
	const char *type;		       /* Of a --mount. */
	bool long_form;			       /* It was given as --mount. */
	bool made_if_missing; /* The runtime then makes an empty directory at `host_path`. */
	bool beside_file;     /* `source` names a file that is installed beside the unit. */
	bool own_volume;      /* The planner created this named volume for the unit. */
	bool for_backend;     /* The planner added it for the device, so a drop-in needs it too. */
	struct origin origin;
};

struct variable {
	const char *name, *value;
	bool for_backend; /* As for a mount. */
	bool from_file;	  /* The variable comes from an env file. */
	bool from_image;  /* The image sets it, and the definition does not. */
	bool private;	  /* Only the service's owner may read its value. */
	struct origin origin;
};

struct port {
	const char *address; /* NULL for every address; an IPv6 one is in brackets. */
	/* The first and last of a range. UNKNOWN when the runtime draws one at random. */
	int64_t host_port, last_host_port;
	int64_t container_port;
	const char *protocol; /* NULL for TCP. */
	const char *fault;    /* Why the runtime refuses it, if it does. */
	struct origin origin;
};

/* Something that keeps the file from being used as it is written. */
struct fault {
	const char *message, *remedy;
	struct origin origin;
	bool doubt;	/* It may be otherwise when the container is really started. */
	bool by_schema; /* Our copy of Compose's schema finds it, so Compose itself can overrule it.
			 */
	bool of_device; /* The container starts all the same, but without its device. */
};

/* An option of "run" by its long name, whichever key of a file it came from. */
struct run_setting {
	const char *option;
	struct setting setting;
	bool typed; /* It was written as an option, and not as a key. */
};

/* A network or a volume that must exist before the container starts. */
struct prerequisite {
	const char *kind, *name;
	struct origin origin;
};

struct container {
	const struct format *format;
	const struct runtime *runtime;
	struct source source;
	struct origin origin;
	const char *directory; /* That of its file. */
	const char *name;
	const char *service;	 /* The systemd unit that runs it, or NULL. */
	struct setting instance; /* The runtime's name for it. */
	const char *description;
	LIST(struct fault) faults;
	const struct origin *incomplete; /* A part that could not be read, and may set anything. */
	/* It comes by Docker's API, in which a link keeps its name and keep-groups means nothing.
	 */
	bool through_api;
	bool has_image; /* The settings of its image have been added; see local-image.h. */

	LIST(struct run_setting) options;
	LIST(struct prerequisite) prerequisites;
	/* The first setting that may keep it from starting, and that no rule looks at; or NULL. */
	const struct origin *unexamined;

	struct setting image, entrypoint, engine_label;
	LIST(struct setting) command;
	LIST(struct variable) variables;
	LIST(struct setting) variable_files;
	LIST(struct mount) mounts;
	LIST(struct device_mapping) devices;
	LIST(struct setting) cgroup_rules; /* They open its device filter by hand. */
	LIST(struct port) ports;
	struct setting network, pod, oci_runtime, shared_memory, memory_limit;

	struct setting user, userns;
	LIST(struct setting) groups;
	const json_t *account; /* {uid, gid, groups[]} of a plain service's User=, if known. */
	bool image_groups;     /* Its image gives its user groups with numbers of their own. */
	bool annotated_groups; /* It has the annotation that keep-groups stands for. */
	bool id_maps;	       /* It has maps of user ids, which are not followed here. */
	bool unconfined;       /* SELinux does not treat it as a container. */
	bool unsandboxed;      /* A migrated plain service omits the generated sandbox. */
	bool memlock;	       /* It may lock any amount of memory. */

	/* How its service is started. */
	const struct gate *gate;
	struct origin gate_origin;
	struct setting restart;		     /* The runtime's own policy. */
	struct setting wanted_by;	     /* What starts it at boot. */
	const char *device_unit;	     /* The systemd device that it waits for. */
	LIST(struct setting) after;	     /* The other units that it starts after. */
	LIST(struct setting) service_groups; /* SupplementaryGroups=. */
	const char *client;	 /* The path by which a unit starts Docker or Podman, if it does. */
	const char *preparation; /* What it runs or makes first, as one string. */
	bool retries;		 /* A start that fails is tried again, without end. */
	bool waits_for_device;	 /* By a device unit, a gate or a test of its own. */
	bool awaits_access_rule; /* Planned with a udev rule that opens its nodes, as was asked. */
};

static inline const char *setting_text(const struct setting *setting)
{
	return either(setting->value, setting->written);
}

/* Each of these takes a value in the syntax of Podman's option of that name. */
struct device_mapping *container_add_device(struct container *container, struct setting device);
struct mount *container_add_volume(struct container *container, struct setting volume);
struct mount *container_add_mount(struct container *container, struct setting mount);
struct variable *container_add_variable(struct container *container, struct setting variable);
void container_add_group(struct container *container, struct setting group);
void container_set_privileged(struct container *container, struct setting privileged);

/* The same from parts, for a format that keeps them apart. */
struct device_mapping *container_add_mapping(struct container *container, const char *option,
					     struct setting setting, const char *source);
struct mount *container_add_parts(struct container *container, const char *option,
				  struct setting setting, struct mount parts);

struct fault *container_add_fault(struct container *container, struct origin origin,
				  const char *message, const char *remedy);

/* The last value of an option of "run", or NULL. */
const struct setting *container_option(const struct container *container, const char *option);

/* The innermost mount that holds a path of the container, or NULL; and the path below its target.
 */
const struct mount *container_mount_at(const struct container *container, const char *path);
const char *mount_remainder(const struct mount *mount, const char *path);

/* The last value of a variable, or NULL. */
const struct variable *container_variable(const struct container *container, const char *name);

/* The last value that the command line gives an option. It has no `value` if there is none. */
const struct setting *command_option(const struct container *container, const char *option);

/* Its command, with one argument for each item of `command`. */
struct command_line command_arguments(const struct container *container);

bool command_has_word(const struct container *container, const char *wanted);

/* Whether the account's groups come in, and the first keep-groups that is written, or NULL. */
bool container_keeps_groups(const struct container *container);
const struct setting *container_keep_groups_setting(const struct container *container);

/* The path on the host of what a plain service runs; NULL for a container. */
const char *container_program(const struct container *container);

/* The reverse of the functions above: "NAME=VALUE", "SOURCE:TARGET:OPTIONS" and so on. */
const char *variable_text(const struct variable *variable);
const char *mount_text(const struct mount *mount);

/* The path on the host that a mapping depends on; NULL when it has none. */
const char *mapping_host_path(const struct device_mapping *mapping);
