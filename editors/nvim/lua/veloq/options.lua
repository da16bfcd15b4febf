local M = {}

---@class veloq.Options
---@field server string The program to run.
---@field hints boolean Turn inlay hints on in the buffers that the server attaches to.
---@field rows boolean Show each query's top rows from the start.
---@field row_count integer How many rows that is.
---@field python boolean Attach to Python files near a spec.
---@field cache_dir? string
---@field cache_size? string Such as "20GiB".
---@field memory_limit? string Such as "8GiB".
---@field nsys_path? string The program that may be started to export Nsight Systems reports.

local types = {
  server = 'string',
  hints = 'boolean',
  rows = 'boolean',
  row_count = 'number',
  python = 'boolean',
  cache_dir = 'string',
  cache_size = 'string',
  memory_limit = 'string',
  nsys_path = 'string',
}

--- Returns the defaults under what vim.g.veloq sets, and a complaint for each setting that it had to ignore.
---@return veloq.Options options
---@return string[] complaints
function M.get()
  local options = { server = 'veloq-lsp', hints = true, rows = false, row_count = 3, python = true }
  local given, complaints = vim.g.veloq or {}, {}
  if type(given) ~= 'table' then
    return options, { 'vim.g.veloq must be a table' }
  end
  for name, value in pairs(given) do
    if type(value) == types[name] then
      options[name] = value
    elseif types[name] then
      table.insert(complaints, ('vim.g.veloq.%s must be a %s'):format(name, types[name]))
    else
      table.insert(complaints, ('vim.g.veloq.%s is not an option'):format(name))
    end
  end
  options.server = options.server:gsub('^~/', vim.fs.normalize('~') .. '/')
  options.nsys_path = options.nsys_path and vim.fs.normalize(options.nsys_path)
  options.cache_dir = options.cache_dir and vim.fs.abspath(options.cache_dir)
  return options, complaints
end

return M
