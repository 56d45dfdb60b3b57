# A thin front for Meson and the scripts. `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
DESTDIR ?=
MESON_FLAGS ?=

export PREFIX DESTDIR
export XHSTACK_BUILD := $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

# The tools may come from elsewhere than packages, so packages are blamed only after a failure.
or_name_missing = || { scripts/need-packages --check build; exit 1; }

.PHONY: all everything demo test lint bench install install-links uninstall static deb clean help

all: $(BUILD)/build.ninja ## build the command and the extension; installs nothing
	@ninja -C $(BUILD) products $(or_name_missing)

# With the tests' programs. Meson looks again for cmocka, which a plain `make` may have gone without.
everything: $(BUILD)/build.ninja
	@meson setup --reconfigure $(BUILD) >/dev/null
	@ninja -C $(BUILD)

$(BUILD)/build.ninja:
	@meson setup $(MESON_FLAGS) $(BUILD) $(or_name_missing)

demo: ## show both parts at work on real programs
	@scripts/need-packages build demo
	@$(MAKE) all
	@scripts/demo

test: ## run every test; ONLY=tests/cli/dump.bats runs one suite
	@scripts/need-packages build demo 'test*'
	@$(MAKE) everything
	@tests/run $(ONLY)

lint: ## check format and style, as CI does
	@scripts/need-packages build 'test*' lint
	@$(MAKE) everything
	@scripts/lint

bench: ## measure speed beside the peers; ONLY=name runs bench/name.sh alone
	@scripts/need-packages build 'test*' 'bench*'
	@$(MAKE) everything
	@bench/run $(ONLY)

install: all ## install the command, its manual and completions, and the extension in PREFIX
	@scripts/install files

install-links: ## also answer to gstack and pstack, where those names are free
	@scripts/install links

uninstall: ## remove what the last two installed
	@scripts/install remove

static: ## build the command as one file for each CPU, to copy to any Linux; CPU=x86_64 builds one
	@scripts/need-packages build static
	@scripts/build-static $(BUILD)/static $(CPU)

deb: ## build Debian packages in the build folder
	@scripts/need-packages build deb
	@scripts/build-packages $(BUILD)/deb

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## list the targets
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "make %-16s %s\n", $$1, $$2 }' Makefile
