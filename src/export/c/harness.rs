//! A `main` that feeds a table to the controller: what it must know of the system, and then `harness.c`.

use super::comments::string;
use super::model::own_name;
use super::tick::Tick;
use super::types::Type;
use super::writer::Writer;
use crate::logic::Value;
use crate::phase::Initial;
use crate::table::Columns;

const TEMPLATE: &str = include_str!("harness.c");
const MARK: &str = "/* The system */\n";

impl Writer<'_> {
    pub fn harness(&mut self, tick: &Tick) -> String {
        let (system, state_type, mut parts) = (self.model.system, self.state_type.clone(), Vec::new());
        let list = |names: &mut dyn Iterator<Item = String>| {
            names.map(|name| format!("{}, ", string(&name))).collect::<String>()
        };
        let (mut rows, mut copies, mut sorts) = (String::new(), String::new(), indexmap::IndexSet::new());
        for (position, node) in system.nodes.iter().enumerate() {
            let group = self.model.group(&node.name.name);
            for (state, own) in
                node.variables.iter().map(|at| &system.variables[*at]).filter_map(|it| Some((it, own_name(it)?)))
            {
                let (kind, members) = match &group.fields[&own.name].of_type {
                    Some(Type::Enum(sort)) => ("Member", format!("members{}", sorts.insert_full(sort.clone()).0)),
                    Some(Type::Integer(width)) => (if width.is_signed { "Signed" } else { "Unsigned" }, "NULL".into()),
                    Some(Type::Real) => ("Real", "NULL".into()),
                    _ => ("Boolean", "NULL".into()),
                };
                let (path, name) = (group.path(position, state, [None, None]), string(&state.variable.to_string()));
                let (input, is_unset) =
                    (if group.is_environment { position as i64 } else { -1 }, state.initial == Initial::Unset);
                rows += &format!(
                    "    {{{name}, {kind}, PLACE({path}), {members}, {input}, {is_unset}, {}}},\n",
                    state.initial == Initial::Any
                );
                for back in 0..self.remembered.get(&(node.name.name.clone(), own.name.clone())).copied().unwrap_or(0) {
                    copies += &format!("    state->prev[{back}].{path} = state->{path};\n");
                }
            }
        }
        for (at, sort) in sorts.iter().enumerate() {
            let members =
                list(&mut (0..sort.members.len()).map(|member| Value::Enum(sort.clone(), member).to_string()));
            parts.push(format!("static const char *const members{at}[] = {{{members}NULL}};\n"));
        }
        let columns = Columns::new(self.model.plan).map(|columns| columns.all).unwrap_or_default();
        let others = list(&mut columns.into_iter().filter(|column| column.node.is_none()).map(|column| column.name));
        let (phases, seconds) =
            (list(&mut system.phases.iter().map(|phase| phase.name.to_string())), system.options.base_dt.as_ref());
        parts.push(format!(
            "typedef {state_type} State;\n\
             #define PLACE(path) offsetof(State, path), sizeof(((State *)0)->path)\n\
             static const Column columns[] = {{\n{rows}    {{NULL, Boolean, 0, 0, NULL, -1, false, false}},\n}};\n\
             static const char *const unchecked[] = {{{others}NULL}};\n\
             static const char *const phaseNames[] = {{{phases}NULL}};\n\
             static const char *const statusNames[] = {{{}NULL}};\n\
             /* Zero if the model has no `base_dt`. */\n\
             static const double secondsPerTick = {:?};\n",
            list(
                &mut [String::new()]
                    .into_iter()
                    .chain(tick.may_overrun.then(|| "the tick enters too many phases".into()))
                    .chain(tick.faults.keys().map(|name| format!("{name} is outside its domain")))
            ),
            seconds.map_or(0.0, |seconds| seconds.to_f64().value()),
        ));
        parts.push(format!("static void begin(State *state)\n{{\n    {}(state);\n}}\n", self.own_name("init")));
        parts.push(format!(
            "static int advance(State *state, void *context)\n{{\n    return (int){}(state, context);\n}}\n",
            self.own_name("tick")
        ));
        parts.push(format!("/* For after a first value has changed. */\nstatic void remember(State *state)\n{{\n    (void)state;\n{copies}}}\n"));
        let mut readers = String::new();
        for (group, function) in tick
            .functions
            .iter()
            .map(|(name, function)| (self.model.group(name), function))
            .filter(|(it, _)| it.is_environment)
        {
            let node = group.first_index.map_or(group.members.start.to_string(), |first| {
                format!("{} + (int)(index - ({first}))", group.members.start)
            });
            let unused = if group.fields.is_empty() { "" } else { "    (void)node;\n" };
            readers += &format!(
                "\n{}\n{{\n{unused}    (void)state;\n    feed(context, {node});\n}}\n",
                self.reader(group, function)
            );
        }
        let (first, rest) = TEMPLATE.split_once(MARK).unwrap_or_default();
        format!("#include \"{}.h\"\n\n{first}{}{rest}{readers}", self.names.prefix, parts.join("\n"))
    }
}
