/*
 * The settings of one container, independent of the file format that they are read from or written
 * to. Nothing here depends on the host's devices; binding.h matches a container against those.
 * Everything is allocated from the pool.
 */
#pragma once

#include "lib/formats/command-line.h"
#include "lib/formats/gate.h"
#include "lib/pool.h"
#include "rules/container/source.h"

#define ENGINE_LABEL "io.tts-preflight.engine"
#define DYNAMIC_USER "(dynamic)" /* Stands for the user of a service with DynamicUser=. */
/* Directory under /etc or ~/.config that holds the files of a service. */
#define DATA_DIRECTORY "tts-preflight/"
/*
 * Suffixes of a unit's private files, which hold the engine's secret environment variables and the
 * secrets in its command line.
 */
#define SECRETS_SUFFIX ".secrets.env"
#define ARGUMENTS_SUFFIX ".arguments.env"
#define KEEP_GROUPS "keep-groups"
/* Quadlet names a container, volume or network after its file, with this prefix. */
#define QUADLET_NAME_PREFIX "systemd-"

/* The place where a value was written. A planned value has only `text`, as it will be written. */
struct origin {
	const char *file;
	int64_t line;
	const char *key;  /* The key in the file's own syntax, such as "AddDevice". */
	const char *text; /* Text to quote in messages, such as "AddDevice=/dev/kfd". */
	/*
	 * True if a migration copies the setting as written, so the templates must not repeat it.
	 */
	bool kept;

	/* The remaining members let a fix locate the value in its file. */
	const char *written; /* In a unit or a command line: the value, without its quotes. */
	const char *option;  /* Long name of the "run" option that the value belongs to. */
	int64_t index;	     /* In a Compose file: the YAML node's index, which is positive. */
};

struct setting {
	const char *written; /* The text as written; NULL if the setting is absent. */
	/* The text with variables expanded; NULL if the file does not give their values. */
	const char *value;
	struct origin origin;
	/*
	 * For a command argument: `private` is true if it is a secret, and `reference` names the
	 * environment variable through which a unit passes it.
	 */
	bool private;
	const char *reference;
	bool substituted; /* True if Compose interpolated a variable into the value. */
	bool is_read; /* For an env file: true if its variables were added to the container's. */
};

/* A setting that can pass device nodes: --device, --gpus, --privileged, or a mount from /dev. */
struct device_mapping {
	const char *option; /* Long name of the equivalent Podman option. */
	const char *written;
	const char *source; /* A path or a CDI name; NULL if the file does not determine it. */
	const char *target; /* The path inside the container, if one is given. */
	/* Target of the symlink that the service creates at `source` before it starts. */
	const char *linked;
	const char *permissions; /* A subset of "rwm"; NULL means all. */
	/*
	 * For a GPU request to Docker's daemon: the GPU (an index, a UUID or "all"), and the driver
	 * and capabilities that the request names.
	 */
	const char *gpu, *driver, *capabilities;
	/* Why the mapping is refused or ignored before any device is looked up, or NULL. */
	const char *dropped;
	const char *remedy; /* The line that fixes `dropped`, if changing the mapping would not. */
	bool cdi, mount;
	bool all_of_dev;
	bool optional;	/* True if the container starts even when the device is missing. */
	bool discarded; /* True if the mapping is never handed to the runtime. */
	/* True if the runtime splits the value at a colon that is part of a path. */
	bool malformed;
	struct origin origin;
};

struct mount {
	const char *source, *target, *options; /* Each may be NULL. */
	const char *host_path; /* Host path that a bind mount needs; otherwise NULL. */
	const char *type;      /* The type= field of --mount. */
	bool long_form;	       /* True if given as --mount or in an equivalent long form. */
	/* True if the runtime creates a missing `host_path` as a directory. */
	bool made_if_missing;
	bool beside_file; /* `source` names a file that is installed beside the unit. */
	bool own_volume;  /* The planner created this named volume for the unit. */
	/* True if the planner added the mount for the device, so a drop-in needs it too. */
	bool for_backend;
	struct origin origin;
};

struct variable {
	const char *name, *value;
	bool for_backend; /* True if the planner added the environment variable for the device. */
	bool from_file;	  /* True if the variable comes from an env file. */
	bool from_image;  /* True if only the image sets the variable. */
	bool private;	  /* True if only the service's owner may read the value. */
	struct origin origin;
};

struct port {
	const char *address; /* NULL for every address; an IPv6 one is in brackets. */
	/* First and last host port of the range. UNKNOWN if the runtime picks a random port. */
	int64_t host_port, last_host_port;
	int64_t container_port;
	const char *protocol; /* NULL for TCP. */
	const char *fault;    /* Why the runtime rejects the port mapping, or NULL. */
	struct origin origin;
};

/* An error that keeps a container's file from working as written. */
struct fault {
	const char *message, *remedy;
	struct origin origin;
	bool doubt; /* True if the error may not occur when the container is really started. */
	/* True if our copy of the Compose schema found the error, so Compose may overrule it. */
	bool by_schema;
	bool of_device; /* True if the container still starts, but without its device. */
};

