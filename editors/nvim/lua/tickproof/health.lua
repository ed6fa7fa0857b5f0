-- :checkhealth tickproof

local server = require('tickproof.server')

local M = {}

---@param command string[]
---@return boolean succeeded, string output
local function run(command)
  local result = vim.system(command, { text = true }):wait(30000)
  return result.code == 0, vim.trim(result.stdout .. result.stderr)
end

local function check_program()
  local program = server.program()
  if vim.fn.executable(program) == 0 then
    return vim.health.error(('`%s` was not found'):format(program), {
      "Run `cargo install --locked --path .` in Tickproof's folder, or name the program:",
      "`vim.lsp.config('tickproof', { cmd = { '/path/to/tickproof', 'lsp' } })`",
    })
  end
  local runs, version = run({ program, '--version' })
  if not runs or not vim.startswith(version, 'tickproof') then
    return vim.health.error(('`%s` is not a working Tickproof: %s'):format(program, version))
  end
  vim.health.ok(('%s (%s)'):format(version, vim.fn.exepath(program)))
  local found, library = run({ program, 'z3-library' })
  if found then
    vim.health.ok('Z3 is at ' .. library)
  else
    vim.health.error('Z3 is missing: ' .. library)
  end
end

function M.check()
  vim.health.start('Tickproof')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  check_program()
  -- `is_enabled` came with 0.11.2.
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('tickproof') then
    vim.health.warn('The server is not enabled', { "Add `vim.lsp.enable('tickproof')` to init.lua" })
  end
  vim.health.info(('Servers running: %d'):format(#vim.lsp.get_clients({ name = 'tickproof' })))
  if pcall(require, 'dap') then
    vim.health.ok('nvim-dap is installed')
  else
    vim.health.info('nvim-dap is not installed; only `:Tickproof debug` needs it')
  end
end

return M
