# `make dist` builds an archive that runs from wherever it is unpacked, on any host whose glibc is
# at least as new as the build host's. It has the same layout as /usr/local.

DIST_DIR ?= $(BUILD)/dist

dist_name = tts-preflight-$(VERSION)-linux-$(shell uname -m)
dist_stage = $(abspath $(DIST_DIR))/stage

# Use DT_RPATH because, unlike DT_RUNPATH, it also applies to dependencies of the bundled libraries.
DIST_LDFLAGS = -s -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/tts-preflight'

dist: all man completions
	$(Q)rm -rf "$(dist_stage)"
	@$(MAKE) --no-print-directory install DESTDIR="$(dist_stage)" PREFIX=/usr/local
	$(call step,LD,tts-preflight)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(DIST_LDFLAGS) \
		-o "$(dist_stage)/usr/local/bin/tts-preflight" $(OBJECTS) $(LDLIBS)
	$(Q)install -m644 LICENSE "$(dist_stage)/usr/local/share/doc/tts-preflight"
	$(Q)CC='$(CC)' scripts/bundle-libraries.sh "$(dist_stage)/usr/local"
	$(call step,TAR,$(DIST_DIR)/$(dist_name).tar.gz)tar -C "$(dist_stage)/usr" --sort=name \
		--owner=0 --group=0 --mode=u=rwX,go=rX --transform='s,^local,$(dist_name),' \
		-czf "$(DIST_DIR)/$(dist_name).tar.gz" local
	$(Q)rm -rf "$(dist_stage)"

.PHONY: dist
