package lsp

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"go.lsp.dev/protocol"

	"veloq-lsp/analysis"
)

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	var err error
	if s.settings, err = parseSettings(params.InitializationOptions); err != nil {
		return nil, invalidParams("initializationOptions: %v", err)
	}
	s.can = readCapabilities(params)
	options := s.settings.Options
	if s.can.progress {
		options.Progress = s.startProgress
	}
	s.workspace = analysis.New(options)
	s.session = s.workspace.NewSession(s.changes.add)

	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // Some clients send nothing else.
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	s.changeFolders(protocol.WorkspaceFoldersChangeEvent{Added: folders})

	s.spawn("publishing", newPublisher(s).run)
	if params.ProcessID != nil && *params.ProcessID > 0 {
		s.spawn("watching the client's process", func() { s.stopAfter(int(*params.ProcessID)) })
	}
	s.phase = running
	return &protocol.InitializeResult{
		Capabilities: s.offer(),
		ServerInfo:   protocol.ServerInfo{Name: serverName, Version: protocol.NewOptional(s.version)},
	}, nil
}

// serverName is also the source that editors show beside a diagnostic.
const serverName = "veloq-lsp"

func (s *server) Shutdown(context.Context) error {
	s.phase = shutDown
	s.mu.Lock()
	defer s.mu.Unlock()
	for path := range s.buffers {
		delete(s.buffers, path)
		s.session.Forget(path)
	}
	return nil
}

func (s *server) DidChangeWorkspaceFolders(_ context.Context, params *protocol.DidChangeWorkspaceFoldersParams) error {
	s.changeFolders(params.Event)
	return nil
}

func (s *server) changeFolders(event protocol.WorkspaceFoldersChangeEvent) {
	for _, folder := range event.Removed {
		s.folders = slices.DeleteFunc(s.folders, func(path string) bool { return path == pathOf(folder.URI) })
	}
	for _, folder := range event.Added {
		if path := pathOf(folder.URI); path != "" {
			s.folders = append(s.folders, path)
		}
	}
	s.session.SetFolders(s.folders)
}

// stopAfter ends the server when the client's process is gone. The end of the input usually says so first,
// but not if another process has inherited the pipe.
func (s *server) stopAfter(pid int) {
	process, err := os.FindProcess(pid)
	if err != nil {
		return
	}
	defer process.Release() //nolint:errcheck // Nothing could be done about it.
	gone := func() bool { return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) }
	if gone() {
		return // The id is of another machine or container.
	}
	for sleep(s.ctx, time.Second) {
		if gone() {
			s.stop()
		}
	}
}

// sleep waits, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
