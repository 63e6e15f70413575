//! Colours shader source, one line at a time. One small lexer serves GLSL, HLSL, Slang, WGSL and SPIR-V, so that only
//! the lines on screen cost anything.

use super::theme::{self, Colors};
use egui::text::{LayoutJob, TextFormat};
use std::ops::Range;

const KEYWORDS: &str = "alias attribute break buffer case cbuffer centroid coherent const continue continuing default \
    discard do else false flat fn for groupshared highp if import in inline inout invariant layout let loop lowp \
    mediump namespace noperspective out override precise precision readonly register restrict return shared smooth \
    static struct switch true typedef uniform var varying volatile while writeonly";
const TYPES: &str = "array atomic bool double f16 f32 f64 float half i32 int ptr sampler u32 uint void";
/// Types that go on with a size, as in `vec3f`, `float4x4` and `sampler2D`.
const SIZED_TYPES: &str = "vec ivec uvec bvec dvec mat dmat float half int uint bool sampler isampler usampler image \
    iimage uimage texture Texture RWTexture";

/// In bytes. A minified shader or a table of constants may be one line, too long to colour for each picture.
const LONGEST_LINE: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Plain,
    Keyword,
    Type,
    Function,
    Literal,
    Comment,
}

/// A text cut into lines, each knowing whether it starts inside a block comment.
pub struct Source {
    text: String,
    lines: Vec<(Range<usize>, bool)>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let text = text.replace('\t', "    ");
        let mut lines = Vec::new();
        let (mut start, mut in_comment) = (0, false);
        for line in text.split_inclusive('\n') {
            lines.push((start..start + line.trim_end().len(), in_comment));
            if in_comment || line.contains("/*") {
                in_comment = scan(line, in_comment, |_, _| {});
            }
            start += line.len();
        }
        Self { text, lines }
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = &str> {
        self.lines.iter().map(|(range, _)| &self.text[range.clone()])
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.lines[line].0.clone()]
    }

    pub fn layout(&self, line: usize, colors: &Colors) -> LayoutJob {
        let mut job = LayoutJob::default();
        let (shown, rest) = self.line(line).split_at(self.line(line).floor_char_boundary(LONGEST_LINE));
        append_line(&mut job, shown, self.lines[line].1, colors);
        if !rest.is_empty() {
            job.append(
                &format!(" … and {} bytes", rest.len()),
                0.0,
                TextFormat::simple(theme::code_font(), colors.weak),
            );
        }
        job
    }
}

/// A whole text, character for character, as an editor needs it.
pub fn layout_all(text: &str, colors: &Colors) -> LayoutJob {
    let mut job = LayoutJob::default();
    text.split_inclusive('\n').fold(false, |in_comment, line| append_line(&mut job, line, in_comment, colors));
    job
}

fn append_line(job: &mut LayoutJob, line: &str, in_comment: bool, colors: &Colors) -> bool {
    scan(line, in_comment, |text, token| {
        let color = match token {
            Token::Plain => colors.text,
            Token::Keyword => colors.code.keyword,
            Token::Type => colors.code.kind,
            Token::Function => colors.code.function,
            Token::Literal => colors.code.number,
            Token::Comment => colors.code.comment,
        };
        job.append(text, 0.0, TextFormat::simple(theme::code_font(), color));
    })
}

/// Hands each token of a line to `emit`, and says whether the line ends inside a block comment.
fn scan<'a>(mut rest: &'a str, mut in_comment: bool, mut emit: impl FnMut(&'a str, Token)) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let tail = &rest[first.len_utf8()..];
        let run = |goes_on: &dyn Fn(char) -> bool| first.len_utf8() + tail.find(|c| !goes_on(c)).unwrap_or(tail.len());
        let (length, token) = if in_comment {
            let end = rest.find("*/");
            in_comment = end.is_none();
            (end.map_or(rest.len(), |end| end + 2), Token::Comment)
        } else if rest.starts_with("/*") {
            in_comment = true;
            (2, Token::Comment)
        } else if rest.starts_with("//") {
            (rest.len(), Token::Comment)
        } else if first == '"' {
            (tail.find('"').map_or(rest.len(), |end| end + 2), Token::Literal)
        } else if first == '#' || first == '@' {
            (run(&is_word), Token::Keyword)
        } else if first == '%' {
            (run(&is_word), Token::Plain)
        } else if first.is_ascii_digit() {
            (run(&|c| is_word(c) || c == '.'), Token::Literal)
        } else if is_word(first) {
            let length = run(&is_word);
            (length, classify(&rest[..length], rest[length..].starts_with('(')))
        } else {
            (run(&|c| c == ' '), Token::Plain)
        };
        emit(&rest[..length], token);
        rest = &rest[length..];
    }
    in_comment
}

fn classify(word: &str, called: bool) -> Token {
    let is_size = |size: &str| size.starts_with(|c: char| c.is_ascii_digit()) || size.starts_with("Cube");
    if KEYWORDS.split(' ').any(|keyword| keyword == word) {
        Token::Keyword
    } else if TYPES.split(' ').any(|name| name == word)
        || SIZED_TYPES.split(' ').any(|stem| word.strip_prefix(stem).is_some_and(is_size))
    {
        Token::Type
    } else if called || word.strip_prefix("Op").is_some_and(|rest| rest.starts_with(char::is_uppercase)) {
        Token::Function
    } else {
        Token::Plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_words_apart() {
        let mut tokens = Vec::new();
        scan("const vec3 material = mix(é, 1.5); // if", false, |text, token| {
            if token != Token::Plain {
                tokens.push((text, token));
            }
        });
        let expected = [
            ("const", Token::Keyword),
            ("vec3", Token::Type),
            ("mix", Token::Function),
            ("1.5", Token::Literal),
            ("// if", Token::Comment),
        ];
        assert_eq!(tokens, expected);
    }

    #[test]
    fn block_comments_span_lines() {
        let source = Source::new("a /* b\r\nc\n*/ d // /*\ne");
        assert_eq!(source.lines().collect::<Vec<_>>(), ["a /* b", "c", "*/ d // /*", "e"]);
        assert_eq!(source.lines.iter().map(|line| line.1).collect::<Vec<_>>(), [false, true, true, false]);
    }
}
