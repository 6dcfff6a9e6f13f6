#include "src/trial/session.h"

#include <signal.h>

#include "lib/net/url.h"
#include "rules/checks/verify/verify.h"
#include "src/census-source.h"
#include "src/trial/observe.h"
#include "src/trial/wait-for-port.h"

#define DEFAULT_START_WAIT 900 /* A first start may have to download a model. */
#define LOG_LINES 4000
#define SHELL_SIGNAL_BASE 128
#define ENDING_MICROSECONDS 300000

struct session {
	struct side_copy *side;
	const struct plan *plan;
	struct servers *servers;
	struct watch watch;
	bool watching;
	/* Resource use that was monitored from the copy's start through its warm-up. */
	json_t *start;
	double deadline;
};

static void stop_watching(struct session *s)
{
	if (s->watching)
		s->start = pool_json(watch_finish(&s->watch));
	s->watching = false;
}

static void start(struct session *s)
{
	struct copy *copy = &s->side->copy;

	stop_watching(s);
	side_copy_start(s->side);
	s->deadline = now_seconds() + given_or(s->side->request->wait, DEFAULT_START_WAIT);
	if (!copy->state || !copy->runner->runs(copy))
		return;
	s->watch.tree = copy_process_tree(copy);
	s->watching = s->watch.tree.cgroup || json_array_size(s->watch.tree.roots) > 0;
	if (s->watching)
		watch_start(&s->watch);
}

/*
 * Sends the warm-up request, and returns true if it succeeded. That request may load or download
 * the model, so for a known engine its timeout is extended to the rest of --wait.
 */
static bool ask(struct session *s, const struct speech *pattern, const json_t *listener,
		const char *url)
{
	struct speech *engine = &s->servers->engine;

	*engine = *pattern;
	engine->server.url = url_with_scheme(url, speech_scheme(engine->route));
	engine->may_be_starting = j_true(listener, "unseen");
	engine->wait = s->deadline - now_seconds();
	if (!engine->detects_api && s->side->request->request_timeout <= 0 &&
	    engine->wait > engine->server.timeout)
		engine->server.timeout = engine->wait;
	enter_network_of(s->side);

	bool warm = trial_prepare_speech(s->plan, s->servers);

	engine->server.timeout = pattern->server.timeout;
	j_set(s->plan->profile, "speech", (json_t *)engine->route);
	return warm;
}

static void note_listener(struct side_copy *side, const json_t *listener, bool unreachable)
{
	if (!j_get(side->seen, "seconds_to_start"))
		j_set_real(side->seen, "seconds_to_start", now_seconds() - side->started);
	j_set(side->seen, "port", j_get(listener, "port"));
	j_set_bool(side->seen, "loopback", unreachable);
}

/* Tries each port of the copy until one serves a speech API. Returns true if the engine is warm. */
static bool find_speech(struct session *s)
{
	struct side_copy *side = s->side;
	const struct speech pattern = s->servers->engine;
	json_auto_t *tried = json_array();

	for (const json_t *listener;
	     side->copy.state && (listener = await_listener(side, tried, s->deadline));) {
		const char *url = listener_url(side, listener);
		const struct launch *launch = &side->copy.launch;
		bool unreachable = j_true(listener, "loopback") && !launch->on_host_network &&
				   !launch->own_network;

		if (!url && !unreachable && !j_find_int(side->ports, "", j_int(listener, "port"))) {
			notice("the copy listens on port %s; restarting it with that port published",
			       j_show(listener, "port"));
			json_array_insert(side->ports, 0, j_get(listener, "port"));
			json_object_del(side->seen, "seconds_to_start");
			start(s);
			continue;
		}
		json_array_append(tried, j_get(listener, "port"));
		if (unreachable && j_get(side->seen, "port"))
			continue;
		note_listener(side, listener, unreachable);
		if (unreachable || !url)
			continue;

		bool warm = ask(s, &pattern, listener, url);

		j_set_bool(side->seen, "other_api", s->servers->engine.other_api);
		if (!s->servers->engine.other_api)
			return warm;
	}
	return false;
}

/*
 * Stores the copy's final state and log in the service. A runtime error or a fatal signal is not in
 * the log, so it is appended as the last line.
 */
static void keep_state_and_log(struct side_copy *side)
{
	struct copy *copy = &side->copy;
	const char *log = copy->runner->log(copy, LOG_LINES), *ending = j_str(copy->state, "error");
	int64_t number = j_int(copy->state, "exit_code") - SHELL_SIGNAL_BASE;

	if (!ending && !j_true(copy->state, "running") && number > 0 && number < SIGRTMIN)
		ending = strsignal((int)number);
	side->service->instance.container = copy->state;
	side->service->log = (struct log){ text("%s%s\n", log, either(ending, "")), UNKNOWN };
}

void trial_run_copy(struct side_copy *side, const struct plan *plan, struct servers *servers)
{
	struct session s = { side,
			     plan,
			     servers,
			     { plan->host.census, verify_device(plan),
			       .timeout = host_probe_options(side->request).timeout } };
	struct copy *copy = &side->copy;

	start(&s);

	bool warm = find_speech(&s), watched = s.watching;

	stop_watching(&s);
	if (warm)
		trial_measure(plan, servers, watched ? &s.watch : NULL, true);
	else if (j_true(side->seen, "other_api"))
		j_set(plan->observations, "residency", s.start);
	if (warm && !watched)
		j_set_str(j_object(plan->observations, "residency"), "unseen",
			  "/proc does not show them; run this as root");
	leave_network();
	signal_checkpoint();
	trial_note_peaks(plan, s.start);
	j_set(side->seen, "peak_host_bytes", j_get(plan->observations, "peaks.host_bytes"));
	j_set(side->seen, "peak_device_bytes", j_get(plan->observations, "peaks.device_bytes"));
	/* If a request crashed the engine, give the process a moment to exit. */
	if (j_get(side->seen, "port") && !verify_got_audio(plan))
		usleep(ENDING_MICROSECONDS);
	if (copy->state && copy->runner->runs(copy) && !j_get(side->seen, "port"))
		j_set_real(side->seen, "gave_up_after", now_seconds() - side->started);
	if (copy->state)
		keep_state_and_log(side);
	if (warm)
		trial_watch_companion(plan, side->service, &servers->engine, s.watch.timeout);
	finish_cleanup();
	if (warm)
		trial_ask_other_servers(plan, servers);
}
