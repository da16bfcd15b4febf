-- Loads nothing of the plugin until a buffer or a command needs it.
if vim.g.loaded_veloq then
  return
end
vim.g.loaded_veloq = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('veloq needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

local patterns = {} ---@type table<string, string>
for _, kind in ipairs({ 'veloq', 'veloq%-plan', 'veloq%-catalog' }) do
  patterns['.*%.' .. kind .. '%.ya?ml'] = 'yaml.veloq'
end
vim.filetype.add({ pattern = patterns })
vim.treesitter.language.register('yaml', 'yaml.veloq')

vim.lsp.enable('veloq')

vim.api.nvim_create_user_command('Veloq', function(call)
  require('veloq.commands').run(call.fargs)
end, {
  nargs = '*',
  desc = 'Show the results of a query spec',
  complete = function(lead, line)
    return require('veloq.commands').complete(lead, line)
  end,
})
