-- Shows each query's top rows as virtual lines under it.
local options = require('veloq.options')
local server = require('veloq.server')
local text = require('veloq.text')

local M = {}

local namespace = vim.api.nvim_create_namespace('veloq.rows')

---@param buf integer
---@return boolean
local function enabled(buf)
  return vim.F.if_nil(vim.b[buf].veloq_rows, options.get().rows)
end

---@async
---@param buf integer
local function draw(buf)
  local answers = server.answers(buf)
  if not answers then
    return
  end
  local marks = {} ---@type {line: integer, lines: table}[]
  for _, answer in ipairs(answers) do
    local first, stop = answer.range.start.line, answer.range['end']
    local last = math.max(first, stop.character == 0 and stop.line - 1 or stop.line)
    local margin = (vim.api.nvim_buf_get_lines(buf, first, first + 1, false)[1] or ''):match('^ *') .. '  │ '
    local content = server.render(buf, {
      query = answer.name,
      format = 'text',
      limit = options.get().row_count,
      width = text.width(vim.fn.bufwinid(buf)) - vim.fn.strwidth(margin),
    })
    if not content then
      return -- The text has changed, and its evaluation will draw again.
    end
    -- The first line repeats the inlay hint, and one with a cross repeats a diagnostic.
    local lines = vim.iter(text.lines(content)):skip(1):take(options.get().row_count + 6):map(function(line)
      return not vim.startswith(line, '✗') and text.chunks(margin .. line) or nil
    end)
    table.insert(marks, { line = last, lines = lines:totable() })
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, mark in ipairs(enabled(buf) and marks or {}) do
    vim.api.nvim_buf_set_extmark(buf, namespace, mark.line, 0, { virt_lines = mark.lines, strict = false })
  end
end

---@param buf integer
function M.refresh(buf)
  if enabled(buf) then
    coroutine.wrap(draw)(buf)
  end
end

---@param buf integer
function M.toggle(buf)
  vim.b[buf].veloq_rows = not enabled(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  M.refresh(buf)
end

vim.api.nvim_create_autocmd('WinResized', {
  group = vim.api.nvim_create_augroup('veloq.rows', {}),
  callback = function()
    for _, win in ipairs(vim.v.event.windows or {}) do
      M.refresh(vim.api.nvim_win_get_buf(win))
    end
  end,
})

return M
