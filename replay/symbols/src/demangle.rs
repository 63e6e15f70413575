//! Names as the source has them.

use cpp_demangle::DemangleOptions;
use std::fmt;

/// A mangled name refers back to its own parts, so a short one can stand for gigabytes.
const LONGEST_NAME: usize = 64 << 10;

/// A name that refuses to grow past the limit.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        (self.0.len() + text.len() <= LONGEST_NAME).then(|| self.0.push_str(text)).ok_or(fmt::Error)
    }
}

/// A Rust or C++ name, without its hash or its parameters. `None` if it is not mangled, or is too long.
pub fn demangle(name: &str) -> Option<String> {
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return Some(format!("{rust:#}"));
    }
    // The demangler also takes the code of a type, and so would make `float` of a C function `f`.
    let mangled = Some(without_suffix(name)).filter(|name| name.starts_with("_Z"))?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut demangled = Bounded(String::new());
    cpp_demangle::Symbol::new(mangled).ok()?.structured_demangle(&mut demangled, &options).ok()?;
    Some(demangled.0)
}

/// An optimiser's copies and parts of `draw` are `draw.constprop.0`, `draw.cold` and so on. A version follows an `@`.
pub fn without_suffix(name: &str) -> &str {
    name.split(['.', '@']).next().filter(|start| !start.is_empty()).unwrap_or(name)
}

/// DWARF may have a function's own name without its class or namespace, and then its symbol says more. But a linker
/// also gives functions that have the same code one symbol.
pub fn is_fuller_name(symbol: &str, name: &str) -> bool {
    let own = name.split('<').next().unwrap_or(name);
    let is_closure = own.starts_with("{closure") && symbol.contains("{closure");
    let mut after_scopes = symbol.split("::").skip(1);
    is_closure || after_scopes.any(|part| part.split('<').next() == Some(own))
}

#[test]
fn only_mangled_names_change() {
    assert_eq!(demangle("_ZN6engine4Mesh4drawEi.cold").unwrap(), "engine::Mesh::draw");
    assert_eq!(demangle("_ZN4game6render17h0123456789abcdefE").unwrap(), "game::render");
    assert_eq!(demangle("_RNvCs1234_4game6render").unwrap(), "game::render");
    assert_eq!(demangle("f"), None);
}

#[test]
fn a_name_that_doubles_with_each_part_is_left_mangled() {
    // `S0_` is the template `p`, and each argument is a `p` of the one before, twice.
    let name = |parts: u32| {
        let earlier = (1..parts).filter_map(|part| char::from_digit(part, 36)).map(|digit| digit.to_ascii_uppercase());
        let arguments: String = earlier.map(|digit| format!("S0_IS{digit}_S{digit}_E")).collect();
        format!("_Z1fI1pIiiE{arguments}Evv")
    };
    assert_eq!(demangle(&name(2)).unwrap().replace(' ', ""), "f<p<int,int>,p<p<int,int>,p<int,int>>>");
    assert_eq!(demangle(&name(16)), None);
}
