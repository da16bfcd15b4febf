-- Fits and colours the server's text tables.
local M = {}

vim.api.nvim_set_hl(0, 'VeloqRow', { link = 'Comment', default = true })
vim.api.nvim_set_hl(0, 'VeloqBar', { link = 'DiagnosticInfo', default = true })

--- A Vim pattern for a run of the block characters that bars and sparklines are made of.
M.bar = [=[[\u2580-\u259f]\+]=]

--- Returns the columns that a window has for text.
---@param win integer
---@return integer
function M.width(win)
  local info = vim.fn.getwininfo(win)[1]
  return info and info.width - info.textoff or vim.o.columns
end

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text, '\n', { plain = true, trimempty = true })
end

--- Splits a line into the chunks of a virtual line.
---@param line string
---@return [string, string][]
function M.chunks(line)
  local chunks = {}
  while true do
    local bar, from, to = unpack(vim.fn.matchstrpos(line, M.bar))
    if from < 0 then
      return vim.list_extend(chunks, { { line, 'VeloqRow' } })
    end
    vim.list_extend(chunks, { { line:sub(1, from), 'VeloqRow' }, { bar, 'VeloqBar' } })
    line = line:sub(to + 1)
  end
end

return M
