# The packages and the editor clients. The Makefile at the root includes this file.
.PHONY: dist editor-tools check-editors screenshots bench-timeline

VSCODE := editors/vscode
EDITOR_TOOLS := PATH="$$PATH:$(CURDIR)/.tools/editors/bin"

$(VSCODE)/node_modules: $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

dist: $(VSCODE)/node_modules ## Write the archive, the wheel, the VS Code extension and their checksums into dist/
	editors/scripts/dist.sh

editor-tools:
	editors/scripts/tools.sh

check-editors: dist editor-tools ## Lint both editor clients, and test the packages in a real VS Code
	$(EDITOR_TOOLS) editors/scripts/check.sh

screenshots: dist editor-tools ## Take the README's pictures of both editors again
	cd $(VSCODE) && $(EDITOR_TOOLS) npm run --silent screenshots

bench-timeline: dist editor-tools ## Time the timeline's redrawing in Chromium
	cd $(VSCODE) && $(EDITOR_TOOLS) npm run --silent benchmark
