//! One C declaration: a struct's member or a command's parameter.

use vulkan_registry::{Member, MemberContent, Param, ParamContent};

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    pub type_name: String,
    /// The text around the type and the name: `const`, stars, array bounds and bit widths.
    punctuation: String,
    pub length: Option<String>,
    pub optional: bool,
    pub selector: Option<String>,
    pub selection: Option<String>,
    pub structure_type: Option<String>,
}

impl Declaration {
    pub fn of_member(member: &Member) -> Self {
        let mut declaration = Self {
            length: member.altlen.clone().or(member.len.clone()),
            optional: may_be_null(&member.optional, &member.noautovalidity),
            selector: member.selector.clone(),
            selection: member.selection.clone(),
            structure_type: member.values.clone(),
            ..Self::default()
        };
        for content in &member.contents {
            match content {
                MemberContent::Name(name) => declaration.name.clone_from(name),
                MemberContent::Type(name) => declaration.type_name.clone_from(name),
                MemberContent::Text(text) | MemberContent::Enum(text) => declaration.punctuation += text,
                MemberContent::Comment(_) => {}
            }
        }
        declaration
    }

    pub fn of_parameter(parameter: &Param) -> Self {
        let mut declaration = Self {
            length: parameter.altlen.clone().or(parameter.len.clone()),
            optional: may_be_null(&parameter.optional, &parameter.noautovalidity),
            ..Self::default()
        };
        for content in &parameter.contents {
            match content {
                ParamContent::Name(name) => declaration.name.clone_from(name),
                ParamContent::Type(name) => declaration.type_name.clone_from(name),
                ParamContent::Text(text) => declaration.punctuation += text,
            }
        }
        // An array parameter is a pointer in C.
        let bound = declaration.bounds().next().map(str::to_owned);
        if let Some(bound) = bound {
            declaration.length = Some(bound);
            declaration.punctuation = "const *".into();
        }
        declaration
    }

    pub fn stars(&self) -> usize {
        self.punctuation.matches('*').count()
    }

    pub fn is_const(&self) -> bool {
        self.punctuation.contains("const")
    }

    pub fn is_bit_field(&self) -> bool {
        self.punctuation.contains(':')
    }

    /// The bounds of a fixed array, as numbers or names of constants.
    pub fn bounds(&self) -> impl Iterator<Item = &str> {
        self.punctuation.split('[').skip(1).filter_map(|part| part.split(']').next())
    }
}

fn may_be_null(optional: &Option<String>, no_automatic_validity: &Option<String>) -> bool {
    optional.as_deref().is_some_and(|text| text.starts_with("true")) || no_automatic_validity.is_some()
}
