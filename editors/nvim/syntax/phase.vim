if exists('b:current_syntax')
  finish
endif

runtime syntax/boostan.vim

" Here the dot is an operator, not part of a name.
syntax iskeyword @,48-57,_,$,#,',~,?,`,94

syntax keyword boostanDeclaration enum node nextgroup=phaseOwnerName skipwhite
syntax keyword boostanDeclaration phase nextgroup=phaseName skipwhite
syntax keyword boostanDeclaration option update
syntax keyword boostanModifier every in initial once reads
syntax keyword boostanStatement goto nextgroup=phaseName skipwhite
syntax keyword boostanStatement run terminate
syntax keyword boostanSpecification decreases

syntax match boostanOperator /\.\./
syntax match phaseOwner /\<\K\k*\ze\.\K/
syntax match phaseOwnerName /\k\+/ contained
syntax match phaseName /\k\+/ contained

highlight default link phaseOwner Structure
highlight default link phaseOwnerName Structure
highlight default link phaseName Function

let b:current_syntax = 'phase'
