if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = true

vim.bo.commentstring = '// %s'
vim.bo.comments = 's1:/*,mb:*,ex:*/,:///,://'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.softtabstop = -1
-- Braces alone set the indentation: 'cindent' would misread `x: int` as a label.
vim.bo.smartindent = true
vim.bo.cinwords = ''
vim.opt_local.iskeyword:append({ '$', '#', "'", '~', '?', '`' })

vim.b.undo_ftplugin =
  'setlocal commentstring< comments< expandtab< shiftwidth< softtabstop< smartindent< cinwords< iskeyword<'
