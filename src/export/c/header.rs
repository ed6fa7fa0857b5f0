//! Puts the files together.

use super::comments::comment;
use super::model::{Field, Group};
use super::tick::Tick;
use super::types::{Type, integer_type};
use super::writer::{Function, Writer};
use crate::diagnostic::Diagnostic;
use crate::logic::{Domain, Name, Value, Width};

const PRAGMAS: &str = r#"#include <limits.h>

#if INT_MAX < 2147483647
#error "the proofs that nothing overflows need an int of at least 32 bits"
#endif

/* Each comparison of the model is kept, also where its result follows from a type. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#endif
"#;

fn indented(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().flat_map(|text| Vec::from_iter(text.lines().map(|line| format!("    {line}\n")))).collect()
}

fn enumeration(name: &str, members: impl IntoIterator<Item = String>) -> String {
    format!("typedef enum {{\n{}}} {name};\n", indented([members.into_iter().collect::<Vec<_>>().join(",\n")]))
}

/// `[4]`, with a remark if the source does not count from zero.
fn dimension(indices: Option<(i64, usize)>) -> (String, Option<String>) {
    let remark = indices.filter(|(first, _)| *first != 0).map(|(first, _)| format!("[0] is the member {first}"));
    (indices.map(|(_, length)| format!("[{length}]")).unwrap_or_default(), remark)
}

fn member(type_name: &str, identifier: &str, indices: Option<(i64, usize)>, domain: Option<String>) -> String {
    let (length, remark) = dimension(indices);
    let remarks: Vec<_> = domain.into_iter().chain(remark).collect();
    format!(
        "{type_name} {identifier}{length};{}",
        if remarks.is_empty() { String::new() } else { format!(" {}", comment(&remarks.join("; "))) }
    )
}

impl Group<'_> {
    fn indices(&self) -> Option<(i64, usize)> {
        self.first_index.map(|first| (first, self.members.len()))
    }
}

impl<'a> Writer<'a> {
    /// Each with its name.
    pub fn files(mut self) -> Result<Vec<(String, String)>, Vec<Diagnostic>> {
        let ((tick, tick_function), options) = (self.tick(), self.model.options);
        let (init, name) = (self.init(), self.names.prefix.clone());
        let standing = if options.is_verified { "which was verified" } else { "which was NOT verified" };
        let title = comment(&format!(
            "Exported by Tickproof from {}.phase, {standing}. Edit the model, not this file.",
            options.stem
        ));
        let source = [format!("{title}\n\n#include \"{name}.h\"\n\n{PRAGMAS}")]
            .into_iter()
            .chain(self.definitions.clone())
            .chain([init, tick_function]);
        let mut files = vec![
            (format!("{name}.c"), source.collect::<Vec<_>>().join("\n")),
            (format!("{name}.h"), format!("{title}\n\n{}", self.header(&tick))),
        ];
        files.extend(
            options.has_harness.then(|| (format!("{name}_harness.c"), format!("{title}\n\n{}", self.harness(&tick)))),
        );
        self.refusals.sort_by_key(|refusal| refusal.span);
        if self.refusals.is_empty() { Ok(files) } else { Err(self.refusals) }
    }

    fn field(&mut self, group: &Group, name: &Name, field: &Field, has_remarks: bool) -> Vec<String> {
        let states = self.model.system.nodes[group.members.clone()]
            .iter()
            .flat_map(|node| &node.variables)
            .map(|at| &self.model.system.variables[*at]);
        let own: Vec<_> =
            states.filter(|state| super::model::own_name(state).is_some_and(|own| own.name == *name)).collect();
        if field.of_type.is_none() || !group.is_environment {
            self.admit(own[0].variable.sort(), field.place);
        }
        let is_told = has_remarks
            && !matches!(own[0].domain, Domain::Whole(_))
            && own.iter().all(|state| state.domain == own[0].domain);
        let type_name = self.type_name(field.of_type.as_ref().unwrap_or(&Type::Bool));
        let mut lines = if has_remarks { self.comments(field.place) } else { Vec::new() };
        lines.push(member(&type_name, &field.identifier, field.indices, is_told.then(|| own[0].domain.to_string())));
        lines
    }

    fn node_type(&mut self, group: &Group) -> Option<String> {
        self.function = Function::new(&self.names, &self.state_type);
        let (name, comments) = (self.node_types.get(&group.node.name)?.clone(), self.comments(group.node.place));
        let fields: Vec<_> =
            group.fields.iter().flat_map(|(name, field)| self.field(group, name, field, true)).collect();
        Some(format!(
            "{}typedef struct {{\n{}}} {name};\n",
            comments.iter().map(|it| format!("{it}\n")).collect::<String>(),
            indented(fields)
        ))
    }

    fn state(&mut self, tick: &Tick) -> String {
        let (mut lines, mut earlier) = (Vec::new(), Vec::new());
        for (name, group) in &self.model.groups {
            lines.extend(
                self.node_types.get(name).map(|type_name| member(type_name, &group.identifier, group.indices(), None)),
            );
            let kept: Vec<_> = group
                .fields
                .iter()
                .filter(|(own, _)| self.remembered.contains_key(&(name.clone(), (*own).clone())))
                .collect();
            let fields: Vec<_> =
                kept.into_iter().flat_map(|(own, field)| self.field(group, own, field, false)).collect();
            earlier.extend((!fields.is_empty()).then(|| {
                member(&format!("struct {{\n{}}}", indented(fields)), &group.identifier, group.indices(), None)
            }));
        }
        if !earlier.is_empty() {
            lines.push(
                "/* What `prev` reads: [0] is the state when this tick began, [1] that one tick before, and so on. */"
                    .into(),
            );
            lines.push(format!("struct {{\n{}}} prev[{}];", indented(earlier), self.longest_memory()));
        }
        let counters: Vec<_> = self
            .periods
            .clone()
            .iter()
            .map(|(period, of_type)| format!("{} modulo_{period};", self.type_name(of_type)))
            .collect();
        lines.extend(
            (!counters.is_empty())
                .then(|| format!("/* The number of the tick. */\nstruct {{\n{}}} clock;", indented(counters))),
        );
        let count = integer_type(Width::of(&[tick.most_phases.into()]).unwrap_or(Width::WIDE));
        lines.push(format!(
            "/* Those that the latest tick entered. */\n{} phases[{}];\n{count} phase_count;",
            self.own_name("phase"),
            self.own_name("MOST_PHASES")
        ));
        format!("typedef struct {{\n{}}} {};\n", indented(lines), self.state_type)
    }

    /// Of the function that the user writes for a node of the environment.
    pub fn reader(&self, group: &Group, function: &str) -> String {
        let own =
            self.node_types.get(&group.node.name).map(|type_name| format!("{type_name} *node, ")).unwrap_or_default();
        format!(
            "void {function}({own}const {} *state, {}void *context)",
            self.state_type,
            if group.first_index.is_some() { "int32_t index, " } else { "" }
        )
    }

    fn header(&mut self, tick: &Tick) -> String {
        let (guard, status, state_type) = (self.own_name("H"), self.own_name("status"), self.state_type.clone());
        let types: Vec<_> = self.model.groups.values().filter_map(|group| self.node_type(group)).collect();
        let state = self.state(tick);
        let mut parts = vec![format!(
            "#ifndef {guard}\n#define {guard}\n\n#include <stdbool.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n"
        )];
        let constants = self.constants.values().flat_map(|(_, lines)| lines).map(|line| format!("{line}\n"));
        parts.push(
            constants.chain([format!("#define {} {}\n", self.own_name("MOST_PHASES"), tick.most_phases)]).collect(),
        );
        parts.extend(self.enums.values().map(|(name, members)| enumeration(name, members.clone())));
        parts.push(enumeration(&self.own_name("phase"), tick.phases.iter().cloned().chain([self.own_name("END")])));
        let statuses = [self.own_name("OK")]
            .into_iter()
            .chain(tick.may_overrun.then(|| self.own_name("TOO_MANY_PHASES")))
            .chain(tick.faults.values().cloned());
        parts.push(format!(
            "/* OUTSIDE names a variable to which the environment gave a value outside its domain. */\n{}",
            enumeration(&status, statuses)
        ));
        parts.extend(types.into_iter().chain([state]));
        parts.push(format!(
            "/* Call this before the first tick. */\nvoid {}({state_type} *state);\n",
            self.own_name("init")
        ));
        let period = self
            .model
            .system
            .options
            .base_dt
            .clone()
            .map(|seconds| format!(" Call it every {} s.", Value::Real(seconds)));
        parts.push(format!(
            "/* Runs one tick, and hands `context` to the functions below.{}\n   Any status but OK leaves the tick unfinished: make the plant safe, and start again with {}. */\n{status} {}({state_type} *state, void *context);\n",
            period.unwrap_or_default(), self.own_name("init"), self.own_name("tick")
        ));
        for (group, function) in tick
            .functions
            .iter()
            .map(|(name, function)| (self.model.group(name), function))
            .filter(|(it, _)| it.is_environment)
        {
            let duty = match group.body.update.is_some() || !group.body.assumptions.is_empty() {
                true => " The proofs assume that it behaves as the model's node does.",
                false => "",
            };
            parts.push(format!(
                "{}\n{};\n",
                comment(&format!("Yours: give the variables of {} their present values.{duty}", group.node.name)),
                self.reader(group, function)
            ));
        }
        parts.push("#ifdef __cplusplus\n}\n#endif\n\n#endif\n".into());
        parts.join("\n")
    }
}
