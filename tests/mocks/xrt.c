/*
 * A mock of libxrt_coreutil.so.2. Like the real one, it prints a banner if it cannot open a device.
 */
#include <errno.h>
#include <sys/resource.h>

#include "tests/mocks/mock.h"

void *xrtDeviceOpenByBDF(const char *address)
{
	json_t *settings = json_load_file(MOCK_DIR "/xrt.json", 0, NULL);
	struct rlimit memlock;

	getrlimit(RLIMIT_MEMLOCK, &memlock);
	mock_log("memlock %s\n", memlock.rlim_cur == memlock.rlim_max ? "raised" : "low");
	mock_log("xrt open %s\n", address);
	misbehave(settings);
	if (number(settings, "errno") == 0)
		return settings;
	fputs("XRT build version: mock\n[XRT] ERROR: Could not open device\n", stderr);
	errno = (int)number(settings, "errno");
	return NULL;
}

void *xrtDeviceOpen(unsigned index)
{
	return xrtDeviceOpenByBDF("by index");
}
