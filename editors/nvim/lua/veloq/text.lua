-- Fits and colours the server's text tables.
local M = {}

for group, link in pairs({
  VeloqRow = 'Comment',
  VeloqBar = 'DiagnosticInfo',
  VeloqBar2 = 'DiagnosticWarn',
  VeloqBar3 = 'DiagnosticOk',
  VeloqBar4 = 'Comment',
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

--- A Vim pattern for a run of one of the block characters that bars and sparklines are made of.
local bar = [=[\([\u2580-\u259f]\)\1*]=]

--- The groups of a stacked bar's later parts.
local shades = { ['▓'] = 'VeloqBar2', ['▒'] = 'VeloqBar3', ['░'] = 'VeloqBar4' }

--- Colours the bars in the current buffer.
function M.colour_buffer()
  vim.cmd.syntax('match VeloqBar /' .. bar .. '/')
  for shade, group in pairs(shades) do
    vim.cmd.syntax(('match %s /%s\\+/'):format(group, shade))
  end
end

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
    local run, from, to = unpack(vim.fn.matchstrpos(line, bar))
    if from < 0 then
      return vim.list_extend(chunks, { { line, 'VeloqRow' } })
    end
    vim.list_extend(chunks, { { line:sub(1, from), 'VeloqRow' }, { run, shades[vim.fn.strcharpart(run, 0, 1)] or 'VeloqBar' } })
    line = line:sub(to + 1)
  end
end

return M
