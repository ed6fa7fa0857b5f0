vim.filetype.add({ extension = { bpl = 'boostan', lus = 'lustre', phase = 'phase' } })
