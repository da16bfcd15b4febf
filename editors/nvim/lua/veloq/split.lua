-- A window with the whole result of the query under the cursor.
local server = require('veloq.server')
local text = require('veloq.text')

local M = {}

---@class veloq.Split
---@field win integer
---@field buf integer
---@field source integer The document's buffer.
---@field line integer The cursor's line there, from 0.
---@field query? string The answer shown; nil for all.
---@field answers veloq.Answer[]

local split ---@type veloq.Split?

--- Returns the name of the last answer that starts, with its comment, at or above the cursor.
---@param s veloq.Split
---@return string?
local function query_at_cursor(s)
  local name, nearest = nil, -1
  for _, answer in ipairs(s.answers) do
    local start = answer.lines.first
    if start <= s.line and start > nearest then
      name, nearest = answer.name, start
    end
  end
  return name
end

---@async
---@param s veloq.Split
local function draw(s)
  local answers, done = server.answers(s.source)
  -- An edited query has no answer until it has run again. Wait for it, rather than show its neighbour.
  if answers and (done or not s.query) then
    s.answers = answers
  end
  local query = query_at_cursor(s)
  s.query = query
  local content = server.render(s.source, { query = query, format = 'text', width = text.width(s.win) })
  if content and s == split and s.query == query then
    vim.bo[s.buf].modifiable = true
    vim.api.nvim_buf_set_lines(s.buf, 0, -1, false, text.lines(content ~= '' and content or 'No answers yet.'))
    vim.bo[s.buf].modifiable = false
  end
end

--- Draws the window again, if it shows this buffer's results.
---@param source integer
function M.refresh(source)
  if split and split.source == source then
    coroutine.wrap(draw)(split)
  end
end

---@param s veloq.Split
local function follow(s)
  local buf = vim.api.nvim_get_current_buf()
  if buf ~= s.source and (vim.bo[buf].filetype == 'python' or not server.client(buf)) then
    return
  end
  s.line = vim.fn.line('.') - 1
  if buf ~= s.source or query_at_cursor(s) ~= s.query then
    if buf ~= s.source then
      s.source, s.query, s.answers = buf, nil, {}
    end
    M.refresh(buf)
  end
end

--- Opens the window beside a wide window or below a narrow one, or closes it.
---@param source integer
function M.toggle(source)
  if split then
    vim.api.nvim_buf_delete(split.buf, { force = true })
    return
  end
  local buf = vim.api.nvim_create_buf(false, true)
  local win = vim.api.nvim_open_win(buf, false, { split = vim.fn.winwidth(0) >= 150 and 'right' or 'below', style = 'minimal' })
  local s = { win = win, buf = buf, source = source, line = vim.fn.line('.') - 1, answers = {} } ---@type veloq.Split
  split = s
  vim.api.nvim_buf_set_name(buf, 'veloq://results')
  vim.bo[buf].bufhidden, vim.bo[buf].modifiable, vim.bo[buf].filetype = 'wipe', false, 'veloq-results'
  vim.wo[win][0].wrap = false
  vim.api.nvim_buf_call(buf, function()
    text.colour_buffer()
    vim.cmd.syntax([[match Title /\%1l^\S\+/]])
  end)
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buf, desc = 'Close the results' })

  local group = vim.api.nvim_create_augroup('veloq.split', {})
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI', 'BufEnter', 'LspAttach' }, {
    group = group,
    callback = function()
      follow(s)
    end,
  })
  vim.api.nvim_create_autocmd('WinResized', {
    group = group,
    callback = function()
      M.refresh(s.source)
    end,
  })
  vim.api.nvim_create_autocmd('BufWipeout', {
    group = group,
    buffer = buf,
    callback = function()
      split = nil
      vim.api.nvim_del_augroup_by_id(group)
    end,
  })
  M.refresh(source)
end

return M
