# The VS Code package and the tests that run real editors. Included by the root Makefile.

EXTENSION := vscode-extension
TOOLS := .tools
VSIX := dist/compose-overlay.vsix
NODE_MODULES := $(EXTENSION)/node_modules/.package-lock.json
LIBRARIES := $(TOOLS)/server-libraries
IN_EXTENSION := cd $(EXTENSION) &&

PYTHONS := $(TOOLS)/python-oldest.stamp $(TOOLS)/python-newest.stamp
CONDA_CREATE := micromamba create --quiet --yes --channel conda-forge --prefix

.PHONY: vsix lint-extension test-extension test-editors screenshots system-tools test-programs

vsix: $(NODE_MODULES) $(LIBRARIES).stamp
	mkdir -p $(dir $(VSIX))
	$(IN_EXTENSION) node scripts/build.mjs ../$(LIBRARIES)
	$(IN_EXTENSION) npx vsce package --no-dependencies --skip-license --allow-missing-repository \
		--readme-path dist/README.md --out ../$(VSIX)

lint-extension: $(NODE_MODULES)
	$(IN_EXTENSION) npm run --silent lint

test-extension: test-programs
	$(IN_EXTENSION) npx mocha --timeout 60000 'dist/test/unit/*.test.js'

test-editors: vsix test-programs system-tools $(TOOLS)/editors.stamp $(PYTHONS) $(VENV)/.has-test
	COMPOSE_OVERLAY_TEST_EDITORS=1 $(BIN)/python -m pytest tests/editors
	$(IN_EXTENSION) npx mocha --timeout 600000 --exit 'dist/test/workbench/*.test.js'

screenshots: vsix test-programs system-tools $(TOOLS)/editors.stamp $(PYTHONS) $(TOOLS)/pngquant.stamp
	$(IN_EXTENSION) node dist/scripts/screenshots.js
	$(TOOLS)/pngquant/bin/pngquant --force --strip --nofs --ext .png $(EXTENSION)/images/*.png

test-programs: $(NODE_MODULES)
	rm -rf $(EXTENSION)/dist/test
	$(IN_EXTENSION) npx esbuild test/*/*.test.ts test/host/run.ts scripts/screenshots.ts --outbase=. --outdir=dist \
		--bundle --platform=node --packages=external --log-level=warning

system-tools:
	command -v chromium && command -v tmux || { apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core tmux; }

$(NODE_MODULES): $(EXTENSION)/package-lock.json
	$(IN_EXTENSION) npm ci --ignore-scripts
	touch $@

$(LIBRARIES).stamp: $(EXTENSION)/bundle/requirements.txt $(EXTENSION)/bundle/install_libraries.py
	$(PYTHON) $(EXTENSION)/bundle/install_libraries.py $(LIBRARIES)
	touch $@

$(TOOLS)/editors.stamp: PACKAGES := code-server=4.114.0 nvim=0.12.2 helix=25.07.1
$(TOOLS)/python-oldest.stamp: PACKAGES := python=3.11
$(TOOLS)/python-newest.stamp: PACKAGES := python=3.15
$(TOOLS)/pngquant.stamp: PACKAGES := pngquant
$(TOOLS)/editors.stamp $(PYTHONS) $(TOOLS)/pngquant.stamp:
	rm -rf $(basename $@)
	$(CONDA_CREATE) "$(CURDIR)/$(basename $@)" $(PACKAGES)
	touch $@
