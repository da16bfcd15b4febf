-- Python files, plans and evidence reach the server. Traces and other JSON do not.
local editor = require('editor')

vim.cmd.edit('model.py')
editor.go_to('def next_token')
editor.await('def forward%(self, ids%): [^\n]*11%.8 ms', editor.hints) -- 47.3 ms in four steps.
assert(not editor.hints():find('next_token'), 'a function that never ran has a hint')

-- A recorded file outside the workspace, as in an installed package.
local installed = vim.fn.tempname() .. '/site-packages'
vim.fn.mkdir(installed, 'p')
vim.fn.writefile(vim.fn.readfile('model.py'), installed .. '/model.py')
vim.cmd.edit(installed .. '/model.py')
editor.go_to('def next_token')
editor.await('def forward%(self, ids%): [^\n]*11%.8 ms', editor.hints)

vim.cmd.edit('plan-example.veloq-plan.yaml')
editor.go_to('.feed_forward')
editor.await('feed_forward [^\n]*fused', editor.hints)
editor.replace('maximum_active_sequences: 16', 'maximum_active_sequences: 32')
editor.await('plan%.memory%.full%-load%-exceeds%-capacity', editor.codes)

vim.fn.mkdir('Tiny-0.1B')
local sizes = { hidden_size = 64, intermediate_size = 64, num_attention_heads = 1, num_hidden_layers = 1, vocab_size = 64 }
vim.fn.writefile({ vim.json.encode(vim.tbl_extend('error', { model_type = 'llama' }, sizes)) }, 'Tiny-0.1B/config.json')
vim.cmd('Veloq new Tiny-0.1B')
editor.await('/Tiny%-0%.1B%.veloq%-plan%.yaml$', function()
  return vim.api.nvim_buf_get_name(0)
end)
editor.await('memory: [^\n]*%? full load', editor.hints)
editor.replace('assumed(24GiB)', '0.05MB')
editor.await('memory: [^\n]*✗ minimum', editor.hints)

vim.cmd.edit('after.jsonl')
editor.await('%d [mµ]?s', editor.hints)

local mark = '{"schema": "candle-graph/trace/10",'
for name, lines in pairs({
  ['package.json'] = { '{"name": "x"}' },
  ['trace.json'] = { '{"traceEvents": [{"name": "candle-graph/x", "case_id": 1}]}' },
  ['huge.json'] = { mark, (' '):rep(33 * 1024 * 1024) },
  ['after.jsonl'] = { mark, (' '):rep(33 * 1024 * 1024) }, -- Replaced while it is attached.
}) do
  vim.fn.writefile(lines, name)
  vim.cmd('edit ' .. name .. ' | edit!')
  vim.wait(100) -- Attaching is scheduled.
  assert(not editor.attached(), name .. ' was sent to the server')
end
