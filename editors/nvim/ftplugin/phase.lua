vim.cmd.runtime('ftplugin/boostan.lua')
