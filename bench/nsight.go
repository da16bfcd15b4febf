package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"github.com/ncruces/go-sqlite3"
)

const (
	nsightExport = "traces/nsight/lm-osrt.sqlite.gz"
	exportCopies = 150 // They have 1.1 million kernels.
)

// besideNsys compares the first summary of an export's kernels with that of nsys stats.
func (b *bench) besideNsys(ctx context.Context) error {
	export, err := b.tiledExport()
	if err != nil {
		return err
	}
	cold := func(verb string, flags ...string) func() (usage, error) {
		return func() (usage, error) {
			if err := os.RemoveAll(b.cache()); err != nil {
				return usage{}, err
			}
			u, answer, err := b.ours(append([]string{"nsys", verb, export.path}, flags...)...).run(ctx, b.limit)
			if err == nil && verb == "stats" {
				err = export.kernels.agree(answer)
			}
			return u, err
		}
	}
	theirs := func() (usage, error) {
		u, report, err := command{args: []string{b.nsys, "stats", "--quiet", "--report", "cuda_gpu_kern_sum", "--format", "csv", export.path}}.run(ctx, b.limit)
		if errors.Is(err, exec.ErrNotFound) {
			log.Printf("nsys stats is %s: install Nsight Systems, or name nsys with -nsys", notMeasured)
			return usage{}, nil
		} else if err != nil {
			return u, err
		}
		return u, export.kernels.agreeWithNsys(report)
	}
	u, err := inTurn(b.rounds, theirs, cold("stats", kernelQuery...), cold("breakdown"))
	if err != nil {
		return err
	}
	for i, what := range []string{"`nsys stats`, %.1fM kernels", "Our first kernel summary beside it (%.1fM kernels)", "First `breakdown`, which indexes all of it (%.1fM kernels)"} {
		if u[i].wall > 0 {
			b.cost(fmt.Sprintf(what, float64(export.kernels.count())/1e6), u[i])
		}
	}
	ratio(&b.report, "Nsight export, first kernel summary: CPU to that of `nsys stats`", u[1].cpu, u[0].cpu, 1.0/2)
	return nil
}

// agreeWithNsys checks the report cuda_gpu_kern_sum.
func (k kernels) agreeWithNsys(report []byte) error {
	rows, err := csv.NewReader(bytes.NewReader(report)).ReadAll()
	if err != nil || len(rows) != len(k)+1 {
		return fmt.Errorf("nsys stats gave %d lines for %d kernel names: %w", len(rows), len(k), err)
	}
	name, count, total := slices.Index(rows[0], "Name"), slices.Index(rows[0], "Instances"), slices.Index(rows[0], "Total Time (ns)")
	if min(name, count, total) < 0 {
		return fmt.Errorf("nsys stats has other columns than expected: %q", rows[0])
	}
	for _, row := range rows[1:] {
		if want := k[row[name]]; row[count] != strconv.FormatInt(want.Count, 10) || row[total] != strconv.FormatInt(want.Total, 10) {
			return fmt.Errorf("nsys stats has %q, and the export %+v", row, want)
		}
	}
	return nil
}

// tiledExport returns a real export whose CUDA and NVTX events are repeated.
func (t *traces) tiledExport() (trace, error) {
	const name = "run.sqlite"
	made := trace{filepath.Join(t.dir, "nsight", name), kernels{}}
	err := fillOnce(filepath.Dir(made.path), func(dir string) error {
		path := filepath.Join(dir, name)
		if err := inflateFile(filepath.Join(t.shared, nsightExport), path); err != nil {
			return err
		}
		return withDatabase(path, repeatEvents)
	})
	if err != nil {
		return made, err
	}
	return made, withDatabase(made.path, func(conn *sqlite3.Conn) error {
		sums, _, err := conn.Prepare(`SELECT value, count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName GROUP BY id`)
		if err != nil {
			return err
		}
		for sums.Step() {
			made.kernels[sums.ColumnText(0)] = kernel{sums.ColumnInt64(1), sums.ColumnInt64(2)}
		}
		return errors.Join(sums.Err(), sums.Close())
	})
}

// repeatEvents adds the copies, each later than the last and with correlation ids of its own.
func repeatEvents(conn *sqlite3.Conn) error {
	const cupti, ids = "CUPTI_ACTIVITY_KIND_", ", correlationId = correlationId + 1000000"
	for _, table := range [][2]string{{cupti + "KERNEL", ids}, {cupti + "MEMCPY", ids}, {cupti + "RUNTIME", ids}, {cupti + "SYNCHRONIZATION", ids}, {"NVTX_EVENTS", ""}} {
		statements := "BEGIN; CREATE TEMP TABLE copy AS SELECT * FROM " + table[0] + ";"
		for range exportCopies - 1 {
			statements += fmt.Sprintf("UPDATE copy SET start = start + 50000000000, end = end + 50000000000%s; INSERT INTO %s SELECT * FROM copy;", table[1], table[0])
		}
		if err := conn.Exec(statements + "DROP TABLE copy; COMMIT"); err != nil {
			return err
		}
	}
	return nil
}

func withDatabase(path string, use func(*sqlite3.Conn) error) error {
	conn, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(conn), conn.Close())
}

func inflateFile(from, to string) error {
	packed, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	plain, err := io.ReadAll(stream)
	if err != nil {
		return err
	}
	return os.WriteFile(to, plain, 0o600)
}
