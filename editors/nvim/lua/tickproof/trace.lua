-- Puts a counterexample or a C2* witness into the location list.

local results = require('tickproof.results')
local server = require('tickproof.server')
local signs = require('tickproof.signs')

local M = {}

--- Stand in place of the indentation.
---@type table<string, string>
local MARKS = { tick = '━━ ', phase = '', ['loop-start'] = '↻ ', failure = '✗ ' }

---@class tickproof.Trace
---@field title string
---@field line integer
---@field execution tickproof.Execution

---@param values tickproof.Values?
---@return string
local function assignments(values)
  local parts = {}
  for name, value in vim.spairs(values or {}) do
    table.insert(parts, name .. ' = ' .. value)
  end
  return table.concat(parts, ', ')
end

---@param witness tickproof.Witness
---@return tickproof.Execution
local function witness_execution(witness)
  local steps = {}
  for index, state in ipairs(witness.states) do
    local before, changes = witness.states[index - 1], {}
    for name, value in pairs(state.values) do
      changes[name] = (not before or before.values[name] ~= value) and value or nil
    end
    local text = before and before.phase .. ' → ' .. state.phase or 'start in ' .. state.phase
    local at = witness.steps[index - 1] or witness
    local step = { line = at.line, column = at.column, kind = 'transition', text = text, depth = 0, changes = changes }
    table.insert(steps, step)
    if index - 1 == witness.loop_start then
      table.insert(
        steps,
        vim.tbl_extend('force', step, { kind = 'loop-start', text = 'the loop starts here', changes = {} })
      )
    end
  end
  return { trace = steps }
end

---@param report tickproof.Report
---@param line integer
---@return tickproof.Trace?
local function nearest_trace(report, line)
  local nearest ---@type tickproof.Trace?
  ---@param title string
  ---@param at integer
  ---@param execution tickproof.Execution
  local function offer(title, at, execution)
    if not nearest or math.abs(at - line) < math.abs(nearest.line - line) then
      nearest = { title = title, line = at, execution = execution }
    end
  end
  for _, check in ipairs(report.checks) do
    if check.status == 'violated' then
      offer(('%s violated at line %d'):format(check.kind, check.line), check.line, check)
    end
  end
  for _, component in ipairs(report.sccs) do
    local name = '{' .. table.concat(component.phases, ', ') .. '}'
    if component.refined == 'diverges' then
      offer(('a tick stays in %s forever'):format(name), component.line, component)
    elseif component.witness and signs.component_outcome(component) == 'violated' then
      offer('C2* witness in ' .. name, component.line, witness_execution(component.witness))
    end
  end
  return nearest
end

---@param step tickproof.Step
---@param execution tickproof.Execution
---@return string
local function describe(step, execution)
  local values = assignments(step.kind == 'failure' and execution.values or step.changes)
  local mark = MARKS[step.kind] or ('│ '):rep(step.depth + (step.phase and 1 or 0))
  return mark .. step.text .. (values ~= '' and '  [' .. values .. ']' or '')
end

---@param buffer integer
---@param execution tickproof.Execution
---@return vim.quickfix.entry[]
local function entries(buffer, execution)
  local list = {}
  if next(execution.inputs or {}) then
    list[1] = { text = 'inputs: ' .. assignments(execution.inputs) }
  end
  for _, step in ipairs(execution.trace or {}) do
    -- The server counts characters and the list counts bytes.
    local source = vim.api.nvim_buf_get_lines(buffer, step.line - 1, step.line, false)[1] or ''
    local column = vim.str_byteindex(source, 'utf-32', step.column - 1, false) + 1
    local kind = step.kind == 'failure' and 'E' or nil
    table.insert(
      list,
      { bufnr = buffer, lnum = step.line, col = column, type = kind, text = describe(step, execution) }
    )
  end
  return list
end

--- Lists the counterexample nearest to the line.
---@param buffer integer
---@param line integer
function M.show(buffer, line)
  results.fetch(buffer, function(report)
    local trace, window = report and nearest_trace(report, line), vim.fn.bufwinid(buffer)
    if not trace then
      return server.notify('no counterexample; the file is: ' .. results.state(buffer), vim.log.levels.INFO)
    end
    if vim.api.nvim_get_current_buf() == buffer then
      window = vim.api.nvim_get_current_win()
    elseif window == -1 then
      return
    end
    vim.fn.setloclist(window, {}, ' ', { title = trace.title, items = entries(buffer, trace.execution) })
    vim.api.nvim_set_current_win(window)
    vim.cmd.lopen()
  end)
end

return M
