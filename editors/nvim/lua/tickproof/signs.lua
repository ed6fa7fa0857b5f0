-- One sign for each line that has a result.

local M = {}

local namespace = vim.api.nvim_create_namespace('tickproof')

--- A line shows the result of the highest rank.
---@type table<string, { rank: integer, text: string, group: string, link: string }>
local KINDS = {
  proved = { rank = 1, text = '✓', group = 'TickproofProved', link = 'DiagnosticOk' },
  stale = { rank = 2, text = '·', group = 'TickproofStale', link = 'Comment' },
  unknown = { rank = 3, text = '?', group = 'TickproofUnknown', link = 'DiagnosticWarn' },
  violated = { rank = 4, text = '✗', group = 'TickproofViolated', link = 'DiagnosticError' },
}
for _, kind in pairs(KINDS) do
  vim.api.nvim_set_hl(0, kind.group, { link = kind.link, default = true })
end

--- Between the signs of diagnostics (10 to 13) and nvim-dap's breakpoints (21).
local PRIORITY = 15

---@param buffer integer
---@param row integer from 0
---@param kind string
---@param id? integer
local function place(buffer, row, kind, id)
  local look = KINDS[kind]
  local options = { id = id, sign_text = look.text, sign_hl_group = look.group, priority = PRIORITY, strict = false }
  vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, options)
end

---@param component tickproof.Component
---@return tickproof.Outcome
function M.component_outcome(component)
  if component.c2star == 'certified' or component.refined == 'terminates' then
    return 'proved'
  end
  return component.c2star == 'unknown' and component.refined ~= 'diverges' and 'unknown' or 'violated'
end

---@param buffer integer
---@param report tickproof.Report
---@param show_proved boolean
function M.draw(buffer, report, show_proved)
  local lines = {} ---@type table<integer, string>
  ---@param at tickproof.Place
  ---@param kind string
  local function add(at, kind)
    if not at.file and (not lines[at.line] or KINDS[kind].rank > KINDS[lines[at.line]].rank) then
      lines[at.line] = kind
    end
  end
  for _, check in ipairs(report.checks) do
    add(check, check.status)
  end
  for _, component in ipairs(report.sccs) do
    add(component, M.component_outcome(component))
  end
  -- A cycle can be shown to end while its phase has an error.
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.severity == 'error' and not diagnostic.file then
      for line = diagnostic.line, diagnostic.end_line do
        lines[line] = lines[line] == 'proved' and 'violated' or lines[line]
      end
    end
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for line, kind in pairs(lines) do
    if show_proved or kind ~= 'proved' then
      place(buffer, line - 1, kind)
    end
  end
end

---@param buffer integer
function M.outdate(buffer)
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, {})) do
    place(buffer, mark[2], 'stale', mark[1])
  end
end

return M
