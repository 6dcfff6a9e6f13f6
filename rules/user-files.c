#include "rules/user-files.h"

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

json_t *fix_line_in_place(json_t *finding, const char *needs, const char *line)
{
	return fix_replaces_line(fix_line(finding, needs, line, "in its place"),
				 j_str(finding, "file"), j_int(finding, "line"));
}

void fix_udev_rule(json_t *way, const char *name, const json_t *device, const json_t *node,
		   const char *assignments)
{
	j_add_once(j_array(way, "needs"), "root");
	fix_command(way, "echo %s | sudo tee -a %s",
		    shell_quote(text("%s, %s", udev_node_conditions(device, node), assignments)),
		    shell_quote(text("/etc/udev/rules.d/99-%s.rules", name)));
	fix_command(way, "sudo udevadm control --reload && sudo udevadm trigger --settle %s",
		    shell_quote(j_show(node, "path")));
}

const char *udev_copy_node(const char *link)
{
	const char *directory = text("%s" NODE_COPY_SUFFIX, link);

	return text("RUN+=\"/bin/rm -rf %s\", RUN+=\"/bin/mkdir %s\", RUN+=\"" UDEV_COPY "%s\"",
		    directory, directory, directory);
}

void fix_pass_into_lxc(json_t *finding, const json_t *census, const json_t *nodes)
{
	int64_t gid = j_int(census, "host.render_gid");
	json_t *way;

	if (!j_is(census, "host.lxc", "proxmox")) {
		fix(finding, "root restart",
		    "on the host of this LXC container, pass the device node through, with an owner or group that exists inside the container");
		return;
	}
	way = fix(
		finding, "root restart",
		"on the Proxmox host, pass the device nodes through in unused devN slots, and restart this container; replace ID with its number");
	J_FOREACH(node, nodes)
		fix_command(way, "pct set ID -dev%zu %s,%s", J_INDEX(node), j_show(node, "path"),
			    gid > 0 && node_type_of(node)->udev_group ?
				    text("gid=%lld", (long long)gid) :
				    "mode=0666");
}
