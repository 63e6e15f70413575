//! From text to a tree.

use super::{ExpressionError, Node, Result, functions};
use framelight_protocol::Data;

/// This bounds the depth of the tree, and so of the stack.
const MOST_OPERANDS: usize = 128;

/// With C's precedence. Each comes before any that it starts with.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

pub fn parse(text: &str) -> Result<Node> {
    let mut parser = Parser { rest: text.trim(), operands: 0 };
    let root = parser.binary(0)?;
    match parser.rest {
        "" => Ok(root),
        rest if rest.starts_with('=') => Err(ExpressionError::Syntax("write `==` to compare".into())),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    /// Never starts with a space.
    rest: &'a str,
    operands: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest.starts_with(sign) && !self.take(sign.len()).is_empty()
    }

    fn require(&mut self, sign: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, what: &str) -> ExpressionError {
        ExpressionError::Syntax(match self.rest {
            "" => format!("{what} is missing at the end"),
            rest => format!("{what} is missing before `{rest}`"),
        })
    }

    fn count_operand(&mut self) -> Result<()> {
        self.operands += 1;
        match self.operands > MOST_OPERANDS {
            true => Err(ExpressionError::Syntax(format!("an expression can have {MOST_OPERANDS} parts at most"))),
            false => Ok(()),
        }
    }

    fn binary(&mut self, tighter_than: u8) -> Result<Node> {
        let mut left = self.unary()?;
        while let Some(&(sign, precedence)) = OPERATORS.iter().find(|(sign, _)| self.rest.starts_with(sign))
            && precedence > tighter_than
        {
            self.take(sign.len());
            left = Node::Binary(sign, left.into(), self.binary(precedence)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node> {
        self.count_operand()?;
        if self.eat("!") {
            return Ok(Node::Not(self.unary()?.into()));
        } else if self.eat("-") {
            return Ok(Node::Binary("*", Node::Literal(Data::Int(-1)).into(), self.unary()?.into()));
        }
        let mut node = self.primary()?;
        loop {
            if self.eat(".") {
                self.count_operand()?;
                node = Node::Member(node.into(), self.name("a member's name")?.into());
            } else if self.eat("[") {
                node = Node::Index(node.into(), self.binary(0)?.into());
                self.require("]")?;
            } else {
                return Ok(node);
            }
        }
    }

    fn primary(&mut self) -> Result<Node> {
        if self.eat("(") {
            let inner = self.binary(0)?;
            return self.require(")").map(|()| inner);
        } else if self.rest.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit()) {
            return self.number().map(Node::Literal);
        }
        let name = self.name("a name or a number")?;
        // WGSL's `vec3<f32>(…)` is its `vec3f(…)`.
        let mut kinds = [("<f32>", "f"), ("<i32>", "i"), ("<u32>", "u")].into_iter();
        let suffix = kinds.find(|&(kind, _)| name.starts_with("vec") && self.eat(kind)).map_or("", |it| it.1);
        if !self.eat("(") {
            return Ok(name.parse().map_or_else(|_| Node::Name(name.into()), |truth| Node::Literal(Data::Bool(truth))));
        }
        let function = format!("{name}{suffix}");
        functions::check_name(&function)?;
        let mut arguments = vec![self.binary(0)?];
        while self.eat(",") {
            arguments.push(self.binary(0)?);
        }
        self.require(")").map(|()| Node::Call(function, arguments))
    }

    fn name(&mut self, what: &str) -> Result<&'a str> {
        match self.rest.find(|it: char| !it.is_alphanumeric() && !"_@$".contains(it)).unwrap_or(self.rest.len()) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    fn number(&mut self) -> Result<Data> {
        let (rest, is_hex) = (self.rest, self.rest.starts_with("0x") || self.rest.starts_with("0X"));
        let is_part = |&(at, it): &(usize, char)| {
            it.is_ascii_alphanumeric() || it == '.' || "+-".contains(it) && !is_hex && rest[..at].ends_with(['e', 'E'])
        };
        let text = self.take(rest.char_indices().take_while(is_part).count());
        let digits = text.trim_end_matches(['u', 'U', 'i', 'l', 'L']);
        let whole = if is_hex { u64::from_str_radix(&digits[2..], 16) } else { digits.parse() };
        let whole = whole.ok().map(|whole| i64::try_from(whole).map_or(Data::Uint(whole), Data::Int));
        let float = || text.trim_end_matches(['f', 'F', 'h', 'l', 'L']).parse().ok().map(Data::Double);
        whole.or_else(float).ok_or_else(|| ExpressionError::Syntax(format!("`{text}` is not a number")))
    }
}
