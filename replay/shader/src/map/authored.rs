//! The map of the author's source, from `OpLine` and `OpName` and from `NonSemantic.Shader.DebugInfo.100`.

use super::outline::{self, Function, Outline};
use super::scopes::{Key, Scopes, function_name};
use super::text::Text;
use super::{Place, Scope, SourceMap, Spot, blocks, members, wgsl};
use crate::{EntryPoint, Generator, Instruction, Module, SourceFile};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use std::collections::{HashMap, HashSet};

impl Module {
    /// `files` have the names that the module knows them by. Code from any other file has no lines.
    pub fn map_source(&self, entry: &EntryPoint, files: &[SourceFile]) -> SourceMap {
        let outline = Outline::new(self);
        let texts: Vec<_> = files.iter().map(|file| Text::new(&file.name, &file.text)).collect();
        let functions = outline.reachable(entry);
        let scopes = Scopes::new(&outline);
        let mut reader = Reader { outline: &outline, texts: &texts, scopes, map: SourceMap::default() };
        reader.name_globals(entry);
        for function in &functions {
            let scope = reader.read(function);
            if let Some(text) = texts.first().filter(|_| self.generator() == Generator::Naga) {
                wgsl::complete(&mut reader.map, &outline, function, scope, text);
            }
        }
        reader.place_inlined_calls();
        let mut map = reader.map;
        if self.generator() == Generator::Naga {
            wgsl::unwrap_globals(&mut map, &outline);
        }
        members::name(&mut map, &outline, &functions);
        blocks::add(&mut map, &functions, &texts);
        map
    }
}

struct Reader<'a> {
    outline: &'a Outline<'a>,
    texts: &'a [Text<'a>],
    scopes: Scopes<'a>,
    map: SourceMap,
}

/// The state within one function.
struct Position<'a> {
    place: Option<Place>,
    /// Whether an instruction has had this place since it was stated.
    is_place_used: bool,
    key: Key,
    /// The last spot in this block.
    last: Option<Spot>,
    /// By label, where the one branch to it was.
    arrivals: HashMap<u32, Option<(Place, Key)>>,
    /// Statements about the variables of a function that is about to be inlined.
    waiting: Vec<Instruction<'a>>,
}

impl<'a> Reader<'a> {
    fn name_globals(&mut self, entry: &EntryPoint) {
        let outline = self.outline;
        let described =
            outline.declarations.values().filter(|it| outline.debug_op(it) == Some(DebugOp::DebugGlobalVariable));
        let described: HashMap<u32, u32> = described.map(|it| (it.word(11), it.word(4))).collect();
        for global in outline.globals(entry) {
            let id = global.word(1);
            let is_block = outline.block_of(global).is_some();
            let debug_name = described.get(&id).map(|name| outline.string(*name));
            let is_anonymous = is_block && outline.names.get(&id).or(debug_name.as_ref()).is_some_and(String::is_empty);
            let name = debug_name
                .filter(|name| !name.is_empty())
                .or_else(|| outline.name(id).map(String::from))
                .or_else(|| outline.built_ins.get(&(id, None)).copied().map(outline::glsl_name));
            let name = name.or_else(|| outline.stand_ins.get(&id).cloned()).unwrap_or_else(|| format!("_{id}"));
            self.map.add_global(if is_anonymous { String::new() } else { name }, id);
        }
    }

    /// `file` is an `OpString` or a `DebugSource`.
    fn place(&self, file: u32, number: u32) -> Option<Place> {
        let name = self.outline.string(self.outline.debug(file, DebugOp::DebugSource).map_or(file, |it| it.word(4)));
        (0..).zip(self.texts).find_map(|(file, text)| Some(Place { file, line: text.line_known_as(&name, number)? }))
    }

    /// Gives the function's scope.
    fn read(&mut self, function: &'a Function<'a>) -> u32 {
        let outline = self.outline;
        let definition = function.body.iter().find(|it| outline.debug_op(it) == Some(DebugOp::DebugFunctionDefinition));
        let own_key = (definition.map_or(0, |it| it.word(4)), 0);
        let own_scope = self.scopes.scope(&mut self.map, own_key).unwrap_or_else(|| {
            let name = outline.name(function.id).map_or_else(|| format!("_{}", function.id), function_name);
            self.map.add_scope(Scope::Function { name, inlined_at: None })
        });
        // glslang does not state a line again for a body that starts on the function's own.
        let opening = function.opening.and_then(|line| self.place(line.word(0), line.word(1)));
        let first_label = function.body.iter().find(|it| it.op == Some(Op::Label)).map_or(0, |it| it.word(0));
        let arrivals = HashMap::from([(first_label, opening.map(|place| (place, own_key)))]);
        let mut at =
            Position { place: None, is_place_used: true, key: own_key, last: None, arrivals, waiting: Vec::new() };
        for instruction in &function.body {
            self.follow(instruction, own_key, &mut at);
            let is_parameter = |local: &Instruction| local.word(11) != 0;
            let is_value = outline.debug_op(instruction) == Some(DebugOp::DebugValue)
                && !outline.debug(instruction.word(4), DebugOp::DebugLocalVariable).is_some_and(is_parameter);
            // Where the optimiser has left only a value of a line, that is the line's work.
            let counts = outline.does_work(instruction) || (is_value && !at.is_place_used);
            if let Some(place) = at.place.filter(|place| counts && !self.is_stale(instruction, *place, &at)) {
                let scope = self.scopes.scope(&mut self.map, at.key).unwrap_or(own_scope);
                (at.last, at.is_place_used) = (Some(Spot { place, scope }), true);
                self.map.spots.insert(instruction.offset, Spot { place, scope });
            }
            for label in outline::targets(instruction) {
                let from = at.place.filter(|place| at.last.is_some_and(|last| last.place == *place));
                at.arrivals.entry(*label).and_modify(|it| *it = None).or_insert(from.map(|place| (place, at.key)));
            }
        }
        self.name_locals(function, own_scope);
        own_scope
    }

