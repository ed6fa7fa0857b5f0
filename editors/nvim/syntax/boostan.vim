if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,$,#,',~,?,`,.,94

syntax keyword boostanDeclaration axiom const function implementation procedure type var
syntax keyword boostanModifier free returns unique where
syntax keyword boostanConditional if then else
syntax keyword boostanRepeat while
syntax keyword boostanStatement break call goto havoc return
syntax keyword boostanSpecification assert assume ensures invariant modifies requires
syntax keyword boostanWordOperator div exists forall mod old
syntax keyword boostanType bool int real
syntax keyword boostanBoolean false true
syntax keyword boostanTodo TODO FIXME contained

syntax match boostanOperator /[-+*/%<>=!&|⇔⇒⇐∧∨¬≠≤≥∀∃•]\|:[:=]/
syntax match boostanFunction /\k\+\ze(/
syntax match boostanType /\<bv\d\+\>/
syntax match boostanNumber /\<\d\+\%(bv\d\+\|\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\=\)/
syntax match boostanAttribute /{\@1<=:\s*\k\+/
syntax region boostanString start=/"/ skip=/\\./ end=/"/ oneline
syntax match boostanLineComment "//.*" contains=boostanTodo,@Spell
syntax region boostanComment matchgroup=boostanComment start="/\*" end="\*/" contains=boostanComment,boostanTodo,@Spell
syntax sync minlines=200

highlight default link boostanDeclaration Keyword
highlight default link boostanModifier StorageClass
highlight default link boostanConditional Conditional
highlight default link boostanRepeat Repeat
highlight default link boostanStatement Statement
highlight default link boostanSpecification Special
highlight default link boostanWordOperator Keyword
highlight default link boostanType Type
highlight default link boostanBoolean Boolean
highlight default link boostanTodo Todo
highlight default link boostanOperator Operator
highlight default link boostanFunction Function
highlight default link boostanNumber Number
highlight default link boostanAttribute PreProc
highlight default link boostanString String
highlight default link boostanLineComment Comment
highlight default link boostanComment Comment

let b:current_syntax = 'boostan'
