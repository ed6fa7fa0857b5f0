//! The functions of the C file: one for each update, and for each function, procedure, `define` and fold that is used.

use std::rc::Rc;

use super::comments::comment;
use super::model::{Group, plain_type};
use super::names::reads;
use super::types::{Code, Type};
use super::writer::{Frame, Function, Helper, Meaning, Signature, Writer};
use crate::logic::{Integer, Name, Routine, Value, VariableName, Width};
use crate::model::Space;
use crate::model::typed::{
    self, Body, BuiltIn, Declaration, Expression, ExpressionKind, Fold, Item, LocalId, NodeSource, Range,
};
use crate::text::{DeclarationId, Place};

fn frame_of(declaration: &Declaration) -> Frame<'_> {
    Frame { locals: &declaration.locals, meanings: Default::default() }
}

fn listed(parameters: &[String]) -> String {
    if parameters.is_empty() { "void".into() } else { parameters.join(", ") }
}

fn promoted(code: &Code) -> Type {
    match code.of_type {
        Type::Integer(_) => Type::Integer(if code.is_wide() { Width::WIDE } else { Width::NARROW }),
        _ => code.of_type.clone(),
    }
}

impl<'a> Writer<'a> {
    fn bind(&mut self, local: LocalId) -> Code {
        let declared = &self.function.frame.locals[local];
        let of_type = self.type_of_local(declared);
        let code = self.variable(&declared.name, of_type);
        self.function.frame.meanings.insert(local, Meaning::Code(code.clone()));
        code
    }

    /// Writes it on first use.
    fn helper(&mut self, key: Helper, place: Place, write: impl FnOnce(&mut Self) -> Signature) -> Option<Signature> {
        if !self.helpers.contains_key(&key) {
            self.helpers.insert(key.clone(), None);
            let signature = self.aside(write);
            self.helpers.insert(key.clone(), Some(signature));
        }
        self.helpers[&key].clone().or_else(|| {
            self.unsupported(place, "recursion");
            None
        })
    }

    /// A function that returns the value of an expression.
    fn returning(&mut self, name: &str, place: Place, parameters: &[String], body: &'a Expression) -> (String, Type) {
        let (mut head, code) = (self.comments(place), self.expression(body));
        let (identifier, result) = (self.names.outer(name), promoted(&code));
        let declared: Vec<_> = parameters.iter().map(|name| self.function.visible[name].clone()).collect();
        head.push(format!("static {} {identifier}({})", self.type_name(&result), listed(&declared)));
        self.function.line(format!("return {};", code.text));
        self.definitions.push(self.function.text(&head, &[], parameters));
        (identifier, result)
    }

    pub fn apply(&mut self, name: &Name, arguments: &'a [Expression], place: Place) -> Code {
        let Some(
            declaration @ Declaration {
                item: Item::Function(typed::Function { parameters, body: Some(body), .. }), ..
            },
        ) = self.model.function(name)
        else {
            return self.refuse(place, format!("the function `{name}` has no body"), "give it one");
        };
        let signature = self.helper(Helper::Function(name.clone()), place, |this| {
            this.function.frame = frame_of(declaration);
            let (names, parameters): (Vec<_>, Vec<_>) =
                parameters.iter().map(|it| this.bind(*it)).map(|it| (it.text, it.of_type)).unzip();
            let (name, result) = this.returning(name, Place { part: 0, ..body.place }, &names, body);
            Signature { name, parameters, results: vec![result] }
        });
        let Some(Signature { name, parameters, mut results }) = signature else {
            return Code::primary("0", Type::Bool);
        };
        let arguments: Vec<_> =
            arguments.iter().zip(&parameters).map(|(it, of_type)| self.expression(it).stored_as(of_type)).collect();
        Code::primary(format!("{name}({})", arguments.join(", ")), results.remove(0))
    }

