//! What naga leaves out and the text can supply: the names of `let`s and of an entry point's struct arguments, and
//! the lines of `return` and `discard`.

use super::outline::{self, Function, Outline};
use super::text::{Text, Token};
use super::{Place, SourceMap, Spot};
use crate::Instruction;
use spirv::{Op, StorageClass};
use std::collections::BTreeMap;

pub(super) fn complete(
    map: &mut SourceMap,
    outline: &Outline<'_>,
    function: &Function<'_>,
    scope: u32,
    text: &Text<'_>,
) {
    let name = outline.name(function.id);
    let Some(start) = text.tokens.windows(2).position(|pair| pair[0].text == "fn" && Some(pair[1].text) == name) else {
        return;
    };
    let tokens = &text.tokens[start + 1..];
    let tokens = &tokens[..tokens.iter().position(|token| token.text == "fn").unwrap_or(tokens.len())];
    let head = &tokens[..tokens.iter().position(|token| token.text == "{").unwrap_or(0)];
    let returns_struct = head.windows(3).any(|it| it[0].text == "-" && it[1].text == ">" && it[2].text != "@");
    let blocks = function.body.chunk_by(|_, next| next.op != Some(Op::Label));
    let blocks: Vec<_> = blocks.map(|block| block.split_at(exit_of(outline, block, returns_struct))).collect();

    for (keyword, is_discard) in [("return", false), ("discard", true)] {
        let is_kind = |exit: &&[Instruction]| exit.last().is_some_and(|it| (it.op == Some(Op::Kill)) == is_discard);
        let exits: Vec<_> = blocks.iter().map(|(_, exit)| *exit).filter(is_kind).collect();
        let statements: Vec<_> = tokens.iter().filter(|token| token.text == keyword).collect();
        // They come in the text's order. Where naga has added some, there is no telling which.
        for (exit, statement) in exits.iter().zip(&statements).filter(|_| exits.len() == statements.len()) {
            if map.spots.get(&exit[0].offset).is_none_or(|spot| spot.place.line < statement.line) {
                let spot = Spot { place: Place { file: 0, line: statement.line }, scope };
                map.spots.extend(exit.iter().map(|it| (it.offset, spot)));
            }
        }
    }

    let code = || blocks.iter().flat_map(|(code, _)| *code);
    for built in code().take_while(|it| it.op != Some(Op::Line)).filter(|it| it.op == Some(Op::CompositeConstruct)) {
        let ty = outline.name(built.word(0));
        if let Some(argument) = head.windows(3).find(|it| it[1].text == ":" && Some(it[2].text) == ty) {
            let variable = map.add_variable(argument[0].text.into(), Some(scope));
            map.link(built.offset, variable, built.word(1));
        }
    }

    // An expression's own value is the last that its instructions make.
    let (mut lets, mut current) = (BTreeMap::new(), None);
    for instruction in code() {
        if instruction.op == Some(Op::Line) {
            current = let_at(tokens, instruction.word(1), instruction.word(2));
        } else if let (Some(name), Some((_, id))) = (current, instruction.typed_result()) {
            lets.insert(name, (instruction.offset, id));
        }
    }
    for (name, (offset, id)) in lets {
        let variable = map.add_variable(tokens[name].text.into(), Some(scope));
        map.link(offset, variable, id);
    }
}

/// naga wraps a buffer's value in a struct of its own. As a block with one member of the variable's name, it reads as
/// in the source.
pub(super) fn unwrap_globals(map: &mut SourceMap, outline: &Outline<'_>) {
    for link in &map.global_links {
        let block = outline.declared(link.id, Op::Variable).and_then(|variable| outline.block_of(variable));
        if let Some(wrapper) = block.filter(|it| it.rest(1).len() == 1 && outline.name(it.word(0)).is_none()) {
            map.member_names
                .insert(wrapper.word(0), vec![std::mem::take(&mut map.variables[link.variable as usize].name)]);
        }
    }
}

/// Where a block starts to return or discard: an entry point first writes its result to its outputs.
fn exit_of(outline: &Outline<'_>, block: &[Instruction<'_>], returns_struct: bool) -> usize {
    if !block.last().is_some_and(outline::leaves) {
        return block.len();
    }
    let is_output = |id| outline.declared(id, Op::Variable).is_some_and(|it| it.word(2) == StorageClass::Output as u32);
    match block.iter().position(|it| it.op == Some(Op::Store) && is_output(it.word(0))) {
        Some(store) => store.saturating_sub(returns_struct.into()),
        None => block.len() - 1,
    }
}

/// The position of the name of the `let` that this is in. One that takes an address has no value of its own.
fn let_at(tokens: &[Token<'_>], line: u32, column: u32) -> Option<usize> {
    let within = tokens.partition_point(|token| (token.line, token.column) < (line, column));
    let start = tokens[..within].iter().rposition(|token| [";", "{", "}"].contains(&token.text))? + 1;
    let statement = tokens.get(start..).filter(|rest| rest.first().is_some_and(|token| token.text == "let"))?;
    let value = statement.iter().skip_while(|token| token.text != "=").nth(1)?;
    (value.text != "&").then_some(start + 1)
}
