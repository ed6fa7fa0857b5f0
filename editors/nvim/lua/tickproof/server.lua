-- Finds the server and talks to it.

local M = {}

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify('Tickproof: ' .. message, level or vim.log.levels.ERROR)
end

---@return string
function M.program()
  local command = vim.lsp.config.tickproof.cmd
  return type(command) == 'table' and command[1] or 'tickproof'
end

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = 'tickproof', bufnr = buffer })[1]
end

--- The version of the buffer's text, as the server numbers it.
---@param buffer integer
---@return integer
function M.version(buffer)
  return vim.lsp.util.buf_versions[buffer]
end

--- JSON's null arrives as `vim.NIL` from Neovim 0.12 on, and as `nil` before.
---@param value any
---@return any
local function without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      value[key] = without_nulls(item)
    end
  end
  if value == vim.NIL then
    return nil
  end
  return value
end

---@param buffer integer
---@param method string
---@param parameters table
---@param on_result? fun(result: any)
---@param on_failure? fun(message: string) The default tells the user.
function M.request(buffer, method, parameters, on_result, on_failure)
  on_failure = on_failure or M.notify
  local client = M.client(buffer)
  if not client then
    return on_failure('no server is attached to this buffer. See :checkhealth tickproof')
  end
  client:request(method --[[@as any]], parameters, function(failure, result)
    if failure then
      on_failure(failure.message)
    elseif on_result and vim.api.nvim_buf_is_loaded(buffer) then
      -- A saved counterexample goes on to the debug adapter as it came.
      on_result(method == 'tickproof/counterexample' and result or without_nulls(result))
    end
  end, buffer)
end

--- Stops every server and attaches new ones.
function M.restart()
  local clients = vim.lsp.get_clients({ name = 'tickproof' })
  for _, client in ipairs(clients) do
    client:stop(true)
  end
  vim.wait(2000, function()
    return #vim.lsp.get_clients({ name = 'tickproof' }) == 0
  end)
  vim.lsp.enable('tickproof')
  vim.cmd.doautoall('nvim.lsp.enable FileType')
end

return M
