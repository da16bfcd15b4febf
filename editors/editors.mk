# The packages and the editor clients. The Makefile at the root includes this file.
.PHONY: dist check-editors screenshots

VSCODE := editors/vscode
EDITOR_TOOLS := PATH="$$PATH:$(CURDIR)/.tools/editors/bin"

$(VSCODE)/node_modules: $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

dist: $(VSCODE)/node_modules ## Write the archive, the VS Code extension and their checksums into dist/
	editors/scripts/dist.sh

check-editors: dist ## Lint both editor clients, and test the packages in a real VS Code
	editors/scripts/tools.sh
	$(EDITOR_TOOLS) editors/scripts/check.sh

screenshots: dist ## Take the README's pictures of both editors again
	editors/scripts/tools.sh
	cd $(VSCODE) && $(EDITOR_TOOLS) npm run --silent screenshots