    fn definition(&self, id: DeclarationId) -> Option<&'a Expression> {
        if let Item::Define(text) = &self.model.declarations.get(&id)?.item { Some(text) } else { None }
    }

    fn has_old(&self, text: &Expression) -> bool {
        text.any(&|part| match part {
            ExpressionKind::Define(id) => self.definition(*id).is_some_and(|inner| self.has_old(inner)),
            other => matches!(other, ExpressionKind::Old(_)),
        })
    }

    /// Where it speaks of an earlier state, it is written out.
    pub fn define(&mut self, id: DeclarationId, place: Place) -> Code {
        let Some(declaration @ Declaration { item: Item::Define(text), .. }) =
            self.model.declarations.get(&id).map(|it| &**it)
        else {
            return self.unsupported(place, "this name");
        };
        let whole = Place { declaration: id, part: 0 };
        if self.function.ticks_back > 0 || self.function.is_inside_old || self.has_old(text) {
            return self.in_frame(frame_of(declaration), |this| this.expression(text));
        }
        let name = self
            .model
            .plan
            .scope
            .all_in(Space::Values)
            .find(|it| it.place.declaration == id)
            .map_or("define", |it| &it.name);
        let signature = self.helper(Helper::Define(id), place, |this| {
            this.function.frame = frame_of(declaration);
            let (name, result) = this.returning(name, whole, &["state".into()], text);
            Signature { name, parameters: Vec::new(), results: vec![result] }
        });
        signature.map_or(Code::primary("0", Type::Bool), |mut it| {
            Code::primary(format!("{}(state)", it.name), it.results.remove(0))
        })
    }

    /// An expression of C cannot loop, so this is a function of whatever it reads.
    pub fn fold(&mut self, fold: Fold, range: &'a Range, body: &'a Expression, whole: &Expression) -> Code {
        let outer = (
            std::mem::take(&mut self.function.lines),
            std::mem::replace(&mut self.function.indent, 1),
            self.function.names.clone(),
        );
        let (total, mut result) = (self.function.names.inner("total"), plain_type(&whole.sort));
        self.counted_loop(range, |this| {
            let part = this.expression(body);
            let lines = match fold {
                Fold::Forall => vec![format!("if ({}) {{", part.negated().text), "return false;".into(), "}".into()],
                Fold::Exists => vec![format!("if ({}) {{", part.text), "return true;".into(), "}".into()],
                Fold::Count => vec![format!("if ({}) {{", part.text), format!("{total}++;"), "}".into()],
                Fold::Sum => vec![format!("{total} += {};", part.text)],
            };
            lines.into_iter().for_each(|line| this.function.line(line));
            if result.is_none() && fold == Fold::Sum {
                result = Some(Type::Integer(
                    Some(this.width_at(whole.place)).filter(|_| !part.is_wide()).unwrap_or(Width::WIDE),
                ));
            }
        });
        let (result, word) = (result.unwrap_or(Type::Integer(Width::NARROW)), format!("{fold:?}").to_lowercase());
        let (type_name, is_number) = (self.type_name(&result), matches!(fold, Fold::Count | Fold::Sum));
        self.function
            .line(format!("return {};", if is_number { total.clone() } else { (fold == Fold::Forall).to_string() }));
        let code = self.function.lines.join("\n");
        let (names, declared): (Vec<_>, Vec<_>) =
            self.function.visible.clone().into_iter().filter(|(name, _)| reads(&code, name)).unzip();
        let identifier = self.names.outer(&format!("{word}_{}", self.definitions.len() + 1));
        let head =
            [self.source_comment(whole.place), format!("static {type_name} {identifier}({})", listed(&declared))];
        self.definitions.push(self.function.text(
            &head,
            &Vec::from_iter(is_number.then(|| format!("{type_name} {total} = 0;"))),
            &[],
        ));
        (self.function.lines, self.function.indent, self.function.names) = outer;
        Code::primary(format!("{identifier}({})", names.join(", ")), result)
    }

    /// The first value of a local, where the model allows any.
    fn first_value(&mut self, routine: &Routine, local: LocalId) -> Code {
        let (declared, graph) =
            (&self.function.frame.locals[local], self.model.plan.lowered(routine).map(|it| &it.procedure));
        let is_meant = |it: &&crate::logic::Variable| matches!(it.name(), VariableName::Local { name, .. } if *name == declared.name);
        let value = graph.and_then(|graph| graph.start_domain(graph.variables().find(is_meant)?).plainest());
        value.map_or(Code::primary("0", Type::Bool), |value| self.literal(&value, declared.place))
    }

    /// Returns the declarations of its locals, and their names.
    fn body(&mut self, routine: &Routine, body: &'a Body) -> (Vec<String>, Vec<String>) {
        let (mut declarations, mut names) = (Vec::new(), Vec::new());
        for local in body.locals.iter().map(|binding| binding.local) {
            let (code, first) = (self.bind(local), self.first_value(routine, local));
            declarations.extend(self.comments(self.function.frame.locals[local].place));
            declarations.push(format!("{} = {};", self.function.visible[&code.text], first.stored_as(&code.of_type)));
            names.push(code.text);
        }
        self.name_labels(&body.statements);
        self.block(&body.statements);
        (declarations, names)
    }

    fn procedure(
        &mut self,
        name: &Name,
        (declaration, procedure, body): (&'a Declaration, &'a typed::Procedure, &'a Body),
    ) -> Signature {
        self.function.frame = frame_of(declaration);
        let (routine, mut head) = (Routine::Procedure(name.clone()), self.comments(procedure.place));
        let inputs: Vec<_> = procedure.inputs.iter().map(|input| self.bind(input.local)).collect();
        let (mut declared, mut results) =
            (Vec::from_iter(inputs.iter().map(|it| self.function.visible[&it.text].clone())), Vec::new());
        for output in &procedure.outputs {
            let (code, first) = (self.bind(output.local), self.first_value(&routine, output.local));
            let pointer = format!("{} *{}", self.type_name(&code.of_type), code.text);
            self.function.visible.insert(code.text.clone(), pointer.clone());
            self.function.line(format!("*{} = {};", code.text, first.stored_as(&code.of_type)));
            let value = Code::new(format!("*{}", code.text), super::types::Binding::Unary, code.of_type.clone());
            self.function.frame.meanings.insert(output.local, Meaning::Code(value));
            declared.push(pointer);
            results.push(code.of_type);
        }
        let ((declarations, locals), name) = (self.body(&routine, body), self.names.outer(name));
        head.push(format!("static void {name}({})", listed(&declared)));
        let unread: Vec<_> = inputs.iter().map(|input| input.text.clone()).chain(locals).collect();
        self.definitions.push(self.function.text(&head, &declarations, &unread));
        Signature { name, parameters: inputs.into_iter().map(|input| input.of_type).collect(), results }
    }

    pub fn call(&mut self, targets: &'a [Expression], callee: &Name, arguments: &'a [Expression], place: Place) {
        let found = self
            .model
            .procedure(callee)
            .and_then(|it| self.helper(Helper::Procedure(callee.clone()), place, |this| this.procedure(callee, it)));
        let Some(Signature { name, parameters, results }) = found else { return };
        let mut passed: Vec<_> =
            arguments.iter().zip(&parameters).map(|(it, of_type)| self.expression(it).stored_as(of_type)).collect();
        let (names, mut after) = (self.function.names.clone(), Vec::new());
        self.function.line("{");
        for (target, of_type) in targets.iter().zip(results) {
            let (target, result, type_name) =
                (self.target(target), self.function.names.inner("result"), self.type_name(&of_type));
            self.function.line(format!("{type_name} {result};"));
            passed.push(format!("&{result}"));
            after.push(format!("{} = {};", target.text, Code::primary(result, of_type).stored_as(&target.of_type)));
        }
        [format!("{name}({});", passed.join(", "))]
            .into_iter()
            .chain(after)
            .chain(["}".into()])
            .for_each(|line| self.function.line(line));
        self.function.names = names;
    }

    /// Whether an argument has one value throughout an update, and can be evaluated even where it is not used.
    fn is_steady(&self, argument: &Expression, group: &Group) -> bool {
        use typed::Binary::{Add, Div, Mod, Multiply, Slash, Subtract};
        let is_inside =
            |index: &Option<Expression>, range: Option<(i64, usize)>| match (index.as_ref().map(|it| &*it.kind), range)
            {
                (Some(ExpressionKind::Local(_)), Some((first, length))) => group
                    .first_index
                    .is_some_and(|own| first <= own && own + group.members.len() as i64 <= first + length as i64),
                (Some(ExpressionKind::Value(Value::Int(index))), Some((first, length))) => {
                    (Integer::from(first)..Integer::from(first + length as i64)).contains(index)
                }
                (index, _) => index.is_none(),
            };
        match &*argument.kind {
            ExpressionKind::Value(_)
            | ExpressionKind::Seconds(_)
            | ExpressionKind::Constant(_)
            | ExpressionKind::Local(_) => true,
            ExpressionKind::State(state) => {
                state.node.as_ref().and_then(|name| self.model.groups.get(name)).is_some_and(|other| {
                    !std::ptr::eq(other, group)
                        && is_inside(&state.node_index, other.first_index.map(|first| (first, other.members.len())))
                        && is_inside(&state.index, other.fields[&state.variable].indices)
                })
            }
            ExpressionKind::BuiltIn(BuiltIn::Prev | BuiltIn::Rose | BuiltIn::Fell, operands) => {
                self.is_steady(&operands[0], group)
            }
            ExpressionKind::Conditional(test, yes, no) => {
                [test, yes, no].into_iter().all(|part| self.is_steady(part, group))
            }
            ExpressionKind::Unary(typed::Unary::Not, inner) => self.is_steady(inner, group),
            ExpressionKind::Binary(Add | Subtract | Multiply | Slash | Div | Mod, ..) => false,
            ExpressionKind::Binary(_, left, right) => self.is_steady(left, group) && self.is_steady(right, group),
            _ => false,
        }
    }

    /// Binds a template's parameters, and returns the constants that stand for some of them.
    fn arguments(&mut self, group: &'a Group<'a>) -> Vec<(String, String)> {
        let (NodeSource::Instance(_, arguments), Item::Template(parameters, _)) =
            (&group.node.source, &group.home.item)
        else {
            return Vec::new();
        };
        let (outside, mut frame, mut constants) =
            (Rc::new(self.function.frame.clone()), frame_of(group.home), Vec::new());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let named = self.is_steady(argument, group).then(|| {
                let value = self.expression(argument);
                let code = self.variable(&group.home.locals[parameter.local].name, promoted(&value));
                constants.push((
                    code.text.clone(),
                    format!("const {} = {};", self.function.visible[&code.text], value.text),
                ));
                code
            });
            frame.meanings.insert(parameter.local, Meaning::Port(argument, outside.clone(), named));
        }
        self.function.frame = frame;
        constants
    }

    /// Returns the name of the function.
    pub fn update(&mut self, group: &'a Group<'a>, body: &'a Body) -> String {
        self.function = Function::new(&self.names, &self.state_type);
        (self.function.group, self.function.frame) = (Some(group), frame_of(group.declaration));
        let (first, mut head) = (&self.model.system.nodes[group.members.start], self.comments(group.node.place));
        let (mut parameters, mut unread) = (vec![format!("{} *state", self.state_type)], vec!["state".to_owned()]);
        let mut own = format!("&state->{}", group.identifier);
        if let (Some(range), Some(low)) = (&group.node.family, group.first_index) {
            let width = if Width::NARROW.holds(&[low.into(), (low + group.members.len() as i64).into()]) {
                Width::NARROW
            } else {
                Width::WIDE
            };
            let index = self
                .variable(range.index.map_or("i", |local| &group.declaration.locals[local].name), Type::Integer(width));
            self.function.frame.meanings.extend(range.index.map(|local| (local, Meaning::Code(index.clone()))));
            own += &format!("[{}]", index.counted_from(low));
            parameters.push(self.function.visible[&index.text].clone());
            unread.push(index.text.clone());
            self.function.member = Some(index.text);
        }
        if let NodeSource::Instance(template, _) = group.node.source {
            head.push(comment(&crate::text::excerpt(
                self.model.plan.sources.source(self.model.plan.at(Place { part: 0, ..group.node.place })),
            )));
            head.extend(self.comments(Place { declaration: template, part: 0 }));
        }
        let node_type = self.node_types.get(&group.node.name).cloned().unwrap_or_default();
        self.function
            .visible
            .extend([("self".into(), format!("const {node_type} *self")), ("old".into(), format!("{node_type} old"))]);

        let mut constants = self.arguments(group);
        let (locals, names) = self.body(&Routine::Update(first.name.clone()), body);
        let code = self.function.lines.join("\n");
        constants.splice(
            ..0,
            [
                ("self".into(), format!("{node_type} *const self = {own};")),
                ("old".into(), format!("const {node_type} old = *self;")),
            ],
        );
        constants.retain(|(name, _)| reads(&code, name) || name == "self" && reads(&code, "old"));
        let name = self.names.outer(&format!("update_{}", group.node.name));
        head.push(format!("static void {name}({})", parameters.join(", ")));
        let declarations: Vec<_> = constants.into_iter().map(|(_, declaration)| declaration).chain(locals).collect();
        self.definitions.push(self.function.text(&head, &declarations, &[unread, names].concat()));
        name
    }
}
