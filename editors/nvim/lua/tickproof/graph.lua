-- Shows the phase graph or a control-flow graph, and keeps it up to date.

local results = require('tickproof.results')
local server = require('tickproof.server')

local M = {}

M.FORMATS = { 'svg', 'dot', 'mermaid', 'json' }

local namespace = vim.api.nvim_create_namespace('tickproof.graph')

--- Takes a new drawing. Returns false once nobody is looking.
---@alias tickproof.Viewer fun(content: string): boolean

--- Hands a file to the system's viewer, and rewrites that file later.
---@param content string
---@return tickproof.Viewer
local function open_picture(content)
  local path = vim.fn.tempname() .. '.svg'
  ---@type tickproof.Viewer
  local function write(drawing)
    return vim.fn.writefile(vim.split(drawing, '\n'), path, 'b') == 0
  end
  write(content)
  local _, failure = vim.ui.open(path)
  if failure then
    server.notify(('found no viewer for %s. Try :Tickproof graph mermaid'):format(path), vim.log.levels.WARN)
  end
  return write
end

---@param content string
---@param format string
---@return tickproof.Viewer
local function open_text(content, format)
  local scratch = vim.api.nvim_create_buf(false, true)
  vim.bo[scratch].bufhidden = 'wipe'
  vim.bo[scratch].filetype = format
  vim.api.nvim_open_win(scratch, false, { split = 'right' })
  ---@type tickproof.Viewer
  local function fill(drawing)
    if not vim.api.nvim_buf_is_loaded(scratch) then
      return false
    end
    vim.bo[scratch].modifiable = true
    vim.api.nvim_buf_set_lines(scratch, 0, -1, true, vim.split(drawing, '\n', { trimempty = true }))
    vim.bo[scratch].modifiable = false
    return true
  end
  fill(content)
  return fill
end

---@param buffer integer
---@param line integer Picks the procedure or component.
---@param format string
function M.show(buffer, line, format)
  if not vim.list_contains(M.FORMATS, format) then
    return server.notify(('no format "%s"; choose from %s'):format(format, table.concat(M.FORMATS, ', ')))
  end
  local anchor = vim.api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, { strict = false })
  ---@param on_graph fun(graph: { content: string })
  ---@param on_failure? fun(message: string)
  local function draw(on_graph, on_failure)
    local row = vim.api.nvim_buf_get_extmark_by_id(buffer, namespace, anchor, {})[1] or 0
    local parameters = { uri = vim.uri_from_bufnr(buffer), format = format, line = row + 1 }
    server.request(buffer, 'tickproof/graph', parameters, on_graph, on_failure)
  end
  draw(function(first)
    local viewer = format == 'svg' and open_picture(first.content) or open_text(first.content, format)
    local watched = true
    vim.api.nvim_create_autocmd('User', {
      group = vim.api.nvim_create_augroup(('tickproof.graph.%d.%s'):format(buffer, format), {}),
      pattern = 'TickproofStatus',
      callback = function(event)
        local state = results.state(buffer)
        if watched and event.data.buffer == buffer and state ~= 'checking' and state ~= 'stale' then
          -- The last drawing stays while the file is half typed.
          draw(function(graph)
            watched = viewer(graph.content)
          end, function() end)
        end
        return not watched
      end,
    })
  end)
end

return M
