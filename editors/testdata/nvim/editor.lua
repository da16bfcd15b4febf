-- What the tests do and see in Neovim.
local M = { messages = {} }

vim.o.wrap = false -- Hints are drawn only on lines in view, and JSON's lines are long.

vim.notify = function(message)
  table.insert(M.messages, message)
end

--- Waits until the text that read returns has a Lua pattern.
---@param pattern string
---@param read fun(): string
function M.await(pattern, read)
  local found = vim.wait(60000, function()
    return read():find(pattern) ~= nil
  end, 20)
  assert(found, ('%q is not in:\n%s\nmessages: %s'):format(pattern, read(), vim.inspect(M.messages)))
end

---@param buf? integer
function M.text(buf)
  return table.concat(vim.api.nvim_buf_get_lines(buf or 0, 0, -1, false), '\n')
end

--- Draws the screen, and returns each line that shows an inlay hint, followed by the hint.
function M.hints()
  vim.cmd.redraw()
  local lines = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true, type = 'virt_text' })) do
    local label = vim.iter(mark[4].virt_text):map(function(chunk)
      return chunk[1]
    end):join('')
    table.insert(lines, vim.fn.getline(mark[2] + 1) .. label)
  end
  return table.concat(lines, '\n')
end

function M.codes()
  return '[' .. vim.iter(vim.diagnostic.get(0)):map(function(diagnostic)
    return diagnostic.code
  end):join(' ') .. ']'
end

--- Returns the text of the windows other than the current one.
function M.other_windows()
  return vim.iter(vim.api.nvim_list_wins()):map(function(win)
    return win ~= vim.api.nvim_get_current_win() and M.text(vim.api.nvim_win_get_buf(win)) or nil
  end):join('\n')
end

function M.said()
  return table.concat(M.messages, '\n')
end

--- Puts the cursor on the first occurrence of a text.
---@param text string
function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text .. ' is not in the buffer')
  vim.api.nvim_exec_autocmds('CursorMoved', {}) -- A script gets none by itself.
end

---@param old string
---@param new string
function M.replace(old, new)
  M.go_to(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, { new })
end

function M.attached()
  return #vim.lsp.get_clients({ bufnr = 0, name = 'veloq', _uninitialized = true }) > 0
end

return M
