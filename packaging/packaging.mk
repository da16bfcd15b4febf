# The portable packages for Linux. The Makefile at the root includes this file, after editors/editors.mk.
.PHONY: check-dist dist-arm check-dist-arm

check-dist: dist ## Run the archive's program under glibc 2.28, and install the wheel
	packaging/check.sh "$$(go env GOHOSTARCH)" dist

dist-arm: $(VSCODE)/node_modules ## Write the packages for Linux on Arm into dist/linux-arm64
	editors/scripts/dist.sh linux-arm64

check-dist-arm: dist-arm ## Run them under qemu-user
	packaging/check.sh arm64 dist/linux-arm64
