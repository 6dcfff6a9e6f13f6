#include "src/writers/cdi.h"

#include <ctype.h>

#define VENDOR "tts-preflight"

/*
 * Returns a name such as pci-0000-c5-00.0. It has no colon, because Compose would split it there.
 */
static const char *name_of(const struct plan *plan)
{
	char *name = plan->request->unit ?
			     text("%s", plan->unit) :
			     text("%s-%s", either(j_str(plan->device, "bus"), "device"),
				  device_id(plan->device));

	for (char *c = name; *c; c++)
		if (!made_of(text("%c", *c), "_-."))
			*c = '-';
	if (!isalnum((unsigned char)name[0]) || !isalnum((unsigned char)name[strlen(name) - 1]))
		die("a CDI name starts and ends with a letter or a digit, and \"%s\" does not; give another with --unit",
		    name);
	return name;
}

/* From Docker 29.2 a node keeps the host's mode, so a user in the container needs its group. */
static json_t *nodes_of(const struct plan *plan)
{
	json_t *nodes = json_array();

	J_FOREACH(node, plan->nodes) {
		json_t *entry = j_add_object(nodes);

		j_set_str(entry, "path", j_str(node, "path"));
		if (j_int(node, "gid") > 0)
			j_set_int(entry, "gid", j_int(node, "gid"));
	}
	return nodes;
}

const char *cdi_spec_text(const struct plan *plan)
{
	struct buffer b;

	if (!plan->device)
		die("the CPU needs no CDI spec; name a GPU or an NPU with --device");
	if (device_cdi_kind(plan->device))
		die("%s needs its driver's libraries too; \"nvidia-ctk cdi generate\" writes that spec",
		    device_label(plan->device));

	const char *name = name_of(plan);
	/* A name may start with a digit from 0.5.0 on. Every runtime that knows CDI reads 0.3.0. */
	json_auto_t *spec =
		json_pack("{ss so s[{ss s{so}}]}", "cdiVersion",
			  isdigit((unsigned char)*name) ? "0.5.0" : "0.3.0", "kind",
			  j_string(text(VENDOR "/%s", j_show(plan->device, "kind"))), "devices",
			  "name", name, "containerEdits", "deviceNodes", nodes_of(plan));

	j_print(buffer_begin(&b), spec);
	return buffer_end(&b);
}
