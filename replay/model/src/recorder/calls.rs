//! The call stack as the source has it: with the calls that a compiler inlined put back.

use super::line_of;
use framelight_protocol::{FunctionCall, Line};
use framelight_shader::map::{Scope, SourceMap, Spot};

struct Active {
    /// The function's scope.
    function: u32,
    call: u32,
    /// How many real calls deep it is.
    depth: usize,
    at: Option<(Line, u32)>,
}

pub struct Calls<'a> {
    map: &'a SourceMap,
    pub all: Vec<FunctionCall>,
    stack: Vec<Active>,
    depth: usize,
}

impl<'a> Calls<'a> {
    pub fn new(map: &'a SourceMap) -> Self {
        Self { map, all: Vec::new(), stack: Vec::new(), depth: 0 }
    }

    pub fn deepen(&mut self) {
        self.depth += 1;
    }

    /// Returns from a real call, and gives those that end with it.
    pub fn leave(&mut self) -> impl Iterator<Item = u32> {
        let first = self.stack.partition_point(|active| active.depth < self.depth);
        self.depth = self.depth.saturating_sub(1);
        self.stack.drain(first..).map(|active| active.call)
    }

    /// The functions that a scope lies in, from the real one to the innermost inlined one, each with where it was inlined.
    fn functions_of(&self, scope: u32) -> Vec<(u32, &'a str, Option<Spot>)> {
        let (scopes, mut found) = (&self.map.scopes, Vec::new());
        let outward = std::iter::successors(Some(scope), |scope| match scopes.get(*scope as usize)? {
            Scope::Block { parent } => Some(*parent),
            Scope::Function { inlined_at, .. } => inlined_at.map(|spot| spot.scope),
        });
        for scope in outward.take(scopes.len()) {
            if let Some(Scope::Function { name, inlined_at }) = scopes.get(scope as usize) {
                found.insert(0, (scope, name.as_str(), *inlined_at));
            }
        }
        if found.is_empty() { vec![(scope, "main", None)] } else { found }
    }

    /// Makes the stack that of a scope, and returns its top.
    fn enter(&mut self, scope: u32) -> &mut Active {
        let (first, functions) = (self.stack.partition_point(|it| it.depth < self.depth), self.functions_of(scope));
        let kept =
            self.stack[first..].iter().zip(&functions).take_while(|(active, it)| active.function == it.0).count();
        self.stack.truncate(first + kept);
        for &(function, name, inlined_at) in &functions[kept..] {
            let caller = self.stack.last().and_then(|caller| {
                let (line, scope) = inlined_at.map(|spot| (line_of(spot.place), spot.scope)).or(caller.at)?;
                Some((caller.call, line, scope))
            });
            self.stack.push(Active { function, call: self.all.len() as u32, depth: self.depth, at: None });
            self.all.push(FunctionCall { function: name.into(), caller });
        }
        self.stack.last_mut().expect("a scope lies in at least one function")
    }

    /// The call that runs this spot, and the line that it was at before.
    pub fn arrive(&mut self, spot: Spot) -> (u32, Option<Line>) {
        let is_known =
            self.stack.last().is_some_and(|it| it.depth == self.depth && it.at.is_some_and(|at| at.1 == spot.scope));
        let active = match self.stack.len().checked_sub(1).filter(|_| is_known) {
            Some(top) => &mut self.stack[top],
            None => self.enter(spot.scope),
        };
        (active.call, active.at.replace((line_of(spot.place), spot.scope)).map(|(line, _)| line))
    }

    /// The call that a variable of this scope belongs to. A parameter is met before any line of its function.
    pub fn owner_of(&mut self, scope: u32) -> u32 {
        let function = self.functions_of(scope).last().map(|it| it.0);
        let known = self.stack.iter().rfind(|active| active.depth == self.depth && Some(active.function) == function);
        known.map(|active| active.call).unwrap_or_else(|| self.enter(scope).call)
    }
}
