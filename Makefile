# make start     install what is needed, and open the course in JupyterLab
# make quick     the linters, the types, and the tests that need no browser, install or whole night
# make test      the linters, the types, and every test that is not marked `exhaustive`
# make test-all  `make test`, and then the tests that are marked `exhaustive`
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

.PHONY: start test test-all quick static lint types verify pytest environment install install-dev constraints

start: install
	@exec "$(BIN)/python" -m course start $(ARGS)

# The static checks use one core, so the tests run beside them.
test: install-dev
	@$(MAKE) --no-print-directory --jobs=2 static pytest MARKERS="not exhaustive"

test-all: test
	@$(MAKE) --no-print-directory pytest MARKERS="exhaustive"

quick: install-dev
	@$(MAKE) --no-print-directory --jobs=2 static pytest MARKERS="not slow and not exhaustive"

static: lint types verify

lint: install-dev
	"$(BIN)/python" -m ruff check .
	"$(BIN)/python" -m ruff format --check .
	"$(BIN)/lint-imports" --no-logo --cache-dir build/imports

# One run of mypy checks the source and the labs. Every lab has the same file names, so each is copied to
# a package of its own under build/types. A day imports the harness under the name `harness`, which a link
# gives to `nightrun`. A challenge has its own harness, so its copy imports that one by its full name.
# A lab's checks and their doubles are tests, and like the other tests they are not type-checked.
LAB_SOURCE := experiment.py mutants.py starter.py views.py naive harness
types: install-dev
	@rm -rf build/types && mkdir -p build/types && ln -s ../../nightrun build/types/harness
	@set -e; for lab in labs/day-* labs/challenges/*; do \
		package=$$(echo "lab_copies/$${lab#labs/}" | tr /- ._); copy=build/types/$$(echo "$$package" | tr . /); \
		mkdir -p "$$copy"; \
		for name in $(LAB_SOURCE); do [ ! -e "$$lab/$$name" ] || cp -R "$$lab/$$name" "$$copy"; done; \
		[ -d "$$copy/harness" ] || continue; \
		find "$$copy" -name '*.py' -exec sed -i.bak -E "s/^( *from )harness([. ])/\1$$package.harness\2/" {} +; \
		ln -s "$(CURDIR)/nightrun/core" "$$copy/harness/core"; \
	done
	@find build/types/* -type d -exec touch {}/__init__.py \;
	MYPYPATH=build/types "$(BIN)/python" -m mypy nightrun grader course benchmarks labs/mysteries/*.py build/types/lab_copies

verify: install-dev
	"$(BIN)/python" -m course verify

# Three workers keep two cores busy, since some tests wait for a server or a time limit.
pytest: install-dev
	"$(BIN)/python" -m pytest -n 3 --dist loadgroup --no-loadscope-reorder $(if $(MARKERS),-m "$(MARKERS)") $(ARGS)

environment:
	@"$(BIN)/python" -m pip --version >/dev/null 2>&1 || { \
		"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
			echo "The course needs Python 3.11 or newer. Choose another Python, for example: make PYTHON=python3.12 start" >&2; exit 1; }; \
		"$(PYTHON)" -m venv "$(VENV)"; }

install: environment
	$(call install,.installed,.)

# The tests import a small part of what is installed, and compile that part themselves.
install-dev: environment
	$(call install,.installed-dev,.[dev],--no-compile)

# Pin what is installed now. Run it with the oldest Python supported, after `make test-all CONSTRAINTS=`.
constraints:
	{ echo "# The versions that the tests last passed with. Written by \`make constraints\`."; \
		"$(BIN)/python" -m pip freeze --exclude-editable; } > constraints.txt
