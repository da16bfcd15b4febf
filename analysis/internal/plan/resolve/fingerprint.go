package resolve

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An object is a JSON object whose fields are written in the order of their names.
type object = map[string]any

// compact writes JSON byte for byte as Ferrum does: no spaces, no optional escapes, [] for an empty list.
func compact(value any) ([]byte, error) {
	return jsonv2.Marshal(value, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// mustCompact is compact for this package's own types, which always marshal.
func mustCompact(value any) []byte {
	data, err := compact(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Digest returns the SHA-256 of text in hex.
func Digest(text string) string {
	hash := sha256.Sum256([]byte(text))
	return hex.EncodeToString(hash[:])
}

// ValidFingerprint reports whether s is spelled like a result of Digest.
func ValidFingerprint(s string) bool {
	return len(s) == 2*sha256.Size && strings.Trim(s, "0123456789abcdef") == ""
}

// declaredHash hashes a value with its fields in the order of their declaration.
func declaredHash(value any) string { return Digest(string(mustCompact(value))) }

// canonicalHash hashes a value with its keys sorted at every level.
func canonicalHash(value any) string {
	data := jsontext.Value(mustCompact(value))
	if err := data.Format(jsontext.ReorderRawObjects(true)); err != nil {
		panic(err)
	}
	return Digest(string(data))
}

// Fingerprint identifies the operation's contract. It equals Ferrum's for an equal descriptor.
func (o *Operation) Fingerprint() string { return declaredHash(o) }

// ExpectedFingerprint returns the contract fingerprint that the other fields of s call for.
func (s Semantics) ExpectedFingerprint() string {
	data := []byte("ferrum.runtime-vnext.provider-execution-semantics.v1\x00")
	data = binary.LittleEndian.AppendUint16(data, s.Version.Major)
	data = binary.LittleEndian.AppendUint16(data, s.Version.Minor)
	var replayable byte
	if s.Replay == Replayable {
		replayable = 1
	}
	return Digest(string(append(data, 1, replayable)))
}

// layoutFingerprint leaves out the extents of padding, so that padded tensors of any size can share a pool.
func layoutFingerprint(layout Layout) string {
	var class any = layout
	if layout.Padded != nil {
		class = object{"blocked": object{"block": layout.Block, "axis_order": layout.AxisOrder, "padding": "zero_fill"}}
	}
	return canonicalHash([]string{canonicalHash(class)})
}

var workspaceLayoutFingerprint = canonicalHash("opaque_bytes_v1")

func (k PoolKey) id() string { return "dynamic-pool/sha256/" + canonicalHash(k) }