/* A setting expressed as a "run" option by its long name, whichever file key it came from. */
struct run_setting {
	const char *option;
	struct setting setting;
	bool typed; /* True if the user wrote it as a command-line option, not as a key. */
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
	const char *directory; /* Directory of the file that defines the container. */
	const char *name;
	const char *service;	 /* The systemd unit that runs the container, or NULL. */
	struct setting instance; /* The container's name in the runtime. */
	const char *description;
	LIST(struct fault) faults;
	/* A part of the definition that could not be read, and so may set anything; or NULL. */
	const struct origin *incomplete;
	/*
	 * True if the container is created through Docker's API. There, a device passed by a
	 * symlink keeps the symlink's name, and keep-groups has no effect.
	 */
	bool through_api;
	bool has_image; /* True once the image's settings are merged in; see local-image.h. */

	LIST(struct run_setting) options;
	LIST(struct prerequisite) prerequisites;
	/* The first setting that no rule checks but that could prevent the start; or NULL. */
	const struct origin *unexamined;

	struct setting image, entrypoint, engine_label;
	LIST(struct setting) command;
	LIST(struct variable) variables;
	LIST(struct setting) variable_files;
	LIST(struct mount) mounts;
	LIST(struct device_mapping) devices;
	LIST(struct setting) cgroup_rules; /* Explicit --device-cgroup-rule values. */
	LIST(struct port) ports;
	struct setting network, pod, oci_runtime, shared_memory, memory_limit;

	struct setting user, userns;
	LIST(struct setting) groups;
	/* {uid, gid, groups[]} of User=, if known, for a service without a container. */
	const json_t *account;
	/* True if the image gives its user groups with IDs of its own choosing. */
	bool image_groups;
	bool annotated_groups; /* True if the annotation equivalent to keep-groups is set. */
	bool id_maps;	       /* True if the container has UID maps, which are not evaluated. */
	bool unconfined;       /* True if SELinux does not confine the process as a container. */
	/* True for a migrated systemd service file that omits the generated sandbox settings. */
	bool unsandboxed;
	bool memlock; /* True if the memlock limit is unlimited. */

	/* The remaining members describe how the container is started. */
	const struct gate *gate;
	struct origin gate_origin;
	struct setting restart;	    /* The runtime's own restart policy. */
	struct setting wanted_by;   /* The setting that starts the container at boot. */
	const char *device_unit;    /* The systemd .device unit that the service waits for. */
	LIST(struct setting) after; /* The other units in After=. */
	LIST(struct setting) service_groups; /* SupplementaryGroups=. */
	const char *client; /* Path of docker or podman, if a unit's ExecStart= runs it. */
	/*
	 * The commands that the unit runs and the directories that it creates first, as one string.
	 */
	const char *preparation;
	bool retries; /* True if a failed start is retried indefinitely. */
	/*
	 * True if the start waits for the device, through a .device unit, a gate or a custom test.
	 */
	bool waits_for_device;
	/*
	 * True if the plan includes a requested udev rule that grants access to the device nodes.
	 */
	bool awaits_access_rule;
};

static inline const char *setting_text(const struct setting *setting)
{
	return either(setting->value, setting->written);
}

/* Each function below takes a value in the syntax of the corresponding Podman option. */
struct device_mapping *container_add_device(struct container *container, struct setting device);
struct mount *container_add_volume(struct container *container, struct setting volume);
struct mount *container_add_mount(struct container *container, struct setting mount);
struct variable *container_add_variable(struct container *container, struct setting variable);
void container_add_group(struct container *container, struct setting group);
void container_set_privileged(struct container *container, struct setting privileged);

/* The two functions below add a device mapping or a mount from separate fields, for formats that
 * provide them. */
struct device_mapping *container_add_mapping(struct container *container, const char *option,
					     struct setting setting, const char *source);
struct mount *container_add_parts(struct container *container, const char *option,
				  struct setting setting, struct mount parts);

struct fault *container_add_fault(struct container *container, struct origin origin,
				  const char *message, const char *remedy);

/* Returns the last value of a "run" option, or NULL. */
const struct setting *container_option(const struct container *container, const char *option);

/*
 * container_mount_at() returns the innermost mount that contains a path in the container, and
 * mount_remainder() the part of the path below a mount's target. Both may return NULL.
 */
const struct mount *container_mount_at(const struct container *container, const char *path);
const char *mount_remainder(const struct mount *mount, const char *path);

/* Returns the last assignment to an environment variable, or NULL. */
const struct variable *container_variable(const struct container *container, const char *name);

/*
 * Returns the last value of an option in the container's command. If the option is absent, the
 * result's `value` is NULL.
 */
const struct setting *command_option(const struct container *container, const char *option);

/* Returns the container's command parsed into arguments, whose indexes refer to `command`. */
struct command_line command_arguments(const struct container *container);

bool command_has_word(const struct container *container, const char *wanted);

/*
 * container_keeps_groups() is true if the process keeps the account's supplementary groups.
 * container_keep_groups_setting() returns the first keep-groups setting, or NULL.
 */
bool container_keeps_groups(const struct container *container);
const struct setting *container_keep_groups_setting(const struct container *container);

/* Returns the host path of the program of a service without a container; otherwise NULL. */
const char *container_program(const struct container *container);

/* The two functions below format a setting as an option value: "NAME=VALUE" and
 * "SOURCE:TARGET:OPTIONS". */
const char *variable_text(const struct variable *variable);
const char *mount_text(const struct mount *mount);

/* Returns the host path that a device mapping depends on, or NULL if there is none. */
const char *mapping_host_path(const struct device_mapping *mapping);

/* Returns the entry point and the command, joined by spaces and not quoted. */
const char *container_command_text(const struct container *container);
