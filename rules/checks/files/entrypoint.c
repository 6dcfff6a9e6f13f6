/* Checks that the files in the container's command exist in the container and can be run. */
#include "rules/checks/files/entrypoint.h"

#include "rules/checks/files/file-advice.h"
#include "rules/container/files.h"
#include "rules/judge.h"
#include "rules/user-files.h"

struct step {
	const struct binding *binding;
	struct findings *out;
	const json_t *step, *file, *entry;
	bool is_first;
};

static json_t *found_absent(const struct step *s)
{
	const char *path = j_show(s->file, "path");
	const struct mount *mount = container_mount_at(s->binding->container, path);
	json_t *finding;

	if (j_true(s->file, "covered") && mount) {
		finding = fail(
			at_origin(s->out, &mount->origin),
			"the mount at %s hides %s in the image, which the container's command runs",
			mount->target, path);
		fix(finding, "", "mount %s somewhere else", mount->source);
		return finding;
	}
	/*
	 * If the first program is missing and not under a mount, runtime.start or unit.mounts
	 * reports it.
	 */
	if ((s->is_first && !mount) || s->binding->container->preparation)
		return NULL;
	finding = fail(s->out, "the service's command runs %s, which does not exist%s",
		       j_show(s->step, "name"), mount ? text(" in %s", mount->source) : "");
	fix(finding, "", "correct the command, or put the file there");
	return finding;
}

static json_t *found_carriage_return(const struct step *s)
{
	bool by_shell =
		j_is(s->step, "how", "read") || !startswith(j_str(s->file, "first_line"), "#!");
	json_t *finding =
		found(s->out, by_shell ? "warn" : "fail", "the lines of %s end in CR LF, so %s",
		      entry_label(s->entry),
		      by_shell ? "the shell treats the carriage return as part of each command" :
				 "its #! line names a program that does not exist");

	fix_on_entry(leaves_open(finding), s->binding, s->entry, "convert it to LF",
		     "sed -i 's/\\r$//'");
	return finding;
}

static json_t *found_bad_first_line(const struct step *s)
{
	const char *line = j_str(s->file, "first_line");
	json_t *finding = NULL;

	if (j_false(s->step, "interpreter.exists")) {
		const char *name = j_show(s->step, "interpreter_name");

		finding = fail(
			s->out,
			"the #! line of %s names %s, which does not exist where the engine runs",
			entry_label(s->entry), name);
		if (startswith(path_name(name), "python"))
			fix(finding, "",
			    "a venv cannot be moved or copied; create it again where it is now");
		else if (j_true(s->step, "interpreter_in_path.exists") &&
			 made_of(path_name(name), "._-"))
			fix_on_entry(finding, s->binding, s->entry,
				     "look up the interpreter in PATH",
				     text("sed -i '1s|.*|#!/usr/bin/env %s|'", path_name(name)));
		fix(finding, "", "install %s, or name an interpreter that is installed",
		    path_name(name));
	} else if (startswith(line, "\xef\xbb\xbf#!")) {
		finding = fail(s->out, "%s starts with a byte order mark, which hides its #! line",
			       entry_label(s->entry));
		fix_on_entry(finding, s->binding, s->entry, "remove the mark",
			     "sed -i '1s/^[^#]*//'");
	} else if (line && *line && is_printable(line) && !startswith(line, "#!") &&
		   j_is(s->step, "how", "exec")) {
		finding = fail(s->out, "%s has no #! line, so the kernel cannot start it",
			       entry_label(s->entry));
		fix_on_entry(finding, s->binding, s->entry, "add a #! line",
			     "sed -i '1i #!/bin/sh'");
	}
	return finding;
}

static json_t *found_fault(const struct step *s)
{
	bool is_read = j_is(s->step, "how", "read");
	const json_t *blocking = blocking_entry(s->binding, s->file, is_read ? "r" : "x");
	json_t *finding;

	if (!j_true(s->file, "exists"))
		return found_absent(s);
	if (j_true(s->entry, "directory"))
		return NULL;
	if (!is_read && !(permission_mode(s->entry) & 0111)) {
		if (s->is_first && j_true(s->entry, "in_image"))
			return NULL;
		finding = fail(s->out, "%s is not executable", entry_label(s->entry));
		fix_on_entry(finding, s->binding, s->entry, "make it executable", "chmod +x");
		return finding;
	}
	if (blocking) {
		finding = fail(s->out, "%s may not run %s, since %s %s",
			       engine_user_label(s->binding), j_show(s->step, "name"),
			       entry_label(blocking), describe_ownership(blocking));
		fix_file_access(finding, s->binding, blocking, "rx");
		return finding;
	}
	/* Python accepts CR LF line endings in a script that it is given as an argument. */
	if (endswith(j_str(s->file, "first_line"), "\r") &&
	    !(is_read && endswith(j_str(s->step, "name"), ".py")))
		return found_carriage_return(s);
	return is_read ? NULL : found_bad_first_line(s);
}

json_t *found_entrypoint_fault(const struct binding *binding, struct findings *out)
{
	J_FOREACH(step, j_get(binding->surroundings.seen, "command")) {
		const json_t *file = j_get(step, "file");
		const struct step s = { binding,	   out, step, file, j_get(file, "last"),
					J_INDEX(step) == 0 };
		json_t *finding = file ? found_fault(&s) : NULL;

		if (finding)
			return finding;
	}
	return NULL;
}

static void judge_entrypoint(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;

	found_entrypoint_fault(binding, at_origin(out, container->entrypoint.written ?
							       &container->entrypoint.origin :
							       &container->image.origin));
}

const struct rule entrypoint_rules[] = {
	{ "unit.entrypoint",
	  &question_starts,
	  RULE_CONTAINER,
	  { .binding = judge_entrypoint },
	  "log.entrypoint,log.error" },
	{},
};
