#include "probes/proc/sockets.h"

#include <arpa/inet.h>
#include <errno.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/proc/process.h"

#define STATE_LISTEN "0A"
#define STATE_UNCONNECTED "07"
#define FIRST_UNPRIVILEGED "/proc/sys/net/ipv4/ip_unprivileged_port_start"

/* Field indexes in /proc/net/{tcp,udp}{,6}, when a line is split at both spaces and colons. */
enum {
	LOCAL_ADDRESS = 1,
	LOCAL_PORT,
	STATE = 5,
	UID = 11,
	INODE = 13
};

struct query {
	int family; /* AF_UNSPEC matches every IPv4 and IPv6 address. */
	struct in6_addr address;
	int64_t first, last;
	int64_t pid; /* A process in the network namespace to read, or 0 for our own. */
};

static size_t address_size(int family)
{
	return family == AF_INET6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
}

/* Parses an address from /proc/net, which the kernel prints as 32-bit words in host byte order. */
static struct in6_addr parse_words(const char *hex)
{
	struct in6_addr address = { 0 };

	for (size_t i = 0; i < strlen(hex) / 8 && i < ARRAY_SIZE(address.s6_addr32); i++)
		address.s6_addr32[i] = (uint32_t)parse_number(text("%.8s", hex + 8 * i), 16);
	return address;
}

/*
 * True if a socket bound to `bound` conflicts with the queried address. A listener on [::] is
 * assumed to take IPv4 too, since /proc/net does not show IPV6_V6ONLY.
 */
static bool overlaps(const struct query *query, int family, struct in6_addr bound)
{
	bool anywhere = IN6_IS_ADDR_UNSPECIFIED(&bound);

	if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&bound))
		return overlaps(query, AF_INET,
				(struct in6_addr){ .s6_addr32 = { bound.s6_addr32[3] } });
	if (query->family == AF_UNSPEC || (anywhere && family == AF_INET6))
		return true;
	return family == query->family &&
	       (anywhere || IN6_IS_ADDR_UNSPECIFIED(&query->address) ||
		memcmp(&bound, &query->address, address_size(family)) == 0);
}

static void describe_address(json_t *listener, int family, struct in6_addr bound)
{
	char shown[INET6_ADDRSTRLEN];
	const char *address = either(inet_ntop(family, &bound, shown, sizeof(shown)), "");

	address = either(startswith(address, "::ffff:"), address);
	j_set_bool(listener, "loopback", in_globs("127.*,::1", address));
	j_set_str(listener, "address",
		  IN6_IS_ADDR_UNSPECIFIED(&bound) ? "127.0.0.1" :
		  contains(address, ":")	  ? text("[%s]", address) :
						    address);
}

static void add_listener(json_t *listeners, const struct query *query, int family, const char *line)
{
	json_auto_t *fields = j_split(line, " :\n");
	int64_t port = parse_number(j_at(fields, LOCAL_PORT), 16);

	if (port < query->first || port > query->last || !j_at(fields, INODE) ||
	    !overlaps(query, family, parse_words(j_at(fields, LOCAL_ADDRESS))))
		return;

	json_t *listener = j_add_object(listeners);
	j_set_int(listener, "port", port);
	j_set_int(listener, "uid", parse_number(j_at(fields, UID), 10));
	j_set_str(listener, "socket", text("socket:[%s]", j_at(fields, INODE)));
	if (query->pid)
		describe_address(listener, family, parse_words(j_at(fields, LOCAL_ADDRESS)));
}

/*
 * Adds the listeners in one /proc/net table. The table is read line by line, because a busy server
 * has a line for every connection.
 */
static bool read_table(json_t *listeners, const struct query *query, const char *protocol,
		       int family)
{
	const char *state =
		streq(protocol, "tcp") ? " " STATE_LISTEN " " : " " STATE_UNCONNECTED " ";
	_cleanup_fclose_ FILE *f = fopen(
		text("/proc/%snet/%s%s", query->pid ? text("%lld/", (long long)query->pid) : "",
		     protocol, family == AF_INET6 ? "6" : ""),
		"re");
	char line[512];

	while (f && fgets(line, sizeof(line), f))
		if (contains(line, state))
			add_listener(listeners, query, family, line);
	return f;
}

static void note_holder(const struct open_file *file, void *listeners)
{
	json_t *listener = j_find(listeners, "socket", file->target);

	if (listener && !j_get(listener, "process"))
		process_describe(j_object(listener, "process"), file->pid);
}

/*
 * True if no interface has the address. Binding to port 0 gets the same error that the runtime
 * would get, without taking a port that anything else needs.
 */
static bool address_is_absent(const struct query *query)
{
	_cleanup_close_ int fd = socket(query->family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} local = { .v6 = { .sin6_family = AF_INET6, .sin6_addr = query->address } };

	if (query->family == AF_INET)
		local.v4 = (struct sockaddr_in){ AF_INET,
						 .sin_addr = { query->address.s6_addr32[0] } };
	return fd >= 0 && bind(fd, &local.any, sizeof(local)) < 0 && errno == EADDRNOTAVAIL;
}

json_t *socket_observe(const char *address, int64_t first, int64_t last, const char *protocol)
{
	struct query query = { AF_UNSPEC, .first = first, .last = last };
	json_t *result = json_object(), *listeners = j_array(result, "listeners");

	if (first < 0 || !in_words("tcp udp", protocol))
		return result;
	if (streq(address, "localhost"))
		address = "127.0.0.1";
	if (address && inet_pton(AF_INET, address, &query.address) == 1)
		query.family = AF_INET;
	else if (address && in_globs("[[]*]", address) &&
		 inet_pton(AF_INET6, text("%.*s", (int)strlen(address) - 2, address + 1),
			   &query.address) == 1)
		query.family = AF_INET6;
	if (!read_table(listeners, &query, protocol, AF_INET))
		j_set_str(result, "error", text("/proc/net/%s: %s", protocol, strerror(errno)));
	/* The IPv6 table is absent if IPv6 is disabled. */
	read_table(listeners, &query, protocol, AF_INET6);
	if (json_array_size(listeners) > 0)
		process_walk_files(NULL, note_holder, listeners);
	if (query.family != AF_UNSPEC && !startswith(address, "127."))
		j_set_bool(result, "address_absent", address_is_absent(&query));

	_cleanup_free_ char *limit = read_file(FIRST_UNPRIVILEGED, KIB);
	j_set_int(result, "first_unprivileged", leading_number(limit));
	return result;
}

static void note_own(const struct open_file *file, void *listeners)
{
	json_t *listener = j_find(listeners, "socket", file->target);

	if (listener)
		j_set_bool(listener, "own", true);
}

json_t *sockets_listening(const json_t *pids)
{
	const struct query query = { AF_UNSPEC, .first = 1, .last = UINT16_MAX,
				     .pid = j_int(json_array_get(pids, 0), "") };
	json_t *listeners = json_array();

	read_table(listeners, &query, "tcp", AF_INET);
	read_table(listeners, &query, "tcp", AF_INET6);
	if (json_array_size(listeners) > 0 && process_walk_files(pids, note_own, listeners) == 0)
		J_FOREACH(listener, listeners)
			j_set_bool(listener, "own", j_true(listener, "own"));
	return listeners;
}

int64_t socket_free_port(void)
{
	_cleanup_close_ int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
	} local = { .v4 = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(local);

	if (fd < 0 || bind(fd, &local.any, size) < 0 || getsockname(fd, &local.any, &size) < 0)
		return UNKNOWN;
	return ntohs(local.v4.sin_port);
}
