#include "rules/migration/retire.h"

#include "lib/quote.h"
#include "rules/container/commands.h"
#include "rules/container/format.h"

const char *retirement_advice(const struct binding *source, const char *unit)
{
	const struct container *old = source->container;
	const char *file = j_at(j_get(old->source.project, "files"), 0);

	if (old->gate)
		return NULL;
	if (old->format == &compose_format)
		return text(
			"the old service would compete with the new one for its port and container name. Before you install, run \"%s compose --file %s rm --stop --force %s\", which keeps its named volumes; once the new one works, delete the old service from your file, and from any depends_on",
			client_command(source->host), shell_quote(file), shell_quote(old->name));
	if (streq(old->name, unit))
		return text(
			"if %s is installed, \"install.sh --force\" replaces it, and keeps a backup that --undo restores",
			old->service);
	return text(
		"the old service would compete with the new one for its port. Before you install, run \"%s stop %s\"; once the new one works, remove %s",
		source->host->user ? "systemctl --user" : "sudo systemctl",
		shell_quote(old->service), old->origin.file);
}
