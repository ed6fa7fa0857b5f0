if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,~,!

syntax keyword lustreDeclaration const enum function node struct subrange type var
syntax keyword lustreModifier of returns
syntax keyword lustreConditional if then else
syntax keyword lustreStatement let tel
syntax keyword lustreSpecification assert
syntax keyword lustreWordOperator and condact div floor mod not or pre xor
syntax keyword lustreType bool int real
syntax keyword lustreBoolean false true

syntax match lustreOperator /[-+*/<>=]\|:=/
syntax match lustreFunction /\k\+\ze(\*\@!/
syntax match lustreNumber /\<\d\+\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\=/
syntax region lustreString start=/"/ end=/"/ oneline
syntax match lustreComment /--.*/ contains=@Spell
syntax region lustreComment start="(\*" end="\*)" contains=@Spell
syntax region lustreComment start="/\*" end="\*/" contains=@Spell
" Last, so that they win over a comment and a call.
syntax match lustreSpecification /--%\%(PROPERTY\|MAIN\|REALIZABLE\|IVC\)\>/
syntax match lustreSpecification /\<check\>\%(\s*[:,;)=]\)\@!/
syntax sync minlines=200

highlight default link lustreDeclaration Keyword
highlight default link lustreModifier StorageClass
highlight default link lustreConditional Conditional
highlight default link lustreStatement Statement
highlight default link lustreSpecification Special
highlight default link lustreWordOperator Keyword
highlight default link lustreType Type
highlight default link lustreBoolean Boolean
highlight default link lustreOperator Operator
highlight default link lustreFunction Function
highlight default link lustreNumber Number
highlight default link lustreString String
highlight default link lustreComment Comment

let b:current_syntax = 'lustre'
