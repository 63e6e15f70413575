//! Whether a file from disk is still the one that was compiled. SPIR-V has no checksum of it, so this looks for
//! contradictions.

use super::outline::Outline;
use super::scopes::function_name;
use super::text::Text;
use super::{Link, SourceMap};
use crate::{EntryPoint, Module, SourceFile};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use std::collections::HashMap;

impl Module {
    /// The first contradiction between the code and the file at this position of those that `map` was made with.
    pub fn mismatch(&self, entry: &EntryPoint, map: &SourceMap, position: u32, file: &SourceFile) -> Option<String> {
        let (outline, text) = (Outline::new(self), Text::new(&file.name, &file.text));
        let functions = outline.reachable(entry);
        let code = || functions.iter().flat_map(|function| &function.body);
        for instruction in code() {
            let (name, number) = match outline.debug(instruction.word(4), DebugOp::DebugSource) {
                _ if instruction.op == Some(Op::Line) => (instruction.word(0), instruction.word(1)),
                Some(source) if outline.debug_op(instruction) == Some(DebugOp::DebugLine) => {
                    (source.word(4), outline.constant(instruction.word(5)).unwrap_or(0))
                }
                _ => continue,
            };
            if number > 0 && outline.string(name) == file.name {
                match text.line_known_as(&file.name, number) {
                    None => return Some(format!("the shader has code from line {number}, which is past its end")),
                    Some(line) if text.line(line).is_empty() => {
                        return Some(format!("the shader has code from line {line}, where there is none"));
                    }
                    Some(_) => {}
                }
            }
        }

        let line_of = |offset| map.spots.get(offset).filter(|it| it.place.file == position).map(|it| it.place.line);
        for function in &functions {
            let name = outline.name(function.id).filter(|_| function.id != entry.function).map(function_name);
            let is_here =
                function.body.iter().find(|it| map.spots.contains_key(&it.offset)).and_then(|it| line_of(&it.offset));
            if let Some(name) =
                name.filter(|name| is_here.is_some() && is_plain(name) && !text.words.contains(name.as_str()))
            {
                return Some(format!("it has no function `{name}`"));
            }
        }

        // Compilers make up globals of their own for an entry point's results.
        let is_written = |link: &&Link| text.words.contains(map.variables[link.variable as usize].name.as_str());
        let links = map.links.values().flatten().chain(map.global_links.iter().filter(is_written));
        let names: HashMap<u32, &str> =
            links.map(|it| (it.id, map.variables[it.variable as usize].name.as_str())).collect();
        let stores = code().filter(|it| it.op == Some(Op::Store));
        let stores = stores.filter_map(|it| Some((line_of(&it.offset)?, *names.get(&it.word(0))?)));
        let stores: Vec<_> = stores.filter(|(_, name)| is_plain(name)).collect();
        let strays: Vec<_> = stores.iter().filter(|(line, name)| !statement_has(&text, *line, name)).collect();
        // A macro may hide a name now and then.
        let (line, name) = strays.first().filter(|_| strays.len() * 4 > stores.len())?;
        Some(format!("the shader assigns to `{name}` on line {line}, where the file does not"))
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn statement_has(text: &Text<'_>, line: u32, name: &str) -> bool {
    let (before, after) = text.tokens.split_at(text.first_token_from(line));
    let start = before.iter().rev().take_while(|token| ![";", "{", "}"].contains(&token.text));
    let mut is_done = false;
    let rest = after.iter().take_while(|token| {
        let goes_on = token.line == line || !is_done;
        is_done = [";", "{"].contains(&token.text);
        goes_on
    });
    start.chain(rest).any(|token| token.text == name)
}
