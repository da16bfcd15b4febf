-- Decides which buffers the server may see. The rules of documents.json are shared with the VS Code extension.
local options = require('veloq.options')
local server = require('veloq.server')

local M = {}

---@type {extensions: string[], maxBytes: integer, headBytes: integer, traceMark: string, evidenceMarks: string[]}
local rules = vim.json.decode(
  table.concat(vim.fn.readfile(vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':h:h:h') .. '/documents.json'))
)

---@param name string
---@return boolean
local function is_spec(name)
  return vim.iter(rules.extensions):any(function(extension)
    return vim.endswith(name, extension)
  end)
end

---@param buf integer
---@return boolean
local function is_evidence(buf)
  local head = table.concat(vim.api.nvim_buf_get_lines(buf, 0, rules.headBytes, false), '\n'):sub(1, rules.headBytes)
  return not head:find(rules.traceMark, 1, true)
    and vim.iter(rules.evidenceMarks):any(function(mark)
      return head:find(mark, 1, true) ~= nil
    end)
end

--- Looks for a spec in a project's upper folders. The search is bounded, since it delays the opening of a file.
---@param root string
---@return boolean
local function holds_spec(root)
  local budget = 5000
  local function enter(dir)
    return not vim.startswith(vim.fs.basename(dir), '.') and vim.fs.basename(dir) ~= 'node_modules'
  end
  for name in vim.fs.dir(root, { depth = 3, skip = enter }) do
    budget = budget - 1
    if is_spec(name) or budget == 0 then
      return budget > 0
    end
  end
  return false
end

--- Returns a running server's root that holds the file, else its repository, the working folder or its own folder.
---@param path string
---@return string root
---@return boolean running
local function root_of(path)
  local repository = vim.fs.root(path, '.git')
  for _, client in ipairs(vim.lsp.get_clients({ name = 'veloq' })) do
    if client.root_dir and not client:is_stopped() and vim.fs.relpath(client.root_dir, path) then
      if not repository or repository == client.root_dir then
        return client.root_dir, true
      end
    end
  end
  local cwd = vim.fn.getcwd()
  return repository or vim.fs.relpath(cwd, path) and cwd or vim.fs.dirname(path), false
end

---@return string?
local function any_running_root()
  local client = vim.iter(vim.lsp.get_clients({ name = 'veloq' })):rfind(function(candidate)
    return not candidate:is_stopped()
  end)
  return client and client.root_dir
end

--- Returns the workspace in which the server should get a buffer, or nil if it should not get it.
---@param buf integer
---@return string?
function M.root(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local size = vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf))
  if path == '' or path:find('^%a+://') or size > rules.maxBytes then
    return nil
  end
  local root, running = root_of(path)
  if vim.bo[buf].filetype == 'python' then
    if not options.get().python then
      return nil
    end
    -- A file outside every project with a spec, such as an installed package's, may still be in a running server's traces.
    return (running or holds_spec(root)) and root or any_running_root()
  end
  return (is_spec(path) or is_evidence(buf)) and root or nil
end

---@param client vim.lsp.Client
---@param buf integer
function M.attached(client, buf)
  if options.get().hints then
    vim.lsp.inlay_hint.enable(true, { bufnr = buf })
  end
  if is_spec(vim.api.nvim_buf_get_name(buf)) then
    vim.schedule(server.attach_all) -- Python files that were opened before the spec.
  end
  -- Another program may replace the file with a trace, which reloading would send.
  vim.api.nvim_create_autocmd('BufReadPre', {
    buffer = buf,
    callback = function(event)
      if client:is_stopped() or vim.fn.getfsize(event.file) > rules.maxBytes then
        vim.lsp.buf_detach_client(buf, client.id)
        return true
      end
    end,
  })
end

return M
