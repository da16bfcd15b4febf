// Command bench times veloq-lsp beside its peers on tiled real traces, and prints the tables of docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A bench is one run of the benchmark.
type bench struct {
	report
	traces

	binary, python, veloq, nsys string
	size                        int64 // In megabytes.
	ranks, rounds               int
	limit                       time.Duration // Of one process.

	jsonLoads map[string]usage // By path, once measured.
}

// A section is some rows of the report that can be measured alone.
type section struct {
	name    string
	measure func(*bench, context.Context) error
}

var sections = []section{
	{"cold", (*bench).cold}, {"warm", (*bench).warm}, {"edit", (*bench).edits}, {"busy", (*bench).busy},
	{"scale", (*bench).scale}, {"indexed", (*bench).indexed}, {"hta", (*bench).besideHTA}, {"veloq", (*bench).besideVeloQ}, {"nsys", (*bench).besideNsys},
}

func main() {
	log.SetFlags(log.Ltime)
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	cache, _ := os.UserCacheDir() // Without one, the folder is in the working one.
	b := &bench{traces: traces{tiles: map[string]*tile{}}, jsonLoads: map[string]usage{}}
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	flag.StringVar(&b.binary, "binary", "bin/veloq-lsp", "the program to measure")
	flag.StringVar(&b.python, "python", "python3", "the Python for json.load and HTA")
	flag.StringVar(&b.veloq, "veloq", "veloq", "VeloQ's program")
	flag.StringVar(&b.nsys, "nsys", "nsys", "the program of Nsight Systems")
	flag.StringVar(&b.shared, "shared", "../shared", "the reference data, which has the traces to tile")
	flag.StringVar(&b.dir, "dir", filepath.Join(cache, "veloq-lsp-bench"), "where to keep the tiled traces, about 22 GB, and the caches")
	flag.Int64Var(&b.size, "size", 500, "the megabytes of a trace; the large one has ten times as many")
	flag.IntVar(&b.ranks, "ranks", 128, "the ranks of a job; the large one has eight times as many")
	flag.IntVar(&b.rounds, "rounds", 3, "how often to take each long measurement")
	flag.DurationVar(&b.limit, "limit", 2*time.Minute, "the time limit of one process")
	flag.Parse()

	chosen := strings.Split(*only, ",")
	if at := slices.IndexFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }); at >= 0 {
		log.Fatalf("%q is no section; -only takes %s", chosen[at], strings.Join(names, ", "))
	}
	if b.size < 1 || b.ranks < 2 || b.rounds < 1 {
		log.Fatal("-size and -rounds must be at least 1, and -ranks at least 2")
	}
	if !b.run(chosen) {
		os.Exit(1)
	}
}

// run measures the chosen sections, prints what it has, and reports whether none failed.
func (b *bench) run(chosen []string) (ok bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		log.Print(err)
		return false
	}
	defer os.RemoveAll(b.cache())
	ok = true
	for _, s := range sections {
		if slices.Contains(chosen, s.name) && ctx.Err() == nil {
			log.Printf("measuring %s", s.name)
			if err := s.measure(b, ctx); err != nil {
				log.Printf("%s failed: %v", s.name, err)
				ok = false
			}
		}
	}
	fmt.Printf("%s/%s, %d cores, %s; traces of %d MB; medians of %d rounds.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.size, b.rounds)
	b.write(os.Stdout)
	return ok
}
