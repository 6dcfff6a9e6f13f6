/*
 * notice() and die(). They are kept out of util.c so that a test can check at link time that no
 * rule prints or exits.
 */
#include "lib/secret.h"
#include "lib/util.h"

static _printf_(1, 0) void vnotice(const char *format, va_list ap)
{
	fprintf(stderr, "tts-preflight: %s\n", printable(secret_hide(vtext(format, ap))));
}

void notice(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	vnotice(format, ap);
	va_end(ap);
}

void die(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	vnotice(format, ap);
	va_end(ap);
	_exit(EXIT_USAGE); /* Skip flushing stdout, which may hold a partial result. */
}
