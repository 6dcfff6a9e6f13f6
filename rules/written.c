#include "rules/written.h"

#include "lib/quote.h"
#include "rules/checks/udev/match.h"

struct findings *at(struct findings *out, const json_t *place)
{
	out->file = either(j_str(place, "file"), out->file);
	out->line = j_int(place, "line");
	return out;
}

struct findings *at_origin(struct findings *out, const struct origin *origin)
{
	out->file = either(origin ? origin->file : NULL, out->file);
	out->line = origin ? origin->line : UNKNOWN;
	return out;
}

json_t *fix_line(json_t *finding, const char *needs, const char *line, const char *where)
{
	json_t *way = fix(finding, needs, "write %s %s", line, where);

	j_set_str(way, "line", line);
	return way;
}

void fix_udev_rule(json_t *way, const char *name, const json_t *device, const json_t *node,
		   const char *assignments)
{
	j_add_once(j_array(way, "needs"), "root");
	fix_command(way, "echo %s | sudo tee -a %s",
		    shell_quote(text("%s, %s", udev_pin(device, node), assignments)),
		    shell_quote(text("/etc/udev/rules.d/99-%s.rules", name)));
	fix_command(way, "sudo udevadm control --reload && sudo udevadm trigger --settle %s",
		    shell_quote(j_show(node, "path")));
}
