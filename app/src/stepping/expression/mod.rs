//! The language of conditions and watches: what GLSL, HLSL and WGSL have in common.

mod arithmetic;
mod functions;
mod parse;
#[cfg(test)]
mod tests;

use framelight_protocol::Data;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ExpressionError {
    #[error("{0}")]
    Syntax(String),
    #[error("no variable `{0}` is visible here")]
    UnknownName(String),
    #[error("{0}")]
    Value(String),
}

type Result<T> = std::result::Result<T, ExpressionError>;
type Lookup<'a, 'f> = &'f dyn Fn(&str) -> Option<&'a Data>;

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub text: String,
    root: Node,
}

#[derive(Clone, Debug, PartialEq)]
enum Node {
    Literal(Data),
    Name(String),
    Member(Box<Node>, String),
    Index(Box<Node>, Box<Node>),
    Not(Box<Node>),
    Binary(&'static str, Box<Node>, Box<Node>),
    Call(String, Vec<Node>),
}

impl std::str::FromStr for Expression {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { text: text.trim().into(), root: parse::parse(text)? })
    }
}

impl Expression {
    pub fn evaluate(&self, lookup: Lookup) -> Result<Data> {
        self.root.evaluate(lookup).map(Cow::into_owned)
    }

    pub fn holds(&self, lookup: Lookup) -> Result<bool> {
        self.root.holds(lookup)
    }
}

impl Node {
    fn holds(&self, lookup: Lookup) -> Result<bool> {
        arithmetic::truth(&*self.evaluate(lookup)?)
    }

    fn evaluate<'a>(&self, lookup: Lookup<'a, '_>) -> Result<Cow<'a, Data>> {
        // Compilers that take a struct apart give the parts names such as `input.uv`.
        if let Some(value) = self.dotted_name().and_then(|name| lookup(&name)) {
            return Ok(Cow::Borrowed(value));
        }
        Ok(Cow::Owned(match self {
            Self::Literal(value) => value.clone(),
            Self::Name(name) => return Err(ExpressionError::UnknownName(name.clone())),
            Self::Member(whole, name) => return part(whole.evaluate(lookup)?, |whole| member(whole, name)),
            Self::Index(whole, index) => {
                let index = index.evaluate(lookup)?;
                return part(whole.evaluate(lookup)?, |whole| item(whole, &index).map(Cow::Borrowed));
            }
            Self::Not(operand) => Data::Bool(!operand.holds(lookup)?),
            Self::Binary("&&", left, right) => Data::Bool(left.holds(lookup)? && right.holds(lookup)?),
            Self::Binary("||", left, right) => Data::Bool(left.holds(lookup)? || right.holds(lookup)?),
            Self::Binary(operator, left, right) => {
                arithmetic::binary(operator, &*left.evaluate(lookup)?, &*right.evaluate(lookup)?)?
            }
            Self::Call(name, arguments) => {
                let arguments = arguments.iter().map(|argument| argument.evaluate(lookup).map(Cow::into_owned));
                functions::call(name, &arguments.collect::<Result<Vec<_>>>()?)?
            }
        }))
    }

    fn dotted_name(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Name(name) => Some(name.into()),
            Self::Member(whole, name) => Some(format!("{}.{name}", whole.dotted_name()?).into()),
            _ => None,
        }
    }
}

/// Takes a part without copying the whole, which may be a large buffer.
fn part<'a>(whole: Cow<'a, Data>, take: impl Fn(&Data) -> Result<Cow<'_, Data>>) -> Result<Cow<'a, Data>> {
    match whole {
        Cow::Borrowed(whole) => take(whole),
        Cow::Owned(whole) => Ok(Cow::Owned(take(&whole)?.into_owned())),
    }
}

fn member<'a>(whole: &'a Data, name: &str) -> Result<Cow<'a, Data>> {
    let items = match whole {
        Data::Struct(members) => {
            return members.iter().find(|member| member.0 == name).map(|member| Cow::Borrowed(&member.1)).ok_or_else(
                || {
                    let names: Vec<&str> = members.iter().map(|member| member.0.as_str()).collect();
                    wrong(format!("there is no member `{name}`; there are: {}", names.join(", ")))
                },
            );
        }
        Data::List(items) => items.as_slice(),
        scalar => std::slice::from_ref(scalar),
    };
    let swizzle = |letters: &str| name.chars().map(|letter| items.get(letters.find(letter)?).cloned()).collect();
    let picked: Option<Vec<Data>> = ["xyzw", "rgba", "stpq"].into_iter().find_map(swizzle);
    let mut picked = picked.ok_or_else(|| wrong(format!("`.{name}` is no part of {}", brief(whole))))?;
    Ok(Cow::Owned(if picked.len() == 1 { picked.remove(0) } else { Data::List(picked) }))
}

fn item<'a>(whole: &'a Data, index: &Data) -> Result<&'a Data> {
    let Data::List(items) = whole else { return Err(wrong(format!("{} has no items", brief(whole)))) };
    let position = match *index {
        Data::Int(index) => usize::try_from(index).ok(),
        Data::Uint(index) => usize::try_from(index).ok(),
        _ => return Err(wrong(format!("an index must be an integer, and {} is not", brief(index)))),
    };
    let is_cut = matches!(items[..], [ref first, .., Data::Text(_)] if !matches!(first, Data::Text(_)));
    let known = &items[..items.len() - usize::from(is_cut)];
    position.and_then(|position| known.get(position)).ok_or_else(|| {
        let which = if is_cut { " that were recorded" } else { "" };
        wrong(format!("index {} is outside the {} items{which}", brief(index), known.len()))
    })
}

fn wrong(message: String) -> ExpressionError {
    ExpressionError::Value(message)
}

fn brief(value: &Data) -> String {
    super::text::data(value, 40)
}
