-- The :Tickproof command.

local server = require('tickproof.server')
local tickproof = require('tickproof')

local M = {}

---@type table<string, fun()>
local ACTIONS = {
  check = tickproof.check,
  debug = tickproof.debug,
  graph = tickproof.graph,
  requirements = tickproof.requirements,
  restart = server.restart,
  timeline = tickproof.timeline,
  trace = tickproof.trace,
}
local NAMES = vim.fn.sort(vim.tbl_keys(ACTIONS))

---@param words string[]
function M.run(words)
  if words[1] == 'graph' and #words == 2 then
    tickproof.graph(nil, nil, words[2])
  elseif ACTIONS[words[1]] and #words == 1 then
    ACTIONS[words[1]]()
  else
    server.notify(('no command "%s"; choose from %s'):format(table.concat(words, ' '), table.concat(NAMES, ', ')))
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local words = line:match('%sgraph%s') and require('tickproof.graph').FORMATS or NAMES
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
