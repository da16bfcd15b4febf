package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/diagnostics"
)

// A buffer is one version of a file that the client has open. It is immutable.
type buffer struct {
	uri      uri.URI // As the client spells it, which may differ from the canonical form.
	path     string
	version  int32
	text     string
	editedAt time.Time
	// lost marks a buffer that missed an edit. Its text is unknown until the client sends all of it again.
	lost bool
}

// didOpen decodes its own parameters, because the library would respell the URI.
func (s *server) didOpen(raw []byte) error {
	var params struct {
		TextDocument struct {
			URI     string `json:"uri"`
			Version int32  `json:"version"`
			Text    string `json:"text"`
		} `json:"textDocument"`
	}
	if err := protocol.Unmarshal(raw, &params); err != nil {
		return err
	}
	item := params.TextDocument
	if path := pathOf(uri.URI(item.URI)); path != "" {
		s.store(buffer{uri: uri.URI(item.URI), path: path, version: item.Version, text: item.Text})
	}
	return nil
}

// didChange decodes its own parameters, because the library takes a change with a malformed range for the whole text.
func (s *server) didChange(raw []byte) error {
	var params struct {
		TextDocument   protocol.VersionedTextDocumentIdentifier `json:"textDocument"`
		ContentChanges []struct {
			Range *protocol.Range `json:"range"`
			Text  string          `json:"text"`
		} `json:"contentChanges"`
	}
	if err := protocol.Unmarshal(raw, &params); err != nil {
		return err
	}
	current := s.buffer(pathOf(params.TextDocument.URI))
	if current == nil {
		return nil
	}
	next := *current
	next.version = params.TextDocument.Version
	for _, change := range params.ContentChanges {
		if change.Range == nil {
			next.text, next.lost = change.Text, false
			continue
		}
		span := mapper{lines: diagnostics.NewLines(next.text)}.span(*change.Range)
		next.text = next.text[:span.Start] + change.Text + next.text[span.End:]
	}
	if !next.lost {
		s.store(next)
	}
	return nil
}

func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	s.session.Resume(pathOf(params.TextDocument.URI))
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	path := pathOf(params.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.buffers, path)
	s.session.Forget(path)
	s.changes.add(path)
	return nil
}

// editLost gives up on a buffer whose edit could not be read: any answer or fix would be for another text.
func (s *server) editLost(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.buffers[pathOf(uri.URI(name))]
	if b == nil || b.lost {
		return
	}
	s.buffers[b.path] = &buffer{uri: b.uri, path: b.path, lost: true}
	wasDocument := s.session.Snapshot(b.path) != nil
	s.session.Forget(b.path)
	s.changes.add(b.path)
	if wasDocument {
		_ = s.client.ShowMessage(s.ctx, &protocol.ShowMessageParams{ // It fails only when the client is gone.
			Type:    protocol.MessageTypeWarning,
			Message: fmt.Sprintf("%s is no longer checked, because of one edit: %v. Reopen the file.", filepath.Base(b.path), errOversized),
		})
	}
}

func (s *server) store(b buffer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session.SetText(b.path, b.text)
	b.editedAt = time.Now()
	s.buffers[b.path] = &b
}

// buffer returns nil for a file that is not open.
func (s *server) buffer(path string) *buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffers[path]
}
