/* Applies changes to the environment variables in env files. */
#include "rules/container/edit/edit.h"
#include "rules/container/runtime.h"

void edit_env_line(struct patch *patch, const char *file, int64_t line, const char *value)
{
	const char *content = patch_source(patch, file);
	size_t start = line_offset(content, line), end = end_of_line(content, start);

	start += strcspn(content + start, "=\n");
	if (start >= end || !word_is_plain(value)) {
		patch->failed = true;
		return;
	}
	start += 1 + strspn(content + start + 1, " \t");

	char *rest = text("%s", text_in_range(content, (struct range){ start, end }));
	bool quoted = *rest == '"' || *rest == '\'';
	char *past = quoted ? strchr(rest + 1, *rest) : strstr(rest, " #");

	patch->failed |= quoted && !past;
	if (past)
		*past = '\0';
	patch_replace(patch, file,
		      (struct range){ start + quoted, start + strlen(quoted ? rest : strip(rest)) },
		      value);
}

static bool is_from_env_file(const struct origin *origin, const struct container *container)
{
	FOREACH_ITEM(file, container->variable_files)
		if (origin && streq(origin->file, file->value))
			return true;
	return false;
}

const struct change *edit_env_file(struct patch *patch, const struct change *change,
				   const struct container *container)
{
	const struct origin *origin = change->replaced;

	if (!is_from_env_file(origin, container))
		return change;

	bool sets = change->value && change->kind == SETTING_VARIABLE;
	bool own = startswith(path_name(origin->file), text("%s.", container->name));
	size_t start = line_offset(patch_source(patch, origin->file), origin->line);

	if (own && sets) {
		edit_env_line(patch, origin->file, origin->line, strchr(change->value, '=') + 1);
		return NULL;
	}
	if (own)
		patch_remove_lines(patch, origin->file, (struct range){ start, start });
	else /* In systemd, Environment= cannot override a value from EnvironmentFile=. */
		patch->failed |= !sets || !container->runtime->containers;
	return change->value ? POOL_NEW(struct change, change->kind, change->value) : NULL;
}
