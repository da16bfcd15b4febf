-- The subcommands of :Veloq.
local options = require('veloq.options')
local server = require('veloq.server')

local M = {}

--- Returns a command that runs on the current buffer, if the server has it.
---@param run fun(buf: integer)
---@return fun()
local function on_document(run)
  return function()
    local buf = vim.api.nvim_get_current_buf()
    if server.client(buf) or vim.bo[buf].filetype == 'veloq-results' then
      run(buf)
    else
      server.complain('open a query spec, a plan or an evidence file first; see :checkhealth veloq')
    end
  end
end

--- Writes the report to a file, or else to a temporary one that a browser opens.
---@async
---@param buf integer
---@param file? string
local function report(buf, file)
  if select(2, server.answers(buf)) == false then
    return server.complain('some queries are still running; ask for the report when they have answers')
  end
  local page, failure = server.render(buf, { format = 'html' })
  if not page then
    return server.complain('no report: ' .. tostring(failure))
  end
  local path = file and vim.fs.normalize(file) or vim.fn.tempname() .. '.html'
  if vim.uv.fs_stat(path) and not path:find('%.html?$') then
    return server.complain(path .. ' exists and is no report; choose a name that ends in .html')
  end
  if not pcall(vim.fn.writefile, vim.split(page, '\n', { plain = true }), path, 'b') then
    return server.complain('cannot write ' .. path)
  end
  if not file then
    vim.ui.open(path)
  end
  vim.notify('veloq: the report is in ' .. path) -- A browser may fail to start unnoticed, as over SSH.
end

--- Writes a starter spec beside a trace, or a plan manifest beside a model, unless it has one, and edits it.
---@param trace? string
local function new(trace)
  if not trace then
    return server.complain('name a trace, as in :Veloq new runs/trace.json')
  end
  local path = vim.fs.normalize(vim.fs.abspath(trace))
  local dir, name = vim.fs.dirname(path), vim.fs.basename(path)
  local spec = vim.fs.joinpath(dir, name:match('^%.?[^.]*') .. '.veloq.yaml')
  local plan = vim.fs.joinpath(dir, (name == 'config.json' and 'model' or name) .. '.veloq-plan.yaml')
  for _, existing in ipairs(name == 'config.json' and { plan } or { plan, spec }) do
    if vim.uv.fs_stat(existing) then
      vim.cmd.edit(vim.fn.fnameescape(existing))
      return vim.notify('veloq: this spec exists already')
    end
  end
  local settings = options.get()
  local command = { settings.server, 'init', '-o', '-', '--', name }
  local function done(process) ---@param process vim.SystemCompleted
    if process.code ~= 0 then
      return server.complain(vim.trim(process.stderr or ''))
    end
    -- Only the starter's text tells a model's folder from a trace's.
    local text = process.stdout or ''
    local starter = text:find('\nprogram:') and plan or spec
    if not vim.uv.fs_stat(starter) then
      vim.fn.writefile(vim.split(text, '\n'), starter, 'b')
    end
    vim.cmd.edit(vim.fn.fnameescape(starter))
  end
  local env = { VELOQ_CACHE_DIR = settings.cache_dir, VELOQ_NSYS = settings.nsys_path }
  local started, failure = pcall(vim.system, command, { cwd = dir, env = env }, vim.schedule_wrap(done))
  if not started then
    server.complain(('cannot run %s in %s: %s'):format(settings.server, dir, failure))
  end
end

---@type table<string, fun(argument?: string)>
local commands = {
  results = on_document(function(buf)
    require('veloq.split').toggle(buf)
  end),
  rows = on_document(function(buf)
    require('veloq.rows').toggle(buf)
  end),
  report = function(file)
    coroutine.wrap(report)(vim.api.nvim_get_current_buf(), file)
  end,
  new = new,
  restart = server.restart,
}

---@return string[]
local function names()
  return vim.fn.sort(vim.tbl_keys(commands))
end

---@param words string[]
function M.run(words)
  local command = commands[words[1] or 'results']
  if not command then
    return server.complain(('no command %q; there are %s'):format(words[1], table.concat(names(), ', ')))
  end
  command(words[2] and table.concat(words, ' ', 2))
end

---@param lead string The word being completed.
---@param line string
---@return string[]
function M.complete(lead, line)
  if line:find('Veloq%s+%S+%s') then
    return vim.fn.getcompletion(lead, 'file')
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, names())
end

return M
