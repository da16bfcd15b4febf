-- Hints follow the typing; a fix mends its diagnostic; a hover has the table.
local editor = require('editor')

vim.cmd.edit('perf.veloq.yaml')
assert(vim.bo.filetype == 'yaml.veloq', vim.bo.filetype)
editor.await('matmuls: [^\n]*58%.0 ms', editor.hints)
editor.replace('aten::mm', 'aten::bmm')
editor.await('matmuls: [^\n]*8%.2[46] ms', editor.hints)

editor.await('pytorch%.query%.unknown%-type', editor.codes)
editor.go_to('anotation')
vim.ui.select = function(actions, _, choose)
  choose(actions[1])
end
vim.lsp.buf.code_action({ context = { only = { 'quickfix' } } })
editor.await('type: annotation', editor.text)
editor.await('^%[%]$', editor.codes)

editor.go_to('matmuls')
vim.lsp.buf.hover()
editor.await('\nname +count[^\n]*\naten::bmm +48 ', editor.other_windows)
assert(editor.said() == '', editor.said())

-- A drill-down adds a query, which gets an answer.
vim.lsp.buf.code_action({ context = { only = { 'refactor.rewrite' } } })
editor.await('in%-aten%-bmm: 48 ops', editor.hints)
