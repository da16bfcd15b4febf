-- A Nsight Systems export gets a spec with its steps, and a report is exported only by the program that the user names.
local editor = require('editor')

vim.cmd('Veloq new job.sqlite.gz')
editor.await('/job%.veloq%.yaml$', function()
  return vim.api.nvim_buf_get_name(0)
end)
editor.await('steps: "?Batch %*', editor.text)
editor.await('4 ranks · 4 steps', editor.hints)

vim.fn.writefile({ 'NVIDIA Tegra Profiler Report 2025@' }, 'run.nsys-rep')
vim.fn.writefile({ 'veloq: 1', 'traces:', '  run: run.nsys-rep', 'queries:', '  time: {verb: breakdown}' }, 'report.veloq.yaml')
vim.cmd.edit('report.veloq.yaml')
editor.await('nsys export %-%-type sqlite', function()
  return vim.inspect(vim.diagnostic.get(0))
end)

vim.fn.writefile({ '#!/bin/sh', 'while [ "$1" != --output ]; do shift; done', ('gzip -dc %s >"$2"'):format(vim.fs.abspath('job.sqlite.gz')) }, 'nsys')
vim.fn.setfperm('nsys', 'rwx------')
vim.g.veloq = { nsys_path = vim.fs.abspath('nsys') }
vim.cmd('Veloq restart')
editor.await('4 ranks', editor.hints)
