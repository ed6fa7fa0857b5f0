if exists('b:current_syntax')
  finish
endif

syntax match tickproofTimelineTick /^\%(start\|\d\+\%(-\d\+\)\=\)/
syntax match tickproofTimelineSame / \@1<=[.-]\%( \|$\)\@=/
syntax match tickproofTimelineDeciding /\S\+\*\%( \|$\)\@=\|^\* .*/
syntax match tickproofTimelineLoop /^from tick .*/
syntax match tickproofTimelineHeading /\%<3l.\+/

highlight default link tickproofTimelineTick Number
highlight default link tickproofTimelineSame NonText
highlight default link tickproofTimelineDeciding DiagnosticWarn
highlight default link tickproofTimelineLoop DiagnosticError
highlight default link tickproofTimelineHeading Title

let b:current_syntax = 'tickproof-timeline'
