VERSION = 0.2.0

PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
GLSLANG ?= glslangValidator
PYTHON ?= /usr/bin/python3

LIBRARIES = libudev libdrm libpci jansson libacl yaml-0.1 smartcols
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings -Wstrict-prototypes \
	-Wmissing-prototypes -Wpointer-arith -Werror=implicit-function-declaration \
	-Werror=int-conversion -Werror=incompatible-pointer-types \
	-Wno-unused-parameter -Wno-missing-field-initializers

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -DVERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 $(WARNINGS) -fPIE -fstack-protector-strong -fstack-clash-protection $(CFLAGS)
ALL_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm -pthread

HELPER_SOURCES := $(wildcard probes/helper/*.c)
SHADERS := $(patsubst %.comp,$(BUILD)/%-shader.c,$(wildcard probes/helper/*.comp probes/helper/*/*.comp))
SOURCES := $(filter-out $(HELPER_SOURCES),$(sort $(shell find lib probes rules src -name '*.c')))
TABLE_SCHEMAS := $(patsubst rules/data/%.json,schemas/%.schema.json,$(wildcard rules/data/*.json))
EMBEDDED := $(sort $(wildcard quadlet-templates/*/* rules/*/*.json schemas/profile.* schemas/census.* schemas/deployment.* \
	$(TABLE_SCHEMAS) probes/helper/*.py))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded-files.o

# Each step prints one short line. V=1 prints its whole command instead.
ifeq ($(V),1)
Q =
step =
else
Q = @
step = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' '$1' "$2";)
endif

all: $(BUILD)/tts-preflight $(BUILD)/tts-preflight-vulkan

$(BUILD)/tts-preflight: $(OBJECTS)
	$(Q)scripts/check-rules.sh $(filter rules/checks/%,$(SOURCES))
	$(call step,LD,$@)$(CC) $(ALL_CFLAGS) $(SANITIZE) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)

# The Vulkan helper is never built with sanitizers: it must depend only on libc, so that it can run
# inside an engine's image.
$(BUILD)/tts-preflight-vulkan: $(HELPER_SOURCES) $(SHADERS) lib/usage.h \
		$(wildcard probes/helper/*.h probes/helper/*/*.h)
	@mkdir -p $(@D)
	$(call step,CCLD,$@)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.c,$^)

$(SHADERS): $(BUILD)/%-shader.c: %.comp scripts/shader.sh probes/helper/kernels/shape.h
	@mkdir -p $(@D)
	$(call step,GLSL,$<)scripts/shader.sh $(GLSLANG) $< $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(call step,CC,$<)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# --measure times these loops, so they are optimized in a debug build too.
$(BUILD)/probes/measure/kernels.o: ALL_CFLAGS += -O2

$(BUILD)/embedded-files.o: scripts/embed.sh $(EMBEDDED)
	@mkdir -p $(@D)
	$(call step,GEN,$(@:.o=.c))scripts/embed.sh $(EMBEDDED) > $(@:.o=.c)
	$(call step,CC,$(@:.o=.c))$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $(@:.o=.c)

deps:
	$(Q)V=$(V) scripts/deps.sh $(MAKECMDGOALS)

# The goals that follow deps must wait for its packages, even under -j.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

run: all
	$(BUILD)/tts-preflight --census examples/reference-host.json --device igpu --need 4GiB

picture: all
	$(call step,GEN,docs/report.svg)$(PYTHON) scripts/report_picture.py $(BUILD)/tts-preflight \
		>$(BUILD)/report.svg
	$(Q)mv $(BUILD)/report.svg docs/report.svg

clean:
	$(call step,CLEAN,$(BUILD))rm -rf $(BUILD)

.PHONY: all deps run picture clean
.DELETE_ON_ERROR:

include $(wildcard mk/*.mk)
-include $(OBJECTS:.o=.d)
