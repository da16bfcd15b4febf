-- A missing server, a bad option and a crash each give one message, and :Veloq restart recovers.
local editor = require('editor')

vim.g.veloq = { server = 'no-such-program' }
vim.cmd.edit('plan-example.veloq-plan.yaml')
vim.cmd.edit('perf.veloq.yaml')
editor.await('^veloq: no%-such%-program not found[^\n]*vim%.g%.veloq%.server[^\n]*$', editor.said)

editor.messages = {}
vim.g.veloq = { memory_limit = 'lots' }
vim.cmd('Veloq restart')
editor.await('^veloq: [^\n]*"lots" is not a size[^\n]*vim%.g%.veloq[^\n]*$', editor.said)

editor.messages = {}
vim.g.veloq = nil
vim.cmd('Veloq restart')
editor.await('matmuls: [^\n]*58%.0 ms', editor.hints)

for _, pid in ipairs(vim.api.nvim_get_proc_children(vim.fn.getpid())) do
  vim.uv.kill(pid, 'sigkill')
end
editor.await('stopped', editor.said)
vim.cmd.edit('model.py')
vim.cmd.edit('perf.veloq.yaml')
vim.wait(100) -- Any second message is scheduled.
editor.await('^veloq: the server stopped%. :Veloq restart[^\n]*$', editor.said)

editor.replace('aten::mm', 'aten::bmm')
vim.cmd('Veloq restart')
editor.await('matmuls: [^\n]*8%.2[46] ms', editor.hints)
