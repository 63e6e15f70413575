//! Commands, their names, and the C signatures behind their entry points.

use crate::api::{Api, Command};
use crate::lines;
use crate::records::{Packing, element, layout};
use std::collections::BTreeMap;

pub fn commands(api: &Api) -> String {
    let definition = |(name, command): (&String, &Command)| {
        let scope = match command.parameters[0].type_name.as_str() {
            first @ ("VkInstance" | "VkPhysicalDevice" | "VkDevice" | "VkQueue" | "VkCommandBuffer") => &first[2..],
            _ => "Global",
        };
        let has_task = |task| command.tasks.split(',').any(|other| other == task);
        format!(
            "command(Scope::{scope}, {}, {}, {}, signatures::{}::invoke, {}),",
            has_task("action"),
            has_task("state"),
            command.returns == "VkResult",
            Signature::of(api, command).name(),
            layout(api, name, &command.parameters, Packing::Arguments).code(name),
        )
    };
    format!(
        "use super::prelude::*;\nuse super::signatures;\n\nnamed! {{ Command;\n{}}}\n\n\
         pub(crate) static COMMANDS: [Definition; {}] = [\n{}];\n\n\
         pub(crate) static ENTRIES: [(&str, Command); {}] = [\n{}];\n",
        lines(api.commands.keys(), |name| format!("{name},")),
        api.commands.len(),
        lines(&api.commands, definition),
        api.entries.len(),
        lines(&api.entries, |(name, command)| format!("({name:?}, Command::{command}),")),
    )
}

pub fn signatures(api: &Api) -> String {
    let all = api.commands.values().map(|command| Signature::of(api, command));
    let distinct: BTreeMap<String, Signature> = all.map(|signature| (signature.name(), signature)).collect();
    let declare = |(name, signature): (&String, &Signature)| {
        let parameters = signature.parameters.iter().enumerate().map(|(index, class)| format!("a{index}: {class}"));
        format!("{name}({}) -> {};", parameters.collect::<Vec<_>>().join(", "), signature.returns)
    };
    format!(
        "signatures! {{\n{}}}\n\nentry_points! {{\n{}}}\n",
        lines(&distinct, declare),
        lines(api.entries.values().enumerate(), |(index, command)| {
            format!("{index} {},", Signature::of(api, &api.commands[command]).name())
        }),
    )
}

/// A C signature, reduced to what the calling convention cares about.
struct Signature {
    parameters: Vec<&'static str>,
    returns: &'static str,
}

impl Signature {
    fn of(api: &Api, command: &Command) -> Self {
        let parameters = command.parameters.iter().map(|parameter| match element(api, parameter) {
            _ if parameter.stars() > 0 => "u64",
            Some(element) if element.code == "F32" => "f32",
            Some(element) if element.code.starts_with("Struct") => panic!("{} is passed by value", parameter.name),
            Some(element) if element.size == 2 => "u16",
            Some(element) if element.size == 4 => "u32",
            _ => "u64",
        });
        let returns = match command.returns.as_str() {
            "void" => "()",
            "VkResult" | "VkBool32" | "uint32_t" => "u32",
            _ => "u64",
        };
        Self { parameters: parameters.collect(), returns }
    }

    fn name(&self) -> String {
        let letter = |class: &&str| match *class {
            "()" => 'v',
            "u16" => 'w',
            "u32" => 'd',
            "f32" => 'f',
            _ => 'q',
        };
        format!("{}_{}", letter(&self.returns), self.parameters.iter().map(letter).collect::<String>())
    }
}
