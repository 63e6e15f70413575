//! glslang 12 writes a character outside ASCII over its neighbours, which can leave a module invalid. So it is given
//! such characters, in comments and in the names of files, as `@u0000e9`.

use super::{Compiled, Diagnostic, finish};
use crate::module::literal;
use crate::{Module, SourceFile};
use spirv::Op;

const MARK: &str = "@u";
const DIGITS: usize = 6;

/// `compile` sees only ASCII, and its module and messages have the real text again.
pub(super) fn around(
    files: &[SourceFile],
    compile: impl FnOnce(&[SourceFile]) -> Result<Compiled, Vec<Diagnostic>>,
) -> Result<Compiled, Vec<Diagnostic>> {
    let files: Vec<_> =
        files.iter().map(|it| SourceFile { name: spelled(&it.name), text: spelled(&it.text) }).collect();
    let Compiled { module, warnings } = compile(&files).map_err(restored_messages)?;
    Ok(Compiled { module: restored_module(&module), warnings: restored_messages(warnings) })
}

pub(crate) fn restored_module(module: &Module) -> Module {
    finish::rewrite(module, |instruction| {
        let start = match instruction.op? {
            Op::SourceContinued => 0,
            Op::String => 1,
            Op::Source if instruction.operands.len() > 3 => 3,
            _ => return None,
        };
        Some([instruction.operands.get(..start)?, &literal(&restored(&instruction.string(start)))].concat())
    })
}

pub(crate) fn spelled(text: &str) -> String {
    let mut ascii = String::new();
    for character in text.trim_start_matches('\u{feff}').chars() {
        if character.is_ascii() {
            ascii.push(character);
        } else {
            ascii += &format!("{MARK}{:0DIGITS$x}", u32::from(character));
        }
    }
    ascii
}

pub(crate) fn restored(text: &str) -> String {
    let mut parts = text.split(MARK);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let character = part.get(..DIGITS).and_then(|it| char::from_u32(u32::from_str_radix(it, 16).ok()?));
        match character.filter(|it| !it.is_ascii()) {
            Some(character) => text + character.encode_utf8(&mut [0; 4]) + &part[DIGITS..],
            None => text + MARK + part,
        }
    })
}

fn restored_messages(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    for Diagnostic { place, message, .. } in &mut diagnostics {
        *message = restored(message);
        place.iter_mut().for_each(|(name, _)| *name = restored(name));
    }
    diagnostics
}

#[test]
fn any_text_is_spelled_in_ascii_and_comes_back() {
    let text = "// café 空 🙂 me@unit @u000041";
    assert!(spelled(text).is_ascii());
    assert_eq!(restored(&spelled(text)), text);
}
