/*
 * A stand-in for a TTS engine. Like a real one, it takes the first render node that opens,
 * and holds it open. Its answer to any HTTP request describes what the container was given.
 * With ENGINE_ON_CPU set, it opens no node.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <unistd.h>

/* The kernel's struct drm_version. With all lengths zero, no strings are returned. */
struct drm_version {
	int major, minor, patchlevel;
	struct {
		size_t length;
		char *text;
	} name, date, description;
};

#define DRM_IOCTL_VERSION _IOWR('d', 0x00, struct drm_version)

static int open_gpu(void)
{
	struct drm_version version = { 0 };
	glob_t nodes;
	int fd = -1;

	if (glob("/dev/dri/renderD*", 0, NULL, &nodes))
		errx(1, "no render node in /dev/dri");
	for (size_t i = 0; i < nodes.gl_pathc && fd < 0; i++)
		fd = open(nodes.gl_pathv[i], O_RDWR);
	if (fd < 0)
		err(1, "cannot open %s", nodes.gl_pathv[0]);
	if (ioctl(fd, DRM_IOCTL_VERSION, &version))
		err(1, "%s is not a DRM device", nodes.gl_pathv[0]);
	globfree(&nodes);
	return fd;
}

static int listen_on(const char *port)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int fd, yes = 1;
	char *end;
	long number = strtol(port, &end, 10);

	if (*end || number < 1 || number > 65535)
		errx(1, "bad port '%s'", port);
	address.sin_port = htons((uint16_t)number);
	fd = socket(AF_INET, SOCK_STREAM, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 16))
		err(1, "cannot listen on port %s", port);
	return fd;
}

static void print_string(FILE *out, const char *text, size_t length)
{
	fputc('"', out);
	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)text[i];

		if (c < ' ' || c == '"' || c == '\\')
			fprintf(out, "\\u%04x", c);
		else
			fputc(c, out);
	}
	fputc('"', out);
}

/* Looks the GPU up by device number, because its device node may have any name in a container. */
static void print_pci_address(FILE *out, int gpu)
{
	char link[64], path[PATH_MAX];
	const char *address = "";
	struct stat node;

	if (fstat(gpu, &node))
		err(1, "fstat");
	snprintf(link, sizeof(link), "/sys/dev/char/%u:%u", major(node.st_rdev),
		 minor(node.st_rdev));
	if (realpath(link, path)) {
		for (char *part = strtok(path, "/"); part; part = strtok(NULL, "/")) {
			int length = 0;

			sscanf(part, "%*x:%*x:%*x.%*x%n", &length);
			if (length)
				address = part;
		}
	}
	print_string(out, address, strlen(address));
}

static void print_names(FILE *out, const char *pattern)
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = basename(found.gl_pathv[i]);

		fputs(i ? "," : "", out);
		print_string(out, name, strlen(name));
	}
	globfree(&found);
}

static void print_report(FILE *out, int gpu, char **argv)
{
	fputs("{\"status\":\"ok\",\"pci\":", out);
	if (gpu < 0)
		fputs("null", out);
	else
		print_pci_address(out, gpu);
	fputs(",\"nodes\":[", out);
	print_names(out, "/dev/dri/*");
	fputs("],\"argv\":[", out);
	for (size_t i = 0; argv[i]; i++) {
		fputs(i ? "," : "", out);
		print_string(out, argv[i], strlen(argv[i]));
	}
	fputs("],\"env\":{", out);
	for (size_t i = 0; environ[i]; i++) {
		size_t length = strcspn(environ[i], "=");
		const char *value = environ[i] + length + (environ[i][length] == '=');

		fputs(i ? "," : "", out);
		print_string(out, environ[i], length);
		fputc(':', out);
		print_string(out, value, strlen(value));
	}
	fputs("},\"models\":[", out);
	print_names(out, "/models/*");
	fputs("]}\n", out);
}

static void answer(int client, int gpu, char **argv)
{
	const struct timeval patience = { .tv_sec = 5 };
	FILE *out = fdopen(client, "w");
	char request[4096];

	if (!out)
		err(1, "fdopen");
	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (read(client, request, sizeof(request)) > 0) {
		fputs("HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n", out);
		print_report(out, gpu, argv);
		fflush(out);
		/* Closing with part of the request unread would reset the connection. */
		shutdown(client, SHUT_WR);
		while (read(client, request, sizeof(request)) > 0)
			;
	}
	fclose(out);
}

static void quit(int signal_number)
{
	(void)signal_number;
	_exit(0);
}

int main(int argc, char **argv)
{
	const char *port = "8080";
	int gpu, server;

	for (int i = 1; i + 1 < argc; i++)
		if (!strcmp(argv[i], "--port"))
			port = argv[i + 1];

	/* A container's PID 1 ignores SIGTERM unless it has a handler. */
	signal(SIGTERM, quit);
	signal(SIGPIPE, SIG_IGN);

	gpu = getenv("ENGINE_ON_CPU") ? -1 : open_gpu();
	server = listen_on(port);
	for (;;) {
		int client = accept(server, NULL, NULL);

		if (client >= 0)
			answer(client, gpu, argv);
	}
}
