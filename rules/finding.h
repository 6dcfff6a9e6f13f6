/* Defines a rule, and the functions with which a rule reports findings and their fixes. */
#pragma once

#include "rules/plan/plan.h"
#include "rules/question.h"

/*
 * Rule flags. By default a rule runs whenever its subject is available. These flags restrict when
 * it runs, or give its findings more weight.
 */
enum {
	RULE_GATE = 1 << 0, /* A failure fails the ExecStartPre= check of a generated unit. */
	RULE_PLAN = 1 << 1, /* A failure stops generate from writing any files. */

	/* For a service that is only planned, run the rule only if a runtime is installed. */
	RULE_CONTAINER = 1 << 2,
	/* Run the rule only for a runtime or file format that has the same flag in its `rules`. */
	RULE_PODMAN = 1 << 3,
	RULE_DOCKER = 1 << 4,
	RULE_QUADLET = 1 << 5,
	/* Run the rule only on an existing service definition, not on a planned one. */
	RULE_WRITTEN = 1 << 6,
	/* Run the rule's plan function only for a deployment that has not been generated yet. */
	RULE_PROPOSAL = 1 << 7,
	/*
	 * The rule's plan function checks the model or its size, so all its findings are reported
	 * for an existing service. The plan functions of other rules check the host, and only their
	 * failures are reported for an existing service.
	 */
	RULE_SIZE = 1 << 8,

	/*
	 * A pass answers the rule's question with yes, and the flag gives the kind of evidence (see
	 * enum basis). A pass of a rule without one of these flags only excludes one cause of
	 * failure.
	 */
	RULE_INFERS = 1 << 9,
	RULE_INSPECTS = 1 << 10,
	RULE_OBSERVES = 1 << 11,

	/* The rule needs the state or the log of a service that has been started. */
	RULE_LIVE = 1 << 12,
};

/*
 * Destination of a rule's findings. Each new finding is appended to `list`, and inherits the rule,
 * device, file and line given here.
 */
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
	const char *id; /* NULL terminates a table of rules. */
	const struct question *question;
	unsigned flags;
	/*
	 * The check function. Set the member that matches the rule's subject. The function adds no
	 * finding if the rule does not apply.
	 */
	struct {
		void (*plan)(const struct plan *plan, struct findings *out);
		void (*binding)(const struct binding *binding, struct findings *out);
		void (*target)(const struct target *target, struct findings *out);
		void (*udev)(const struct udev_file *file, struct findings *out);
		void (*build)(const struct build_file *file, struct findings *out);
		void (*service)(const struct service *service, struct findings *out);
		/* Gets a plan with the observations made while the engine was synthesizing. */
		void (*trial)(const struct plan *plan, struct findings *out);
	} judge;
	/* Globs of the rules whose findings are mere consequences when this rule fails. */
	const char *obsoletes;
};

/* found() and the macros below add a finding with the given status, and return the finding. */
json_t *found(struct findings *out, const char *status, const char *format, ...) _printf_(3, 4);
#define pass(out, ...) found(out, "pass", __VA_ARGS__)
#define warn(out, ...) found(out, "warn", __VA_ARGS__)
#define fail(out, ...) found(out, "fail", __VA_ARGS__)
#define unknown(out, ...) found(out, "unknown", __VA_ARGS__)
#define skip(out, ...) found(out, "skip", __VA_ARGS__)

/*
 * Adds a recommendation: a pass that may have a fix, although nothing fails on this host without
 * that fix.
 */
#define advise(out, ...) as_advice(pass(out, __VA_ARGS__))
json_t *as_advice(json_t *finding);

/*
 * Records the shell command that would decide an unknown or skipped finding. Returns the finding.
 */
json_t *settled_by(json_t *finding, const char *command);

/*
 * Files a finding under the question that its cause belongs to, instead of its rule's question.
 * Returns the finding.
 */
json_t *about_question(json_t *finding, const struct question *question);

/*
 * Sets the strength of the evidence of one finding, overriding the rule's flags. Returns the
 * finding.
 */
json_t *decides(json_t *finding, enum basis basis);

/* Marks the finding's question as not applicable, which counts as the answer yes. */
json_t *does_not_apply(json_t *finding);

/*
 * Makes a warning or a skip prevent the answer yes to its question, as every finding with the
 * status "unknown" does.
 */
json_t *leaves_open(json_t *finding);

json_t *evidence(json_t *finding);

/*
 * Adds a fix to a finding, and returns the fix. The first one is stored as "fix" and later ones in
 * "alternatives". `needs` lists what applying the fix requires: any of "root", "reboot", "restart"
 * and "rebuild", separated by spaces.
 */
json_t *fix(json_t *finding, const char *needs, const char *format, ...) _printf_(3, 4);

/* Adds a shell command to a fix. The caller must quote values with shell_quote(). */
void fix_command(json_t *fix, const char *format, ...) _printf_(2, 3);

/* Adds a fix that installs packages with the package manager of the host's distribution. */
void fix_install(json_t *finding, const struct host *host, const char *packages);

/*
 * Adds to a fix the command that restarts the systemd user manager of the service's account, and
 * lists the units other than `own_unit` that the restart stops.
 */
void fix_restart_manager(json_t *fix, const struct host *host, const char *own_unit);
