-- The server's process, and requests to it.
local options = require('veloq.options')

local M = {}

-- After a failure has been reported, no buffer starts the server again until :Veloq restart.
local failed = false

---@param message string
function M.complain(message)
  vim.notify('veloq: ' .. message, vim.log.levels.ERROR)
end

---@param message string
local function fail(message)
  if not failed then
    failed = true
    vim.schedule(function()
      M.complain(message)
    end)
  end
end

--- Reports whether the server may be started. If its program is missing, it says so once.
---@return boolean
function M.available()
  local program = options.get().server
  if vim.fn.executable(program) == 0 then
    fail(('%s not found. Put it on PATH or set vim.g.veloq.server, then :Veloq restart'):format(program))
  end
  return not failed
end

---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function M.spawn(dispatchers)
  local sigterm = 15 -- How Neovim itself stops a server.
  local rpc = vim.lsp.rpc.start(
    { options.get().server, 'serve', '--stdio' },
    vim.tbl_extend('force', dispatchers, {
      on_exit = function(code, signal)
        if signal ~= sigterm and (code ~= 0 or signal ~= 0) then
          fail('the server stopped. :Veloq restart starts it again; :checkhealth veloq says more')
        end
        dispatchers.on_exit(0, 0) -- Neovim would add a second message about any other exit.
      end,
    })
  )
  -- The server refuses a bad option's value, which Neovim would show as a stack trace.
  local send = rpc.request
  rpc.request = function(method, params, callback, ...)
    return send(method, params, function(err, ...)
      if method ~= 'initialize' or not err then
        return callback(err, ...)
      end
      fail(('the server did not start: %s. Mend vim.g.veloq, then :Veloq restart'):format(err.message))
      rpc.terminate()
    end, ...)
  end
  return rpc
end

--- Offers every loaded buffer to the server that is not attached to it yet.
function M.attach_all()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buf) and not M.client(buf) then
      vim.api.nvim_exec_autocmds('FileType', { group = 'nvim.lsp.enable', buffer = buf })
    end
  end
end

function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'veloq', _uninitialized = true })) do
    client:stop(true)
  end
  vim.wait(5000, function()
    return #vim.lsp.get_clients({ name = 'veloq', _uninitialized = true }) == 0
  end)
  failed = false
  M.attach_all()
end

---@param buf integer
---@return vim.lsp.Client?
function M.client(buf)
  return vim.lsp.get_clients({ name = 'veloq', bufnr = buf })[1]
end

---@class veloq.Answer
---@field name string
---@field range lsp.Range
---@field lines { first: integer, last: integer }
---@field headline string
---@field failed boolean

--- Sends a request about a buffer, from a coroutine. A reply about text that has since changed is dropped.
---@async
---@param buf integer
---@param method string
---@param params table
---@return table? reply
---@return string? failure
local function request(buf, method, params)
  local client = vim.api.nvim_buf_is_loaded(buf) and M.client(buf)
  if not client then
    return nil, 'the server is not attached to this buffer; see :checkhealth veloq'
  end
  local thread, tick = coroutine.running(), vim.api.nvim_buf_get_changedtick(buf)
  params.uri = vim.uri_from_bufnr(buf)
  local sent = client:request(method, params, function(err, reply)
    assert(coroutine.resume(thread, err, reply))
  end, buf)
  if not sent then
    return nil, 'the server has stopped; :Veloq restart starts it again'
  end
  local err, reply = coroutine.yield()
  if not vim.api.nvim_buf_is_loaded(buf) or vim.api.nvim_buf_get_changedtick(buf) ~= tick then
    return nil, 'the text changed meanwhile'
  end
  return reply, err and err.message
end

---@async
---@param buf integer
---@return veloq.Answer[]? answers Those that are ready.
---@return boolean? done Whether that is all of them.
function M.answers(buf)
  local reply = request(buf, 'veloq/answers', {})
  return reply and reply.answers, reply and reply.done
end

---@async
---@param buf integer
---@param params {format: 'text'|'html', query?: string, limit?: integer, width?: integer}
---@return string? content
---@return string? failure
function M.render(buf, params)
  local reply, failure = request(buf, 'veloq/render', params)
  return reply and reply.content, failure
end

return M