    fn follow(&mut self, instruction: &Instruction<'a>, own_key: Key, at: &mut Position<'a>) {
        let word = |index| instruction.word(index);
        match (instruction.op, self.outline.debug_op(instruction)) {
            // A line ends with its block, but goes on in one that only it leads to.
            (Some(Op::Label), _) => {
                let arrival = at.arrivals.get(&word(0)).copied().flatten();
                (at.place, at.key) = (arrival.map(|it| it.0), arrival.map_or(own_key, |it| it.1));
                (at.last, at.is_place_used) = (None, true);
            }
            (Some(Op::Line), _) => (at.place, at.is_place_used) = (self.place(word(0), word(1)), false),
            (_, Some(DebugOp::DebugLine)) => {
                let number = self.outline.constant(word(5));
                (at.place, at.is_place_used) = (number.and_then(|number| self.place(word(4), number)), false);
            }
            (Some(Op::NoLine), _) | (_, Some(DebugOp::DebugNoLine | DebugOp::DebugNoScope)) => at.place = None,
            (_, Some(DebugOp::DebugScope)) => {
                let key = (word(4), word(5));
                if at.is_place_used && key.1 != at.key.1 {
                    at.place = None;
                }
                at.key = key;
                at.waiting.retain(|statement| !self.link(statement, instruction.offset, key));
            }
            (_, Some(DebugOp::DebugDeclare | DebugOp::DebugValue))
                if !self.link(instruction, instruction.offset, at.key) =>
            {
                at.waiting.retain(|older| older.word(4) != word(4) || older.rest(7) != instruction.rest(7));
                at.waiting.push(*instruction);
            }
            _ => {}
        }
        // Only in the same block are the values sure to be there.
        if outline::ends_block(instruction) && instruction.op != Some(Op::Branch) {
            at.waiting.clear();
        }
    }

    /// Says whether the statement's variable is seen from that scope.
    fn link(&mut self, statement: &Instruction<'_>, offset: usize, from: Key) -> bool {
        let Some(copy) = self.scopes.copy_seen(statement, from) else { return false };
        if let Some(link) = self.scopes.link(&mut self.map, statement, copy) {
            self.map.links.entry(offset).or_default().push(link);
        }
        true
    }

    /// Compilers give the jumps that join paths whichever line came last, and that may not have run.
    fn is_stale(&self, instruction: &Instruction<'_>, place: Place, at: &Position<'_>) -> bool {
        let words: &[&str] = match instruction.op {
            Some(Op::Branch) => &["break", "continue", "return", "for", "while", "do", "loop"],
            Some(Op::Return) => &["return", "}"],
            _ => return false,
        };
        at.last.is_none_or(|last| last.place != place)
            && !self.texts[place.file as usize].line(place.line).iter().any(|token| words.contains(&token.text))
    }

    /// Those that have only an `OpName`. A name that is not in the text is a compiler's temporary.
    fn name_locals(&mut self, function: &Function<'_>, scope: u32) {
        let links = function.body.iter().filter_map(|it| self.map.links.get(&it.offset)).flatten();
        let (described, known): (HashSet<u32>, HashSet<String>) =
            links.map(|link| (link.id, self.map.variables[link.variable as usize].name.clone())).unzip();
        let calls = function.body.iter().filter(|it| it.op == Some(Op::FunctionCall));
        let passed: HashSet<u32> = calls.flat_map(|call| call.rest(3)).copied().collect();
        for instruction in &function.body {
            let Some((_, id)) = instruction.typed_result().filter(|(_, id)| !described.contains(id)) else { continue };
            // Slang names its working copies after the variables that it describes.
            let Some(name) = self.outline.name(id).filter(|name| !known.contains(*name)) else { continue };
            let is_argument = name == "param" && instruction.op == Some(Op::Variable) && passed.contains(&id);
            if !is_argument && self.texts.iter().any(|text| text.words.contains(name)) {
                let variable = self.map.add_variable(name.into(), Some(scope));
                self.map.link(instruction.offset, variable, id);
            }
        }
    }

    fn place_inlined_calls(&mut self) {
        // The caller's own lines tell its file better than its `DebugFunction`, which glslang 12 gets wrong.
        let files: HashMap<u32, u32> = self.map.spots.values().map(|spot| (spot.scope, spot.place.file)).collect();
        for (scope, source, number) in std::mem::take(&mut self.scopes.calls) {
            let stated = self.place(source, number);
            if let Scope::Function { inlined_at: Some(call), .. } = &mut self.map.scopes[scope as usize] {
                let file = files.get(&call.scope).copied().or(stated.map(|place| place.file)).unwrap_or(0);
                call.place = stated.filter(|place| place.file == file).unwrap_or(Place { file, line: number.max(1) });
            }
        }
    }
}
