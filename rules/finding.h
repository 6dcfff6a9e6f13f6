/* What a rule is, and how it says what it found. */
#pragma once

#include "rules/plan/plan.h"
#include "rules/question.h"

/* A rule runs wherever there is evidence for it. These flags narrow that, or give it more weight.
 */
enum {
	RULE_GATE = 1 << 0, /* Its failure keeps a generated unit from starting. */
	RULE_PLAN = 1 << 1, /* Its failure keeps generate from writing. */

	/* It applies only where a runtime is installed, if the service is still a plan. */
	RULE_CONTAINER = 1 << 2,
	/* It applies only to the runtime or format whose row has the flag. */
	RULE_PODMAN = 1 << 3,
	RULE_DOCKER = 1 << 4,
	RULE_QUADLET = 1 << 5,
	/* It applies only to a definition that was read, and not to a planned one. */
	RULE_WRITTEN = 1 << 6,
	/* Its plan function applies only to a deployment that is yet to be generated. */
	RULE_PROPOSAL = 1 << 7,
	/*
	 * Its plan function judges the model or its size, so all its findings count for an existing
	 * service. Other plan functions describe the host, and only their failures count there.
	 */
	RULE_SIZE = 1 << 8,

	/*
	 * A pass of this rule answers its question with yes, on this kind of evidence. The pass of
	 * any other rule only says that one cause of failure is absent.
	 */
	RULE_INFERS = 1 << 9,
	RULE_INSPECTS = 1 << 10,
	RULE_OBSERVES = 1 << 11,

	/* It needs the state or the log of a service that was started. */
	RULE_LIVE = 1 << 12,
};

/* Where a rule's findings go. Each starts out with the rule, device, file and line given here. */
struct findings {
	json_t *list;
	const char *rule;
	const json_t *device;
	const char *file;
	int64_t line;
};

struct binding;
struct target;
struct udev_file;
struct build_file;
struct service;

struct rule {
	const char *id; /* NULL ends a family's table */
	const struct question *question;
	unsigned flags;
	/* One of these, by what the rule is about. It adds nothing where it does not apply. */
	struct {
		void (*plan)(const struct plan *plan, struct findings *out);
		void (*binding)(const struct binding *binding, struct findings *out);
		void (*target)(const struct target *target, struct findings *out);
		void (*udev)(const struct udev_file *file, struct findings *out);
		void (*build)(const struct build_file *file, struct findings *out);
		void (*service)(const struct service *service, struct findings *out);
		/* The plan's observations are of the running engine, while it was asked to speak.
		 */
		void (*trial)(const struct plan *plan, struct findings *out);
	} judge;
	/* Globs of the rules whose findings only repeat the cause once this rule has failed. */
	const char *obsoletes;
};

/* Each adds a finding, and returns it. */
json_t *found(struct findings *out, const char *status, const char *format, ...) _printf_(3, 4);
#define pass(out, ...) found(out, "pass", __VA_ARGS__)
#define warn(out, ...) found(out, "warn", __VA_ARGS__)
#define fail(out, ...) found(out, "fail", __VA_ARGS__)
#define unknown(out, ...) found(out, "unknown", __VA_ARGS__)
#define skip(out, ...) found(out, "skip", __VA_ARGS__)

/* Good practice, without which nothing goes wrong on this host: a pass that may carry a fix. */
#define advise(out, ...) as_advice(pass(out, __VA_ARGS__))
json_t *as_advice(json_t *finding);

/* Names the shell command that settles an unknown or skipped finding, and returns the finding. */
json_t *settled_by(json_t *finding, const char *command);

/* Moves a finding from its rule's question to that of its cause, and returns the finding. */
json_t *about_question(json_t *finding, const struct question *question);

/* Sets how well one pass decides its question, in place of its rule's flag. Returns the finding. */
json_t *decides(json_t *finding, enum basis basis);

/* Says that the question of a finding does not apply, which answers it with yes. */
json_t *does_not_apply(json_t *finding);

/* Keeps a warning's or a skip's question from being answered with yes, as any unknown does. */
json_t *leaves_open(json_t *finding);

json_t *evidence(json_t *finding);

/*
 * Adds a way to mend a finding, and returns it: the first is its "fix", and later ones are
 * "alternatives". `needs` is words out of "root", "reboot", "restart" and "rebuild".
 */
json_t *fix(json_t *finding, const char *needs, const char *format, ...) _printf_(3, 4);

/* A line for a shell, so values go through shell_quote(). */
void fix_command(json_t *fix, const char *format, ...) _printf_(2, 3);

/* Adds a fix that installs packages, as this host's distribution does it. */
void fix_install(json_t *finding, const struct host *host, const char *packages);

/* Adds the command that restarts the service's user manager, and says what else that stops. */
void fix_restart_manager(json_t *fix, const struct host *host, const char *own_unit);
