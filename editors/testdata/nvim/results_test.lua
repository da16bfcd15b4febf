-- The virtual lines, the split and the report show the answers, and follow the typing.
local editor = require('editor')

local function rows()
  local namespace = vim.api.nvim_create_namespace('veloq.rows')
  return vim.iter(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })):map(function(mark)
    return vim.fn.getline(mark[2] + 1) .. vim.iter(mark[4].virt_lines or {}):flatten(2):join('')
  end):join('\n')
end

vim.cmd.edit('perf.veloq.yaml')
editor.await('matmuls: ', editor.hints)
vim.cmd('Veloq rows')
editor.await('name: aten::mm[^\n]*76', rows)

editor.go_to('matmuls')
vim.cmd('Veloq')
editor.await('^matmuls.*aten::mm.*76', editor.other_windows)
editor.replace('aten::mm', 'aten::bmm')
editor.await('^matmuls.*aten::bmm.*48', editor.other_windows)
editor.await('name: aten::bmm[^\n]*48', rows)
editor.go_to('verb: tree')
editor.await('^flame', editor.other_windows)
vim.cmd.edit('after.jsonl')
editor.await('^overview[^\n]*8 spans', editor.other_windows)
vim.cmd.buffer('perf.veloq.yaml')

vim.cmd('Veloq')
vim.cmd('Veloq rows')
assert(editor.other_windows() == '' and rows() == '', 'the results are still shown')

local page = ''
vim.ui.open = function(path)
  page = table.concat(vim.fn.readfile(path))
  return {}
end
vim.cmd('Veloq report')
editor.await('aten::bmm.*<svg class="flame"', function()
  return page
end)
editor.await('^veloq: the report is in [^\n]*%.html$', editor.said)

vim.cmd('Veloq new transformer.pt.trace.json.gz')
editor.await('/transformer%.veloq%.yaml$', function()
  return vim.api.nvim_buf_get_name(0)
end)
editor.await('4 steps', editor.hints)

vim.cmd('checkhealth veloq')
editor.await('OK veloq%-lsp.*OK running', editor.text)
vim.cmd('help veloq-options')
assert(vim.fn.getline('.'):find('*veloq-options*', 1, true))
