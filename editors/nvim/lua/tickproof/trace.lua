-- Puts a counterexample or a C2* witness into the location list.

local locations = require('tickproof.locations')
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
    step.file = at.file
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

--- What fails in another file counts as being at its instance, or else at its last step in this one.
---@param failure tickproof.Check|tickproof.Component
---@return integer
local function own_line(failure)
  if not failure.file then
    return failure.line
  end
  local own = vim.tbl_filter(function(step)
    return not step.file
  end, failure.trace or {})
  local last = vim.iter(own):find(function(step)
    return failure.instance ~= nil and step.text == 'run ' .. failure.instance
  end) or own[#own]
  return last and last.line or 1
end

---@param check tickproof.Check
---@return string
local function check_title(check)
  local subject = check.name and ' ' .. check.name or check.instance and ' of ' .. check.instance or ''
  local file = check.file and ' of ' .. vim.fs.basename(check.file) or ''
  return ('%s%s violated at line %d%s'):format(check.kind, subject, check.line, file)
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
    -- No execution shows that a cover is out of reach.
    if check.status == 'violated' and check.kind ~= 'cover' then
      offer(check_title(check), own_line(check), check)
    end
  end
  for _, component in ipairs(report.sccs) do
    local name = '{' .. table.concat(component.phases, ', ') .. '}'
    if component.refined == 'diverges' then
      offer(('a tick stays in %s forever'):format(name), own_line(component), component)
    elseif component.witness and signs.component_outcome(component) == 'violated' then
      offer('C2* witness in ' .. name, own_line(component), witness_execution(component.witness))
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
    table.insert(list, locations.entry(buffer, step, describe(step, execution), step.kind == 'failure'))
  end
  return list
end

--- Lists the counterexample nearest to the line.
---@param buffer integer
---@param line integer
function M.show(buffer, line)
  results.fetch(buffer, function(report)
    local trace = report and nearest_trace(report, line)
    if not trace then
      return server.notify('no counterexample; the file is: ' .. results.state(buffer), vim.log.levels.INFO)
    end
    locations.open(buffer, { title = trace.title, items = entries(buffer, trace.execution) })
  end)
end

return M
