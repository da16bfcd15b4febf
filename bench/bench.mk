.PHONY: bench

# Times the binary beside its peers and prints the tables of docs/performance.md. BENCH_FLAGS=-h lists the flags.
bench: build
	go run ./bench $(BENCH_FLAGS)
