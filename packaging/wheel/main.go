// Command wheel packs the program as a Python wheel, so that pip installs it on PATH. The wheel holds no Python.
//
// Usage: wheel PLATFORM RELEASE FOLDER PROGRAM LICENCE...
//
// PLATFORM is GOOS-GOARCH, and the wheel is written into FOLDER.
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const metadata = `Metadata-Version: 2.4
Name: veloq-lsp
Version: %s
Summary: Says what to fix in a PyTorch job, from its profiler traces: on the command line, in an editor and in CI
License-Expression: MIT
`

const wheelMetadata = `Wheel-Version: 1.0
Generator: veloq-lsp
Root-Is-Purelib: false
Tag: %s
`

func main() {
	log.SetFlags(0)
	if len(os.Args) < 5 {
		log.Fatal("usage: wheel PLATFORM RELEASE FOLDER PROGRAM LICENCE...")
	}
	if err := writeWheel(os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5:]); err != nil {
		log.Fatal("wheel: ", err)
	}
}

// A member is one file of the wheel.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func writeWheel(platform, release, folder, program string, licences []string) error {
	executable, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	tag, err := platformTag(platform, executable)
	if err != nil {
		return err
	}
	tag = "py3-none-" + tag
	name := "veloq_lsp-" + release
	info := name + ".dist-info/"

	members := []member{{name + ".data/scripts/" + filepath.Base(program), 0o755, executable}}
	about := fmt.Appendf(nil, metadata, release)
	for _, path := range licences {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		members = append(members, member{info + "licenses/" + filepath.Base(path), 0o644, text})
		about = fmt.Appendf(about, "License-File: %s\n", filepath.Base(path))
	}
	members = append(members, member{info + "METADATA", 0o644, about}, member{info + "WHEEL", 0o644, fmt.Appendf(nil, wheelMetadata, tag)})
	members = append(members, record(info+"RECORD", members))

	archive, err := zipped(members)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+"-"+tag+".whl"), archive, 0o666)
}

// record returns the member that lists all the others with their checksums.
func record(name string, members []member) member {
	var lines strings.Builder
	for _, m := range members {
		sum := sha256.Sum256(m.data)
		fmt.Fprintf(&lines, "%s,sha256=%s,%d\n", m.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(m.data))
	}
	return member{name, 0o644, []byte(lines.String() + name + ",,\n")}
}

func zipped(members []member) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, m := range members {
		// A fixed time makes the same program give the same wheel.
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(m.mode)
		file, err := writer.CreateHeader(header)
		if err == nil {
			_, err = file.Write(m.data)
		}
		if err != nil {
			return nil, errors.Join(err, writer.Close())
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
