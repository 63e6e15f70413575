//! Scopes finer than compilers state, so that a variable shows from its declaration to the end of its
//! braces, and two of one name are told apart.

use super::outline::Function;
use super::text::Text;
use super::{Place, Scope, SourceMap};
use spirv::Op;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

/// A stated scope and a file.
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
    let starts = starts(map);
    let blocks: HashMap<Region, Vec<Block>> =
        reaches.into_iter().map(|(region, reaches)| (region, nest(map, region.0, reaches))).collect();
    let narrowed = |scope: u32, place: Place| {
        let Some(blocks) = blocks.get(&(scope, place.file)) else { return scope };
        let latest = blocks.partition_point(|block| *block.lines.start() <= place.line).checked_sub(1);
        let mut outwards = std::iter::successors(latest, |&index| blocks[index].parent).map(|index| &blocks[index]);
        outwards.find(|it| it.lines.contains(&place.line)).map_or(scope, |it| it.scope)
    };
    for (scope, start) in map.scopes.iter_mut().zip(starts) {
        match (scope, start) {
            (Scope::Block { parent }, Some(start)) => *parent = narrowed(*parent, start),
            (Scope::Function { inlined_at: Some(call), .. }, _) => call.scope = narrowed(call.scope, call.place),
            _ => {}
        }
    }
    map.spots.values_mut().for_each(|spot| spot.scope = narrowed(spot.scope, spot.place));
}

/// Where the code of each scope that the compiler stated begins.
fn starts(map: &SourceMap) -> Vec<Option<Place>> {
    let mut starts = vec![None::<Place>; map.scopes.len()];
    let outer = |scope: u32| match map.scopes[scope as usize] {
        Scope::Block { parent } => Some(parent),
        Scope::Function { .. } => None,
    };
    let calls = map.scopes.iter().filter_map(|scope| match scope {
        Scope::Function { inlined_at, .. } => inlined_at.as_ref(),
        Scope::Block { .. } => None,
    });
    for spot in map.spots.values().chain(calls) {
        for scope in std::iter::successors(Some(spot.scope), |scope| outer(*scope)) {
            let start = starts[scope as usize].get_or_insert(spot.place);
            *start = spot.place.min(*start);
        }
    }
    starts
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

fn nest(map: &mut SourceMap, outer: u32, mut reaches: Vec<(RangeInclusive<u32>, u32)>) -> Vec<Block> {
    reaches.sort_by_key(|(lines, _)| (*lines.start(), Reverse(*lines.end())));
    let mut blocks = Vec::<Block>::new();
    for (lines, variable) in reaches {
        if blocks.last().is_none_or(|last| last.lines != lines) {
            let mut outwards = std::iter::successors(blocks.len().checked_sub(1), |&index| blocks[index].parent);
            let parent = outwards.find(|&index| lines.end() <= blocks[index].lines.end());
            let scope = map.add_scope(Scope::Block { parent: parent.map_or(outer, |index| blocks[index].scope) });
            blocks.push(Block { lines, scope, parent });
        }
        map.variables[variable as usize].scope = blocks.last().map(|block| block.scope);
    }
    blocks
}
