package lsp

import (
	"context"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// applyEditCommand carries the edit of a code action, for a client that knows code actions only as commands.
const applyEditCommand = "veloq.applyEdit"

// inClientsForm returns code actions as the client declared that it takes them. One that can apply no edit gets none.
func (s *server) inClientsForm(actions []protocol.CommandOrCodeAction) ([]protocol.CommandOrCodeAction, error) {
	if s.can.actionLiterals {
		return actions, nil
	}
	commands := []protocol.CommandOrCodeAction{}
	for _, action := range actions {
		if literal, ok := action.(*protocol.CodeAction); ok && s.can.applyEdit {
			edit, err := protocol.Marshal(literal.Edit)
			if err != nil {
				return nil, err
			}
			commands = append(commands, &protocol.Command{Title: literal.Title, Command: applyEditCommand, Arguments: []protocol.LSPAny{edit}})
		}
	}
	return commands, nil
}

// ExecuteCommand asks the client to apply the edit that a command carries.
func (s *server) ExecuteCommand(ctx context.Context, params *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	var edit protocol.WorkspaceEdit
	if params.Command != applyEditCommand || len(params.Arguments) != 1 || protocol.Unmarshal(params.Arguments[0], &edit) != nil {
		return nil, invalidParams("the only command is %s, with one workspace edit", applyEditCommand)
	}
	jsonrpc2.Async(ctx) // The read loop has to take the client's reply.
	waiting, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	_, _ = s.client.ApplyEdit(waiting, &protocol.ApplyWorkspaceEditParams{Edit: edit}) // A client that refuses tells its user why.
	return protocol.LSPAny("null"), nil
}
