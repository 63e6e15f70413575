//! Scopes for the locals of a compiler that states none, so that a variable shows from its declaration to the end of
//! its braces, and two of one name are told apart.

use super::outline::Function;
use super::text::Text;
use super::{Place, Scope, SourceMap};
use spirv::Op;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

/// A function's scope and a file.
type Region = (u32, u32);

struct Block {
    lines: RangeInclusive<u32>,
    scope: u32,
    parent: Option<usize>,
}

pub(super) fn add(map: &mut SourceMap, functions: &[&Function<'_>], texts: &[Text<'_>]) {
    let declarations: Vec<_> = texts.iter().map(Text::declarations).collect();
    let mut reaches = BTreeMap::<Region, Vec<(RangeInclusive<u32>, u32)>>::new();
    for (variable, (first, last)) in uses(map, functions) {
        let found = &map.variables[variable as usize];
        let candidates = declarations[first.file as usize].get(found.name.as_str()).map_or(&[][..], Vec::as_slice);
        let covering = candidates.iter().rfind(|(line, lines)| *line <= first.line && last.line <= *lines.end());
        if let (Some(scope), Some((_, lines)), true) = (found.scope, covering, first.file == last.file) {
            reaches.entry((scope, first.file)).or_default().push((lines.clone(), variable));
        }
    }
    let blocks: HashMap<Region, Vec<Block>> =
        reaches.into_iter().map(|(region, reaches)| (region, nest(map, region.0, reaches))).collect();
    let inlined_at = map.scopes.iter_mut().filter_map(|scope| match scope {
        Scope::Function { inlined_at, .. } => inlined_at.as_mut(),
        Scope::Block { .. } => None,
    });
    for spot in map.spots.values_mut().chain(inlined_at) {
        let Some(blocks) = blocks.get(&(spot.scope, spot.place.file)) else { continue };
        let latest = blocks.partition_point(|block| *block.lines.start() <= spot.place.line).checked_sub(1);
        let mut outwards = std::iter::successors(latest, |&index| blocks[index].parent).map(|index| &blocks[index]);
        spot.scope = outwards.find(|it| it.lines.contains(&spot.place.line)).map_or(spot.scope, |it| it.scope);
    }
}

/// The first and the last place where each local is used or given a value.
fn uses(map: &SourceMap, functions: &[&Function<'_>]) -> BTreeMap<u32, (Place, Place)> {
    let code = || functions.iter().flat_map(|function| &function.body);
    let owners: HashMap<u32, u32> = map.links.values().flatten().map(|link| (link.id, link.variable)).collect();
    let stored = code().filter(|it| it.op == Some(Op::Variable)).map(|it| it.word(1));
    let stored: HashMap<u32, u32> = stored.filter_map(|id| Some((id, *owners.get(&id)?))).collect();
    let mut uses = BTreeMap::<u32, (Place, Place)>::new();
    for instruction in code() {
        let Some(spot) = map.spots.get(&instruction.offset) else { continue };
        let linked = map.links.get(&instruction.offset).into_iter().flatten().map(|link| link.variable);
        for variable in instruction.inputs().filter_map(|id| stored.get(&id).copied()).chain(linked) {
            if map.variables[variable as usize].scope == Some(spot.scope) {
                let (first, last) = uses.entry(variable).or_insert((spot.place, spot.place));
                (*first, *last) = (spot.place.min(*first), spot.place.max(*last));
            }
        }
    }
    uses
}

fn nest(map: &mut SourceMap, function: u32, mut reaches: Vec<(RangeInclusive<u32>, u32)>) -> Vec<Block> {
    reaches.sort_by_key(|(lines, _)| (*lines.start(), Reverse(*lines.end())));
    let mut blocks = Vec::<Block>::new();
    for (lines, variable) in reaches {
        if blocks.last().is_none_or(|last| last.lines != lines) {
            let mut outwards = std::iter::successors(blocks.len().checked_sub(1), |&index| blocks[index].parent);
            let parent = outwards.find(|&index| lines.end() <= blocks[index].lines.end());
            let scope = map.add_scope(Scope::Block { parent: parent.map_or(function, |index| blocks[index].scope) });
            blocks.push(Block { lines, scope, parent });
        }
        map.variables[variable as usize].scope = blocks.last().map(|block| block.scope);
    }
    blocks
}
