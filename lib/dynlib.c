#include "lib/dynlib.h"

#include <dlfcn.h>
#include <link.h>

#include "lib/file.h"

const char *dynlib_load(const char *library, const struct symbol *symbols, size_t n)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);

	for (size_t i = 0; handle && i < n; i++) {
		void *function = dlsym(handle, symbols[i].name);

		if (!function)
			return text("%s", dlerror());
		memcpy(symbols[i].address, &function, sizeof(function));
	}
	return handle ? NULL : text("%s", dlerror());
}

const char *dynlib_path(const char *library)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
	struct link_map *map;

	return handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? real_path(map->l_name) : NULL;
}
