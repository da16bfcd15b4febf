-- Keeps Neovim's inlay hints current. Ours arrive when a query ends, while the text stays the same, and Neovim misses
-- that twice: it does not draw a line again that it drew between a refresh and its reply, and it skips hidden buffers.
local M = {}

---@param client_id integer
local function refresh(client_id)
  local method = 'workspace/inlayHint/refresh'
  vim.lsp.handlers[method](nil, nil, { client_id = client_id, method = method })
end

--- Handles a reply with hints. New ones cause one more refresh, which has every line drawn again.
---@type lsp.Handler
function M.receive(err, hints, context)
  local buf, digest = context.bufnr, vim.fn.sha256(vim.inspect(hints))
  vim.lsp.handlers['textDocument/inlayHint'](err, hints, context)
  if not err and buf and vim.api.nvim_buf_is_loaded(buf) and vim.b[buf].veloq_hints ~= digest then
    vim.b[buf].veloq_hints = digest
    refresh(context.client_id)
  end
end

--- Asks for a buffer's hints whenever it comes back into view.
---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
  vim.api.nvim_create_autocmd('BufWinEnter', {
    buffer = buf,
    callback = function()
      if not client.attached_buffers[buf] or client:is_stopped() then
        return true
      end
      refresh(client.id)
    end,
  })
end

return M
