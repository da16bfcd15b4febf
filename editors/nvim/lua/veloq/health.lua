-- The report of :checkhealth veloq.
local M = {}

---@param program string
local function check_program(program)
  if vim.fn.executable(program) == 0 then
    return vim.health.error(program .. ' not found', 'Put veloq-lsp on PATH, or set vim.g.veloq = { server = PATH }.')
  end
  local started, process = pcall(function()
    return vim.system({ program, '--version' }, { text = true }):wait(10000)
  end)
  if started and process.code == 0 then
    return vim.health.ok(('%s (%s)'):format(vim.trim(process.stdout), vim.fn.exepath(program)))
  end
  vim.health.error(
    ('%s does not run: %s'):format(program, vim.trim(started and process.stderr or tostring(process))),
    'Build it on this machine, with `go install ./cmd/veloq-lsp` in a checkout.'
  )
end

function M.check()
  vim.health.start('veloq')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  local options, complaints = require('veloq.options').get()
  for _, complaint in ipairs(complaints) do
    vim.health.warn(complaint, 'See :help veloq-options.')
  end
  check_program(options.server)

  local clients = vim.lsp.get_clients({ name = 'veloq' })
  for _, client in ipairs(clients) do
    vim.health.ok(('running in %s, attached to %d buffers'):format(client.root_dir, vim.tbl_count(client.attached_buffers)))
  end
  if #clients == 0 then
    vim.health.info('not running; it starts with a *.veloq.yaml file, or with :Veloq restart')
  end
  vim.health.info('its errors go to ' .. vim.lsp.log.get_filename())
end

return M
