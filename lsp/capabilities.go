package lsp

import (
	"slices"

	"go.lsp.dev/protocol"
)

// capabilities are the things that some clients cannot do.
type capabilities struct {
	hoverMarkdown, completionMarkdown bool
	hoverTables                       bool
	nestedSymbols                     bool
	versionedEdits                    bool
	prepareRename                     bool
	refreshHints, refreshLenses       bool
	progress                          bool
	actionLiterals, applyEdit         bool

	// A client gets diagnostics in one way only, or it would show each twice.
	pullsDiagnostics, prefersPush bool
	refreshDiagnostics            bool
}

func readCapabilities(params *protocol.InitializeParams) capabilities {
	client := params.Capabilities
	document, workspace := orZero(client.TextDocument), orZero(client.Workspace)
	markdown := func(formats []protocol.MarkupKind) bool {
		return len(formats) == 0 || slices.Contains(formats, protocol.MarkupKindMarkdown)
	}
	// An editor that follows an evaluation while it runs is served better by pushing, even if it could pull.
	prefersPush := document.PublishDiagnostics != nil && orZero(orZero(workspace.InlayHint).RefreshSupport)
	return capabilities{
		prefersPush:        prefersPush,
		pullsDiagnostics:   document.Diagnostic != nil && !prefersPush,
		refreshDiagnostics: orZero(orZero(workspace.Diagnostics).RefreshSupport),
		actionLiterals:     orZero(document.CodeAction).CodeActionLiteralSupport.CodeActionKind.ValueSet != nil,
		applyEdit:          orZero(workspace.ApplyEdit),
		hoverMarkdown:      markdown(orZero(document.Hover).ContentFormat),
		completionMarkdown: markdown(orZero(orZero(document.Completion).CompletionItem).DocumentationFormat),
		hoverTables:        !slices.Contains(terminalClients, params.ClientInfo.Name),
		nestedSymbols:      orZero(orZero(document.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		prepareRename:      orZero(orZero(document.Rename).PrepareSupport),
		versionedEdits:     orZero(orZero(workspace.WorkspaceEdit).DocumentChanges),
		refreshHints:       orZero(orZero(workspace.InlayHint).RefreshSupport),
		refreshLenses:      orZero(orZero(workspace.CodeLens).RefreshSupport),
		progress:           orZero(orZero(client.Window).WorkDoneProgress),
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// offer returns what the server can do for this client.
func (s *server) offer() protocol.ServerCapabilities {
	const yes = protocol.Boolean(true)
	offer := protocol.ServerCapabilities{
		PositionEncoding: protocol.PositionEncodingKindUTF16,
		TextDocumentSync: &protocol.TextDocumentSyncOptions{
			OpenClose: new(true),
			Change:    new(protocol.TextDocumentSyncKindIncremental),
			Save:      yes,
		},
		InlayHintProvider:      yes,
		HoverProvider:          yes,
		CompletionProvider:     &protocol.CompletionOptions{TriggerCharacters: []string{" ", "/"}},
		CodeActionProvider:     &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{quickFix, refactoring}},
		DocumentSymbolProvider: yes,
		DocumentLinkProvider:   &protocol.DocumentLinkOptions{ResolveProvider: new(false)},
		DefinitionProvider:     yes,
		ReferencesProvider:     yes,
		RenameProvider:         yes,
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: yes},
		},
	}
	if !s.can.prefersPush {
		offer.DiagnosticProvider = &protocol.DiagnosticOptions{InterFileDependencies: true}
	}
	if !s.can.actionLiterals {
		offer.CodeActionProvider = yes
		offer.ExecuteCommandProvider = protocol.ExecuteCommandOptions{Commands: []string{applyEditCommand}}
	}
	if s.can.prepareRename {
		offer.RenameProvider = &protocol.RenameOptions{PrepareProvider: new(true)}
	}
	if s.settings.codeLens {
		offer.CodeLensProvider = &protocol.CodeLensOptions{ResolveProvider: new(false)}
	}
	return offer
}
