vim.filetype.add({ extension = { bpl = 'boostan', phase = 'phase' } })
