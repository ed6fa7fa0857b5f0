-- Puts a counterexample or a C2* witness into the location list.

local locations = require('tickproof.locations')
local traces = require('tickproof.traces')

local M = {}

--- Stand in place of the indentation.
---@type table<string, string>
local MARKS = { tick = '━━ ', phase = '', ['loop-start'] = '↻ ', failure = '✗ ' }

---@param values tickproof.Values?
---@return string
local function assignments(values)
  local parts = {}
  for name, value in vim.spairs(values or {}) do
    table.insert(parts, name .. ' = ' .. value)
  end
  return table.concat(parts, ', ')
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
    table.insert(list, locations.entry(buffer, step, describe(step, execution), step.kind == 'failure'))
  end
  return list
end

---@param buffer integer
---@param title string
---@param execution tickproof.Execution
function M.list(buffer, title, execution)
  locations.open(buffer, { title = title, items = entries(buffer, execution) })
end

--- Lists the counterexample nearest to the line.
---@param buffer integer
---@param line integer
function M.show(buffer, line)
  traces.choose(buffer, line, function(trace)
    M.list(buffer, trace.title, trace.execution)
  end)
end

return M
