//! Makes a driver's GLSL fit for glslang, without moving a line.

use super::Refusal;
use crate::map::{Text, Token};

pub(super) fn for_glslang(source: &str) -> Result<String, Refusal> {
    let source = source.trim_start_matches('\u{feff}');
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let stated = lines.iter().enumerate().find_map(|(index, line)| Some((index, directive(line, "version")?)));
    let (version_line, words) = stated.unwrap_or((0, "110"));
    let mut words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (number, profile) = (words.next().and_then(|it| it.parse::<u32>().ok()).unwrap_or(110), words.next());
    let is_es = profile == Some("es") || number == 100;
    match (number, profile) {
        (..300, _) if is_es => return Err(Refusal::TooOld(format!("ES {number}"))),
        (..330, _) if !is_es => return Err(Refusal::TooOld(number.to_string())),
        (_, Some("compatibility")) => return Err(Refusal::Compatibility),
        _ => {}
    }

    // SPIR-V has no layout that is left to the driver, and Mesa's is std140. All three words are as long.
    let (text, mut is_in_layout) = (Text::new("", source), false);
    for token in &text.tokens {
        is_in_layout = token.text == "layout" || (is_in_layout && token.text != ")");
        if is_in_layout && matches!(token.text, "shared" | "packed") {
            let start = token.column as usize - 1;
            lines[token.line as usize - 1].replace_range(start..start + token.text.len(), "std140");
        }
    }
    let has_storage = number >= if is_es { 310 } else { 430 };
    for token in storage_without_layout(&text).iter().rev().filter(|_| has_storage) {
        lines[token.line as usize - 1].insert_str(token.column as usize - 1, "layout(std140) ");
    }
    if is_es && number == 300 {
        lines[version_line] = lines[version_line].replacen("300", "310", 1);
    }
    let line = |line: &String| match directive(line, "line") {
        Some(_) => "\n".into(),
        // The macro that glslang adds would choose other code than the driver did.
        None => line.replace("__VERSION__", &number.to_string()).replace("GL_SPIRV", "NO_GL_SPIRV") + "\n",
    };
    Ok(lines.iter().map(line).collect())
}

/// The word `buffer` of each such block, to which glslang would give std430.
fn storage_without_layout<'a>(text: &Text<'a>) -> Vec<Token<'a>> {
    let mut found = Vec::new();
    for statement in text.tokens.split(|token| token.text == ";") {
        let Some(at) = statement.iter().position(|token| token.text == "buffer") else { continue };
        let has_layout = statement.iter().any(|it| matches!(it.text, "std140" | "std430" | "shared" | "packed"));
        match statement.get(at + 2) {
            None if has_layout => break,
            Some(next) if next.text == "{" && !has_layout => found.push(statement[at]),
            _ => {}
        }
    }
    found
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)
}

#[test]
fn lines_stay_where_they_are() {
    let source =
        "// first\n#version 300 es\n#line 40\nlayout(shared) uniform A { int packed; };\nint v = __VERSION__;\n";
    let wanted = "// first\n#version 310 es\n\nlayout(std140) uniform A { int packed; };\nint v = 300;\n";
    assert_eq!(for_glslang(source).as_deref(), Ok(wanted));
}

#[test]
fn storage_with_no_layout_gets_the_drivers() {
    let source = "#version 430\nlayout(binding = 1) buffer A { float a[]; };\nlayout(std430) buffer B { int b; };\n";
    assert_eq!(for_glslang(source), Ok(source.replace("buffer A", "layout(std140) buffer A")));
    let with_default = "#version 430\nlayout(std430) buffer;\nbuffer A { float a[]; };\n";
    assert_eq!(for_glslang(with_default).as_deref(), Ok(with_default));
}

#[test]
fn old_versions_and_the_compatibility_profile_are_refused() {
    assert_eq!(for_glslang("void main() {}"), Err(Refusal::TooOld("110".into())));
    assert_eq!(for_glslang("#version 100\n"), Err(Refusal::TooOld("ES 100".into())));
    assert_eq!(for_glslang("# version 150 core\n"), Err(Refusal::TooOld("150".into())));
    assert_eq!(for_glslang("#version 450 compatibility\n"), Err(Refusal::Compatibility));
}
