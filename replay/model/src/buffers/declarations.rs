//! Reads a layout from declarations as a user types them, or pastes them from a shader.

use super::packing::{Declared, Shape, place};
use super::{columns, type_names};
use framelight_protocol::{BufferLayout, LayoutError, Packing, parse_offset};
use std::collections::HashMap;
use std::sync::Arc;

/// Qualifiers that change nothing in memory.
const IGNORED: [&str; 9] =
    ["readonly", "writeonly", "restrict", "coherent", "volatile", "const", "highp", "mediump", "lowp"];
/// Structs can hold each other many times over, so a few lines could otherwise describe any number of members.
const MOST_MEMBERS: usize = 1 << 16;
const DEEPEST: usize = 32;
/// Each can hold the one before, and such a chain is freed by recursion.
const MOST_STRUCTS: usize = 128;

type Result<T> = std::result::Result<T, LayoutError>;

/// A word, a number or a sign. The last is empty.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line: usize,
    column: usize,
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    packing: Packing,
    structs: HashMap<&'a str, Arc<Shape>>,
    last_struct: Option<Arc<Shape>>,
    /// Whether the members are those of a `buffer` or `uniform` block, which comes once.
    is_block: bool,
    struct_count: usize,
}

#[derive(Clone, Copy, Default)]
struct Qualifiers {
    row_major: bool,
    offset: Option<u32>,
}

/// Loose members make a row, unless the last is an array without a length. With none, the last struct does.
pub fn parse(text: &str, packing: Packing) -> Result<BufferLayout> {
    let mut parser = Parser {
        tokens: tokens(text),
        position: 0,
        packing,
        structs: HashMap::new(),
        last_struct: None,
        is_block: false,
        struct_count: 0,
    };
    let members = parser.members("", Qualifiers::default())?;
    let has_rows = members.last().is_some_and(|last| matches!(*last.shape, Shape::Array(_, None)));
    let whole = match (members.is_empty(), parser.last_struct.take()) {
        (true, None) => return parser.fail("declare a member or a struct, as in `vec3 position; uint id;`"),
        (true, Some(last)) => Shape::Array(last, None),
        _ if has_rows || parser.is_block => Shape::Struct(members),
        _ => Shape::Array(Arc::new(Shape::Struct(members)), None),
    };
    let placed = fits(&whole, 0, &mut { MOST_MEMBERS }).then(|| place(&whole, parser.packing, false)).flatten();
    placed.map_or_else(
        || parser.fail("this is too large; give the long array no length, as in `data[]`"),
        |it| Ok(columns::of_block(&it.ty)),
    )
}

