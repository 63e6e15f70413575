//! One call, and the state that it ran with.

use crate::{Bytes, EventKind, EventRef, ImageRef, Link, ShaderId};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub at: EventRef,
    pub kind: EventKind,
    pub call: String,
    pub labels: Vec<String>,
    /// In a crash dump.
    pub progress: Option<crate::EventProgress>,
    /// By their Vulkan names.
    pub arguments: Vec<Field>,
    /// One field for each section, named in snake case. It is empty outside a pass, except at a dispatch.
    pub state: Vec<Field>,
    /// The shaders that a draw or dispatch ran.
    pub shaders: Vec<ShaderId>,
    /// What it draws or copies to, colour before depth; at a present, what is shown.
    pub outputs: Vec<ImageRef>,
    /// The textures, input attachments and copy sources that it reads.
    pub inputs: Vec<ImageRef>,
    pub gl: Option<crate::GlInspection>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub value: Value,
}

impl Field {
    pub fn new(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

/// An argument, a piece of state, or a shader's variable. `Display` gives it on one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// A null pointer or handle.
    Null,
    Bool(bool),
    Uint(u64),
    Int(i64),
    Float(f32),
    Double(f64),
    Text(String),
    /// An enumerant's name.
    Enum(String),
    /// The names of the bits that are set.
    Flags(Vec<String>),
    Handle(Link),
    /// A link to the shader list.
    Shader(ShaderId),
    /// The first bytes of an untyped array that is `length` long.
    Bytes {
        start: Bytes,
        length: u64,
    },
    /// Also a vector; a matrix is an array of its columns.
    Array(#[serde(deserialize_with = "crate::nesting::limited")] Vec<Value>),
    /// `name` is its type's, or a short caption. It may be empty. The fields' names are unique.
    Struct {
        name: String,
        #[serde(deserialize_with = "crate::nesting::limited")]
        fields: Vec<Field>,
    },
    /// Why the value is not known.
    Missing(String),
}

impl Value {
    pub fn structure(name: impl Into<String>, fields: Vec<Field>) -> Self {
        Self::Struct { name: name.into(), fields }
    }

    /// A struct's field.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Struct { fields, .. } => fields.iter().find(|field| field.name == name).map(|field| &field.value),
            _ => None,
        }
    }

    /// Whether it reads well on one line: anything but a struct, or an array that is long or holds more than numbers.
    pub fn is_leaf(&self) -> bool {
        let is_number = |value: &Value| {
            matches!(value, Self::Bool(_) | Self::Uint(_) | Self::Int(_) | Self::Float(_) | Self::Double(_))
        };
        match self {
            Self::Struct { fields, .. } => fields.is_empty(),
            Self::Array(items) => items.len() <= 8 && items.iter().all(is_number),
            _ => true,
        }
    }
}

macro_rules! values_from {
    ($($source:ty => $variant:ident,)*) => {
        $(impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        })*
    };
}

values_from! {
    bool => Bool,
    u32 => Uint,
    u64 => Uint,
    i32 => Int,
    i64 => Int,
    f32 => Float,
    f64 => Double,
    &str => Text,
    String => Text,
    Link => Handle,
    Vec<Value> => Array,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Uint(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Text(text) | Self::Enum(text) => f.write_str(text),
            Self::Flags(names) if names.is_empty() => f.write_str("0"),
            Self::Flags(names) => f.write_str(&names.join(" | ")),
            Self::Handle(link) => write!(f, "{link}"),
            Self::Shader(shader) => write!(f, "Shader {shader}"),
            Self::Bytes { start, length } => {
                write!(f, "{length} bytes:")?;
                start.iter().take(32).try_for_each(|byte| write!(f, " {byte:02x}"))?;
                f.write_str(if *length > 32 { " …" } else { "" })
            }
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str("]")
            }
            Self::Struct { fields, .. } => {
                f.write_str("{")?;
                for (index, field) in fields.iter().enumerate() {
                    write!(f, "{}{}: {}", if index == 0 { "" } else { ", " }, field.name, field.value)?;
                }
                f.write_str("}")
            }
            Self::Missing(reason) => write!(f, "({reason})"),
        }
    }
}
