#include "src/writers/clients.h"

#include "rules/container/port.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

#define ANY_ADDRESS "0.0.0.0"
#define OPENAI_PATH "/v1/audio/speech"

struct endpoint {
	const char *address; /* NULL if unknown. An IPv6 address is in brackets. */
	int64_t port;
};

static bool is_loopback(const char *address)
{
	return in_globs("127.*,localhost", address) || streq(address, "[::1]");
}

static const char *bracketed(const char *address)
{
	return contains(address, ":") && *address != '[' ? text("[%s]", address) : address;
}

/* True if the profile passes --listen on to the engine. */
static bool passes_address(const struct plan *plan, const struct container *container)
{
	const char *address = either(plan->request->listen, DEFAULT_LISTEN);

	FOREACH_ITEM(word, container->command)
		if (contains(word->value, address))
			return true;
	FOREACH_ITEM(variable, container->variables)
		if (streq(variable->value, address))
			return true;
	return false;
}

static struct endpoint find_endpoint(const struct plan *plan, const struct container *container)
{
	struct endpoint found = { NULL, plan_engine_port(plan) };

	if (!plan->host.runtime->containers || streq(plan->request->network, "host")) {
		/* The user's own command line may listen anywhere. */
		if (plan->request->exec)
			return found;
		if (plan_listens_everywhere(plan))
			found.address = ANY_ADDRESS;
		else if (passes_address(plan, container))
			found.address = bracketed(either(plan->request->listen, DEFAULT_LISTEN));
		return found;
	}
	/* If the port is published several times, prefer an address that other hosts can reach. */
	FOREACH_ITEM(port, container->ports)
		if (port->container_port == plan_engine_port(plan) && port->host_port > 0 &&
		    !port->protocol && (!found.address || is_loopback(found.address)))
			found = (struct endpoint){ bracketed(either(port->address, ANY_ADDRESS)),
						   port->host_port };
	return found;
}

static const char *openai_setting(const json_t *speech, const char *name)
{
	return either(j_str(j_get(speech, "openai"), name), j_str(j_get(speech, "body"), name));
}

void clients_add_values(json_t *values, const struct plan *plan, const struct container *container)
{
	const json_t *speech = j_get(plan->profile, "speech");
	const struct endpoint endpoint = find_endpoint(plan, container);
	bool known = speech && endpoint.address && streq(profile_task(plan->profile), "tts");
	bool wyoming = j_is(speech, "protocol", "wyoming");
	bool openai = j_get(speech, "openai") || j_is(speech, "path", OPENAI_PATH);
	bool everywhere = in_words(ANY_ADDRESS " [::]", endpoint.address);

	j_set_bool(values, "has_client_settings", known);
	j_set_str(values, "client_host", everywhere ? NULL : endpoint.address);
	j_set_int(values, "client_port", endpoint.port);
	j_set_bool(values, "client_wyoming", wyoming);
	j_set_bool(values, "client_openai", openai);
	j_set_str(values, "client_model", openai_setting(speech, "model"));
	j_set_str(values, "client_voice", openai_setting(speech, "voice"));
	j_set_str(values, "client_voices_path", j_str(speech, "voices"));
	/* An engine that can stream raw samples may send them unless it is asked for WAV. */
	j_set_bool(values, "client_needs_wav", j_get(speech, "stream"));
	j_set_str(values, "client_path", openai || wyoming ? NULL : j_str(speech, "path"));
	j_set_bool(values, "client_loopback", is_loopback(endpoint.address));
	j_set_bool(values, "client_published", plan->request->publish);
}
