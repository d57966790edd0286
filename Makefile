# make start    install what is needed, and open the course in JupyterLab
# make quick    the linters, the types, and the tests that need no browser, install or whole night
# make test     install what is needed, and run every check
#
# PYTHON=python3.13 chooses the interpreter of a new environment, and VENV=path its folder.
# CONSTRAINTS= (empty) takes the newest versions that pyproject.toml allows, not the tested ones.
# ARGS=... goes to `course start` or to pytest.

PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
ARGS ?=
# To init.sh and the checks, PYTHON means the environment's interpreter and not the one that made it.
unexport PYTHON
# Test with bytecode on, as on a learner's machine. The tests start hundreds of processes, so it is faster too.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
PIP := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check \
	$(if $(CONSTRAINTS),--constraint "$(CONSTRAINTS)",--upgrade --upgrade-strategy eager)
# An install is done again when these files' contents change. Their times change at every checkout.
WANTED := $(shell cat pyproject.toml $(CONSTRAINTS) | cksum) $(CURDIR)

# $(call install,STAMP,WHAT,OPTIONS)
define install
	@if [ "$$(cat "$(VENV)/$(1)" 2>/dev/null)" != "$(WANTED)" ]; then \
		echo "Installing into $(VENV). The first time takes a minute or two." >&2; \
		$(PIP) $(3) --editable "$(2)" && echo "$(WANTED)" | tee "$(VENV)/.installed" > "$(VENV)/$(1)"; \
	fi
endef

.PHONY: start test quick static lint types verify pytest environment install install-dev constraints

start: install
	@exec "$(BIN)/python" -m course start $(ARGS)

# The static checks use one core, so the tests run beside them.
test: install-dev
	@$(MAKE) --no-print-directory --jobs=2 static pytest

quick: install-dev
	@$(MAKE) --no-print-directory --jobs=2 static pytest ARGS='-m "not slow" $(ARGS)'

static: lint types verify

lint: install-dev
	"$(BIN)/python" -m ruff check .
	"$(BIN)/python" -m ruff format --check .
	"$(BIN)/lint-imports" --no-logo --cache-dir build/imports

# A lab imports the harness under the name `harness`, and every lab has the same file names. So a link
# lends `nightrun` that name, and each lab is checked by itself. A lab's checks and their doubles are
# tests, and like the other tests they are not type-checked. A challenge's designs may return JSON as they read it.
# --no-warn-return-any would void mypy's cache of everything else, so the challenges have their own.
LAB_SOURCE := experiment.py mutants.py starter.py views.py
types: install-dev
	"$(BIN)/python" -m mypy
	"$(BIN)/python" -m mypy labs/mysteries/*.py
	@mkdir -p build/types && ln -sfn ../../nightrun build/types/harness
	@status=0; $(foreach lab,$(sort $(wildcard labs/day-*)), \
		printf '%s: ' $(lab); \
		MYPYPATH=build/types "$(BIN)/python" -m mypy $(wildcard $(addprefix $(lab)/,$(LAB_SOURCE))) || status=1;) \
	$(foreach lab,$(sort $(wildcard labs/challenges/*)), \
		printf '%s: ' $(lab); \
		rm -rf build/types/$(lab) && mkdir -p build/types/$(lab) && cp -R $(lab)/harness build/types/$(lab) && \
		ln -s "$(CURDIR)/nightrun/core" build/types/$(lab)/harness/core && touch build/types/$(lab)/harness/__init__.py && \
		MYPYPATH=build/types/$(lab) "$(BIN)/python" -m mypy --no-warn-return-any --cache-dir build/types/cache \
			build/types/$(lab)/harness/*.py $(wildcard $(addprefix $(lab)/,$(LAB_SOURCE) naive/*.py)) || status=1;) \
	exit $$status

verify: install-dev
	"$(BIN)/python" -m course verify

# Three workers keep two cores busy, since some tests wait for a server or a time limit.
pytest: install-dev
	"$(BIN)/python" -m pytest -n 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

environment:
	@"$(BIN)/python" -m pip --version >/dev/null 2>&1 || { \
		"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
			echo "The course needs Python 3.11 or newer. Name one: make PYTHON=python3.12 start" >&2; exit 1; }; \
		"$(PYTHON)" -m venv "$(VENV)"; }

install: environment
	$(call install,.installed,.)

# The tests import a small part of what is installed, and compile that part themselves.
install-dev: environment
	$(call install,.installed-dev,.[dev],--no-compile)

# Pin what is installed now. Run it with the oldest Python supported, after `make test CONSTRAINTS=`.
constraints:
	{ echo "# The versions that the tests last passed with. Written by \`make constraints\`."; \
		"$(BIN)/python" -m pip freeze --exclude-editable; } > constraints.txt