fn fits(shape: &Shape, depth: usize, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0
        && depth < DEEPEST
        && match shape {
            Shape::Basic(_) => true,
            Shape::Array(element, _) => fits(element, depth + 1, budget),
            Shape::Struct(members) => members.iter().all(|member| fits(&member.shape, depth + 1, budget)),
        }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut tokens, mut rest, mut line, mut column) = (Vec::new(), text, 1, 1);
    let mut end = Token { text: "", line, column };
    while let Some(first) = rest.chars().next() {
        let (length, is_token) = match first {
            _ if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            _ if rest.starts_with("/*") => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false),
            _ if is_word(first) => (rest.find(|it| !is_word(it)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace() && first != '\u{feff}'),
        };
        let (taken, after) = rest.split_at(length);
        tokens.extend(is_token.then_some(Token { text: taken, line, column }));
        for character in taken.chars() {
            (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        if is_token {
            (end.line, end.column) = (line, column);
        }
        rest = after;
    }
    tokens.push(end);
    tokens
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.position].text
    }

    fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        text
    }

    fn take(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        if is_there {
            self.advance();
        }
        is_there
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        let Token { line, column, .. } = self.tokens[self.position];
        Err(LayoutError { line, column, message: message.into() })
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = if self.peek().is_empty() { "the end".into() } else { format!("`{}`", self.peek()) };
        self.fail(format!("expected {what}, but found {found}"))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn name(&mut self) -> Option<&'a str> {
        self.peek().starts_with(|first: char| first.is_alphabetic() || first == '_').then(|| self.advance())
    }

    fn number(&mut self, least: u32) -> Result<u32> {
        let number = parse_offset(self.peek().trim_end_matches(['u', 'U'])).ok().and_then(|it| u32::try_from(it).ok());
        let Some(number) = number.filter(|it| *it >= least) else {
            return self.expected(&format!("a number from {least} up"));
        };
        self.advance();
        Ok(number)
    }

    /// Up to and including `end`, which is empty at the top level.
    fn members(&mut self, end: &str, outer: Qualifiers) -> Result<Vec<Declared>> {
        let mut members = Vec::<Declared>::new();
        while !self.take(end) {
            if self.take(";") {
                continue;
            }
            if members.last().is_some_and(|last| matches!(*last.shape, Shape::Array(_, None))) {
                return self.fail("nothing can follow an array without a length");
            }
            let qualifiers = self.qualifiers(outer)?;
            match self.peek() {
                "" if !end.is_empty() => return self.expected("`}`"),
                "struct" if end.is_empty() => {
                    let shape = self.structure()?;
                    if self.peek() != ";"
                        && self.tokens.get(self.position + 1).is_some_and(|it| matches!(it.text, ";" | "[" | ""))
                    {
                        self.declarators(&shape, qualifiers, &mut members)?;
                    }
                }
                "buffer" | "uniform" if end.is_empty() => {
                    self.advance();
                    self.name();
                    self.expect("{")?;
                    members.extend(self.members("}", qualifiers)?);
                    self.name();
                    self.is_block = true;
                }
                ";" => {}
                _ => {
                    let shape = self.shape()?;
                    self.declarators(&shape, qualifiers, &mut members)?;
                }
            }
        }
        Ok(members)
    }

    fn structure(&mut self) -> Result<Arc<Shape>> {
        self.struct_count += 1;
        if self.struct_count > MOST_STRUCTS {
            return self
                .fail(format!("there are over {MOST_STRUCTS} structs; leave out those that the buffer does not use"));
        }
        self.advance();
        let name = self.name();
        self.expect("{")?;
        if self.peek() == "}" {
            return self.expected("a member");
        }
        let members = self.members("}", Qualifiers::default())?;
        if members.last().is_none_or(|last| matches!(*last.shape, Shape::Array(_, None))) {
            self.position -= 1;
            return self.fail("a struct needs members of a known size; put an array without a length outside it");
        }
        let shape = Arc::new(Shape::Struct(members));
        self.structs.extend(name.map(|name| (name, shape.clone())));
        Ok(self.last_struct.insert(shape).clone())
    }

    fn qualifiers(&mut self, outer: Qualifiers) -> Result<Qualifiers> {
        let mut qualifiers = Qualifiers { offset: None, ..outer };
        loop {
            match self.peek() {
                word if IGNORED.contains(&word) => _ = self.advance(),
                "row_major" | "column_major" => qualifiers.row_major = self.advance() == "row_major",
                "layout" => {
                    self.advance();
                    self.expect("(")?;
                    while !self.take(")") {
                        self.layout_item(&mut qualifiers)?;
                        self.take(",");
                    }
                }
                _ => return Ok(qualifiers),
            }
        }
    }

    fn layout_item(&mut self, qualifiers: &mut Qualifiers) -> Result<()> {
        let Some(word) = self.name() else { return self.expected("a qualifier or `)`") };
        self.packing = Packing::ALL.into_iter().find(|packing| packing.name() == word).unwrap_or(self.packing);
        match word {
            "row_major" | "column_major" => qualifiers.row_major = word == "row_major",
            "offset" => qualifiers.offset = Some(self.expect("=").and_then(|()| self.number(0))?),
            "align" => {
                self.position -= 1;
                return self.fail("`align` is not supported; give the member an `offset`");
            }
            _ if self.take("=") => _ = self.advance(),
            _ => {}
        }
        Ok(())
    }

    fn shape(&mut self) -> Result<Arc<Shape>> {
        let name = self.peek();
        let known =
            self.structs.get(name).cloned().or_else(|| Some(Arc::new(Shape::Basic(type_names::built_in(name)?))));
        let Some(shape) = known else {
            return self.expected("a type, such as float, vec3, uint16_t, float4x4 or a struct above");
        };
        self.advance();
        Ok(shape)
    }

    /// `a, b[4];`. A lone type needs no name, and the last member no semicolon.
    fn declarators(
        &mut self,
        base: &Arc<Shape>,
        mut qualifiers: Qualifiers,
        members: &mut Vec<Declared>,
    ) -> Result<()> {
        loop {
            let name = self.name().unwrap_or_default().into();
            let mut lengths = Vec::new();
            while lengths.len() < DEEPEST && self.take("[") {
                lengths.push(if lengths.is_empty() && self.peek() == "]" { None } else { Some(self.number(1)?) });
                self.expect("]")?;
            }
            // HLSL's semantics.
            if self.take(":") {
                self.name();
            }
            let shape =
                lengths.into_iter().rev().fold(base.clone(), |element, length| Arc::new(Shape::Array(element, length)));
            members.push(Declared { name, shape, row_major: qualifiers.row_major, offset: qualifiers.offset.take() });
            if !self.take(",") {
                return if matches!(self.peek(), "" | "}") { Ok(()) } else { self.expect(";") };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(text: &str, packing: Packing) -> (Vec<u64>, u64) {
        let layout = parse(text, packing).unwrap();
        (layout.members.iter().chain(&layout.columns).map(|column| column.offset).collect(), layout.stride)
    }

    #[test]
    fn each_packing_follows_the_specification() {
        let text = "struct Inner { float a; vec2 b; }; float x; vec3 y; float z[2]; Inner inner; mat2 m; uint8_t last;";
        assert_eq!(offsets(text, Packing::Std140), (vec![0, 16, 32, 48, 64, 72, 80, 96, 112], 128));
        assert_eq!(offsets(text, Packing::Std430), (vec![0, 16, 28, 32, 40, 48, 56, 64, 72], 80));
        assert_eq!(offsets(text, Packing::Scalar), (vec![0, 4, 16, 20, 24, 28, 36, 44, 52], 56));
    }

    #[test]
    fn the_two_languages_name_a_matrixs_sides_in_turn() {
        assert_eq!(parse("float3x4 m", Packing::Scalar), parse("mat4x3 m", Packing::Scalar));
        assert_eq!(offsets("float3x4 m", Packing::Scalar), (vec![0, 12, 24, 36], 48));
        assert_eq!(offsets("row_major float3x4 m", Packing::Scalar), (vec![0, 4, 8, 12], 48));
        assert_eq!(
            parse("half2 a; uint16_t3 b; double c", Packing::Std430),
            parse("f16vec2 a; u16vec3 b; float64_t c", Packing::Std430)
        );
    }

    #[test]
    fn a_pasted_block_keeps_its_packing_and_its_rows() {
        let text =
            "layout(scalar, set = 0, binding = 1) readonly buffer Points { uint count; /* c */ vec3 points[]; } it;";
        let layout = parse(text, Packing::Std140).unwrap();
        assert_eq!((layout.start, layout.stride), (4, 12));
        assert_eq!([&layout.members[0].name, &layout.columns[0].name], ["count", "points"]);
    }

    #[test]
    fn a_mistake_is_named_at_its_place() {
        for (text, line, column, cause) in [
            ("vec3 a;\n  vec5 b;", 2, 3, "expected a type"),
            ("float a\nfloat b;", 2, 1, "expected `;`, but found `float`"),
            ("float a[0];", 1, 9, "a number from 1 up"),
            ("float a[]; int b;", 1, 12, "nothing can follow"),
            ("struct S { int a;\n", 1, 18, "expected `}`"),
            ("mat4 a[99999999];", 1, 18, "too large"),
            ("", 1, 1, "declare a member"),
        ] {
            let mistake = parse(text, Packing::Std430).unwrap_err();
            assert!(
                (mistake.line, mistake.column) == (line, column) && mistake.message.contains(cause),
                "{text}: {mistake}"
            );
        }
    }
}
