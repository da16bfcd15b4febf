package lsp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis/result"
)

func (s *server) DocumentSymbol(ctx context.Context, params *protocol.DocumentSymbolParams) (protocol.DocumentSymbolResult, error) {
	v := s.view(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	symbols := toSymbols(v, v.Symbols())
	if s.can.nestedSymbols {
		return protocol.DocumentSymbolSlice(symbols), nil
	}
	return protocol.SymbolInformationSlice(flatten(v.uri, symbols, nil)), nil
}

func toSymbols(v *view, symbols []result.Symbol) []protocol.DocumentSymbol {
	var converted []protocol.DocumentSymbol
	for _, symbol := range symbols {
		// VS Code drops the whole outline for a blank name, or for a name outside its symbol.
		symbol.Span.Start, symbol.Span.End = min(symbol.Span.Start, symbol.NameSpan.Start), max(symbol.Span.End, symbol.NameSpan.End)
		item := protocol.DocumentSymbol{
			Name:           cmp.Or(strings.TrimSpace(symbol.Name), `""`),
			Kind:           protocol.SymbolKindField,
			Range:          v.toRange(symbol.Span),
			SelectionRange: v.toRange(symbol.NameSpan),
			Children:       toSymbols(v, symbol.Children),
		}
		if symbol.Detail != "" {
			item.Detail = new(symbol.Detail)
		}
		if len(item.Children) > 0 {
			item.Kind = protocol.SymbolKindNamespace
		}
		converted = append(converted, item)
	}
	return converted
}

func flatten(file uri.URI, symbols []protocol.DocumentSymbol, container *string) []protocol.SymbolInformation {
	var flat []protocol.SymbolInformation
	for _, symbol := range symbols {
		flat = append(flat, protocol.SymbolInformation{
			BaseSymbolInformation: protocol.BaseSymbolInformation{Name: symbol.Name, Kind: symbol.Kind, ContainerName: container},
			Location:              protocol.Location{URI: file, Range: symbol.Range},
		})
		flat = append(flat, flatten(file, symbol.Children, &symbol.Name)...)
	}
	return flat
}

func (s *server) DocumentLink(ctx context.Context, params *protocol.DocumentLinkParams) ([]protocol.DocumentLink, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	var links []protocol.DocumentLink
	for _, link := range v.Links() {
		links = append(links, protocol.DocumentLink{Range: v.toRange(link.Span), Target: new(uri.File(link.Path))})
	}
	return links, nil
}

func (s *server) Definition(ctx context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	found := s.session.Definition(ctx, v.Snapshot, v.offset(params.Position))
	return protocol.LocationSlice(s.toLocations(v, found)), nil
}

func (s *server) References(ctx context.Context, params *protocol.ReferenceParams) ([]protocol.Location, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	offset := v.offset(params.Position)
	found := s.session.References(ctx, v.Snapshot, offset)
	if params.Context.IncludeDeclaration {
		found = slices.Concat(v.Definition(offset), found)
	}
	return s.toLocations(v, found), nil
}

func (s *server) toLocations(v *view, found []result.Location) []protocol.Location {
	places := s.newLocator(v)
	converted := make([]protocol.Location, len(found))
	for i, at := range found {
		converted[i] = places.toLocation(at)
	}
	return converted
}

func (s *server) PrepareRename(ctx context.Context, params *protocol.PrepareRenameParams) (protocol.PrepareRenameResult, error) {
	if v := s.view(ctx, params.TextDocument.URI); v != nil {
		if name, ok := v.NameAt(v.offset(params.Position)); ok {
			return new(v.toRange(name)), nil
		}
	}
	return nil, nil
}

func (s *server) Rename(ctx context.Context, params *protocol.RenameParams) (*protocol.WorkspaceEdit, error) {
	v := s.view(ctx, params.TextDocument.URI)
	if v == nil || v.HintsOnly() {
		return nil, nil
	}
	edits, err := v.Rename(v.offset(params.Position), params.NewName)
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), err.Error())
	}
	return s.toWorkspaceEdit(v, edits), nil
}
