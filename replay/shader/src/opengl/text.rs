//! Makes a driver's GLSL fit for glslang, with each line keeping its number.

use super::Refusal;
use crate::map::Text;

const KNOWS_STD430: &str = "#extension GL_ARB_shader_storage_buffer_object : enable\n";
const DEFAULT_LAYOUT: &str = "#extension GL_EXT_scalar_block_layout : enable\nlayout(std430) uniform;\n";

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

    let enables_includes = |line: &String| directive(line, "extension").is_some_and(|it| it.contains("_include"));
    if lines.iter().any(enables_includes) && lines.iter().any(|line| directive(line, "include").is_some()) {
        return Err(Refusal::Includes);
    }

    // SPIR-V has no layout that is left to the driver, and Zink's is std430. All three words are as long.
    let (text, mut is_in_layout) = (Text::new("", source), false);
    for token in &text.tokens {
        is_in_layout = token.text == "layout" || (is_in_layout && token.text != ")");
        if is_in_layout && matches!(token.text, "shared" | "packed") {
            let start = token.column as usize - 1;
            lines[token.line as usize - 1].replace_range(start..start + token.text.len(), "std430");
        }
    }
    if is_es && number == 300 {
        lines[version_line] = lines[version_line].replacen("300", "310", 1);
    }
    // The macro that glslang adds would choose other code than the driver did.
    for line in &mut lines {
        *line = line.replace("__VERSION__", &number.to_string()).replace("GL_SPIRV", "NO_GL_SPIRV");
    }
    let has_blocks = text.tokens.windows(3).any(|it| it[0].text == "uniform" && it[2].text == "{");
    if has_blocks {
        let extension = if is_es || number >= 430 { "" } else { KNOWS_STD430 };
        lines[version_line] += &format!("\n{extension}{DEFAULT_LAYOUT}#line {}", version_line + 2);
    }
    without_includes(&without_renumbering(lines.iter().map(String::as_str)))
}

/// GL's includes are strings that the program named, and glslang would open files of those names. With the word spoilt,
/// one that is skipped does no harm, and any other is an error, however it is disguised.
fn without_includes(source: &str) -> Result<String, Refusal> {
    let ends_word = |it: char| !(it.is_ascii_alphanumeric() || it == '_');
    let spoil = |word: &str| match word.strip_prefix("include").filter(|rest| rest.chars().all(ends_word)) {
        Some(rest) => format!("includ_{rest}"),
        None => word.into(),
    };
    let spoilt: String = source.split_inclusive(ends_word).map(spoil).collect();
    let joined = spoilt.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    if joined.split(ends_word).any(|word| word == "include") { Err(Refusal::Includes) } else { Ok(spoilt) }
}

/// Engines that join strings give several lines one number.
pub(super) fn without_renumbering<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [if directive(line, "line").is_some() { "" } else { line }, "\n"]).collect()
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)
}

#[test]
fn lines_keep_their_numbers() {
    let source =
        "// first\n#version 300 es\n#line 40\nlayout(shared) uniform A { int packed; };\nint v = __VERSION__;\n";
    let (head, rest) = ("// first\n#version 310 es\n", "\nlayout(std430) uniform A { int packed; };\nint v = 300;\n");
    assert_eq!(for_glslang(source), Ok(format!("{head}{DEFAULT_LAYOUT}#line 3\n{rest}")));
}

#[test]
fn old_versions_the_compatibility_profile_and_includes_are_refused() {
    assert_eq!(for_glslang("void main() {}"), Err(Refusal::TooOld("110".into())));
    assert_eq!(for_glslang("#version 100\n"), Err(Refusal::TooOld("ES 100".into())));
    assert_eq!(for_glslang("# version 150 core\n"), Err(Refusal::TooOld("150".into())));
    assert_eq!(for_glslang("#version 450 compatibility\n"), Err(Refusal::Compatibility));
    let includes = "#version 450\n#extension GL_ARB_shading_language_include : require\n# include \"/a\"\n";
    assert_eq!(for_glslang(includes), Err(Refusal::Includes));
}

#[test]
fn no_include_reaches_glslang() {
    for text in ["#if 0\n#include <a>\n#endif\n", "/**/#include\"/a\"\n"] {
        let source = format!("#version 450\n{text}");
        assert_eq!(for_glslang(&source), Ok(source.replace("include", "includ_")));
    }
    assert_eq!(for_glslang("#version 450\n#inc\\\nlude \"/a\"\n"), Err(Refusal::Includes));
    assert_eq!(for_glslang("#version 450\nint included;\n"), Ok("#version 450\nint included;\n".into()));
}
