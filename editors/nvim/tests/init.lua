-- The whole set-up, as a user writes it.
vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1).source:sub(2)))))
vim.lsp.enable('tickproof')
