#include "rules/finding.h"

#include "rules/judge.h"

static enum basis basis_of(const struct rule *rule)
{
	if (rule->flags & RULE_OBSERVES)
		return BASIS_OBSERVED;
	if (rule->flags & RULE_INSPECTS)
		return BASIS_INSPECTED;
	return rule->flags & RULE_INFERS ? BASIS_INFERRED : BASIS_NONE;
}

json_t *found(struct findings *out, const char *status, const char *format, ...)
{
	const struct rule *rule = rule_by_id(out->rule);
	json_t *finding = j_add_object(out->list);
	va_list ap;

	j_set_str(finding, "rule", out->rule);
	about_question(finding, rule->question);
	j_set_str(finding, "status", status);
	va_start(ap, format);
	j_set_str(finding, "message", vtext(format, ap));
	va_end(ap);
	j_set_str(finding, "device", device_id(out->device));
	j_set_str(finding, "file", out->file);
	j_set_int(finding, "line", out->line > 0 ? out->line : UNKNOWN);
	evidence(finding);
	j_set_null(finding, "fix");
	return decides(finding, in_words("pass fail", status) ? basis_of(rule) : BASIS_NONE);
}

json_t *about_question(json_t *finding, const struct question *question)
{
	j_set_str(finding, "question", question->key);
	return finding;
}

json_t *does_not_apply(json_t *finding)
{
	return decides(finding, BASIS_INFERRED);
}

json_t *decides(json_t *finding, enum basis basis)
{
	json_object_del(finding, "basis");
	if (basis != BASIS_NONE)
		j_set_str(finding, "basis", basis_name(basis));
	return finding;
}

json_t *leaves_open(json_t *finding)
{
	j_set_bool(finding, "leaves_open", true);
	return finding;
}

json_t *as_advice(json_t *finding)
{
	j_set_bool(finding, "advice", true);
	return finding;
}

json_t *settled_by(json_t *finding, const char *command)
{
	j_set_str(finding, "settled_by", command);
	return finding;
}

json_t *evidence(json_t *finding)
{
	return j_object(finding, "evidence");
}

json_t *fix(json_t *finding, const char *needs, const char *format, ...)
{
	json_t *way = j_get(finding, "fix") ? j_add_object(j_array(finding, "alternatives")) :
					      j_object(finding, "fix");
	va_list ap;

	va_start(ap, format);
	j_set_str(way, "summary", vtext(format, ap));
	va_end(ap);
	j_array(way, "commands");
	json_object_set_new(way, "needs", j_split(needs, " "));
	return way;
}

void fix_command(json_t *fix, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	j_add_str(j_array(fix, "commands"), vtext(format, ap));
	va_end(ap);
}

void fix_install(json_t *finding, const struct host *host, const char *packages)
{
	static const struct {
		const char *distribution, *command;
	} installers[] = {
		{ "debian", "apt-get install" },
		{ "fedora", "dnf install" },
		{ "arch", "pacman -S" },
	};
	json_t *way = fix(finding, "root", "install %s", packages);

	FOREACH_ROW(installer, installers)
		if (j_is(host->census, "host.distribution", installer->distribution))
			fix_command(way, "sudo %s %s", installer->command, packages);
}

void fix_restart_manager(json_t *fix, const struct host *host, const char *own_unit)
{
	json_t *stopped = j_array(fix, "stops");

	if (j_false(host->service, "manager.running"))
		return;
	J_FOREACH(unit, j_get(host->service, "units"))
		if (!j_is(unit, "name", text("%s.service", own_unit)) &&
		    !in_globs("dbus*.service", j_str(unit, "name")))
			j_add_str(stopped, j_str(unit, "name"));
	j_set_str(fix, "summary",
		  text("%s (stops %s)", j_str(fix, "summary"),
		       json_array_size(stopped) ? j_join(stopped, ", ") : "no other service"));
	j_add_once(j_array(fix, "needs"), "restart");
	fix_command(fix, "sudo systemctl restart user@%lld",
		    (long long)j_int(host->service, "uid"));
}
