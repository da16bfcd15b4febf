---@type vim.lsp.Config
return {
  filetypes = { 'yaml.veloq', 'json', 'jsonl', 'python' },
  cmd = function(dispatchers)
    return require('veloq.server').spawn(dispatchers)
  end,
  root_dir = function(buf, attach)
    local root = require('veloq.documents').root(buf)
    if root and require('veloq.server').available() then
      attach(root)
    end
  end,
  before_init = function(params)
    local options = require('veloq.options').get()
    params.initializationOptions = {
      cacheDir = options.cache_dir,
      cacheSize = options.cache_size,
      memoryLimit = options.memory_limit,
      nsysPath = options.nsys_path,
      codeLens = false,
    }
  end,
  on_attach = function(client, buf)
    require('veloq.documents').attached(client, buf)
    require('veloq.hints').attach(client, buf)
  end,
  handlers = {
    ['textDocument/inlayHint'] = function(...)
      return require('veloq.hints').receive(...)
    end,
    ---@param params {uri: string}
    ['veloq/didEvaluate'] = function(_, params)
      local buf = vim.uri_to_bufnr(params.uri)
      require('veloq.rows').refresh(buf)
      require('veloq.split').refresh(buf)
    end,
  },
}
