# `make install` and `make uninstall`, under $(DESTDIR)$(PREFIX). Only they and `make man` need scdoc.

SCDOC ?= scdoc
INSTALL ?= install
ZSH_FUNCTIONS ?= site-functions

# The program finds its helper by a relative path, so only PREFIX can be changed.
bin_dir = $(DESTDIR)$(PREFIX)/bin
libexec_dir = $(DESTDIR)$(PREFIX)/libexec/tts-preflight
data_dir = $(DESTDIR)$(PREFIX)/share/tts-preflight
doc_dir = $(DESTDIR)$(PREFIX)/share/doc/tts-preflight
man_dir = $(DESTDIR)$(PREFIX)/share/man
bash_completion = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/tts-preflight
zsh_completion = $(DESTDIR)$(PREFIX)/share/zsh/$(ZSH_FUNCTIONS)/_tts-preflight
fish_completion = $(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/tts-preflight.fish
unit_dir = $(DESTDIR)$(PREFIX)/lib/systemd/system
udev_dir = $(DESTDIR)$(PREFIX)/lib/udev/rules.d

MAN_PAGES := $(patsubst %.scd,$(BUILD)/%,$(wildcard man/*.scd)) $(BUILD)/man/tts-preflight-rules.7
DATA_FILES := $(wildcard schemas/*.json examples/*.json contrib/ansible/*.yml) contrib/alerts.yml \
	contrib/dashboard.json contrib/nfd.conf
DOC_FILES := $(wildcard README.md CHANGELOG.md docs/*.md)
UNITS := $(notdir $(wildcard contrib/*.service contrib/*.timer))
UDEV_RULES = 90-tts-preflight-cdi.rules

man_page_path = "$(man_dir)/man$(subst .,,$(suffix $1))/$(notdir $1)"

# Separates the commands that $(foreach) generates, so that each is its own recipe line and a
# failure stops make.
define newline


endef

man: $(MAN_PAGES)

$(BUILD)/man/%: man/%.scd
	@mkdir -p $(@D)
	$(call step,SCDOC,$<)$(SCDOC) <$< >$@

$(BUILD)/man/tts-preflight-rules.7: scripts/rules-page.sh $(BUILD)/tts-preflight
	@mkdir -p $(@D)
	$(call step,GEN,$@.scd)scripts/rules-page.sh $(BUILD)/tts-preflight >$@.scd
	$(call step,SCDOC,$@.scd)$(SCDOC) <$@.scd >$@

completions: $(BUILD)/completion.zsh $(BUILD)/completion.fish

$(BUILD)/completion.zsh $(BUILD)/completion.fish: $(BUILD)/completion.%: scripts/completion.sh \
		$(BUILD)/tts-preflight
	$(call step,GEN,$@)scripts/completion.sh $* $(BUILD)/tts-preflight >$@

install: all man completions
	$(call step,INSTALL,$(DESTDIR)$(PREFIX))$(INSTALL) -D -t "$(bin_dir)" $(BUILD)/tts-preflight
	$(Q)$(INSTALL) -D -t "$(libexec_dir)" $(BUILD)/tts-preflight-vulkan
	$(Q)$(INSTALL) -Dm644 contrib/completion.bash "$(bash_completion)"
	$(Q)$(INSTALL) -Dm644 $(BUILD)/completion.zsh "$(zsh_completion)"
	$(Q)$(INSTALL) -Dm644 $(BUILD)/completion.fish "$(fish_completion)"
	$(Q)$(INSTALL) -Dm644 -t "$(udev_dir)" contrib/$(UDEV_RULES)
	$(Q)$(INSTALL) -Dm644 -t "$(unit_dir)" $(UNITS:%=contrib/%)
	$(Q)sed -i 's|^ExecStart=tts-preflight|ExecStart="$(PREFIX)/bin/tts-preflight"|' \
		$(UNITS:%="$(unit_dir)/%")
	$(foreach f,$(MAN_PAGES),$(Q)$(INSTALL) -Dm644 $f $(call man_page_path,$f)$(newline))
	$(foreach f,$(DATA_FILES),$(Q)$(INSTALL) -Dm644 $f "$(data_dir)/$f"$(newline))
	$(foreach f,$(DOC_FILES),$(Q)$(INSTALL) -Dm644 $f "$(doc_dir)/$f"$(newline))

uninstall:
	$(call step,REMOVE,$(DESTDIR)$(PREFIX))rm -f "$(bin_dir)/tts-preflight" \
		"$(libexec_dir)/tts-preflight-vulkan" \
		"$(bash_completion)" "$(zsh_completion)" "$(fish_completion)" \
		$(UNITS:%="$(unit_dir)/%") "$(udev_dir)/$(UDEV_RULES)"
	$(Q)rm -f $(foreach f,$(MAN_PAGES),$(call man_page_path,$f))
	$(Q)rm -f $(DATA_FILES:%="$(data_dir)/%") $(DOC_FILES:%="$(doc_dir)/%")
	$(Q)for dir in "$(libexec_dir)" "$(data_dir)" "$(doc_dir)"; do \
		[ ! -d "$$dir" ] || find "$$dir" -type d -empty -delete; \
	done

.PHONY: man completions install uninstall
