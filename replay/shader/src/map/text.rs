//! What a source file's text tells without being compiled: its words, its `#line` directives, and how far each
//! declaration reaches. It serves every language with braces.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    /// A word, or any other one character.
    pub text: &'a str,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }
}

pub(crate) struct Text<'a> {
    /// Without comments and directives.
    pub tokens: Vec<Token<'a>>,
    /// Those of directives too.
    pub words: HashSet<&'a str>,
    pub line_count: u32,
    renumberings: Vec<Renumbering<'a>>,
}

/// What a `#line` says of the lines after it.
struct Renumbering<'a> {
    first_line: u32,
    number: u32,
    file: &'a str,
}

impl<'a> Text<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        let renumberings = vec![Renumbering { first_line: 1, number: 1, file: name }];
        let mut read = Self { tokens: Vec::new(), words: HashSet::new(), line_count: 0, renumberings };
        let (mut in_comment, mut in_directive) = (false, false);
        for line in text.lines() {
            read.line_count += 1;
            let directive = line.trim_start().strip_prefix('#').filter(|_| !in_comment);
            read.renumberings.extend(directive.and_then(|directive| read.renumbering(directive)));
            in_directive |= directive.is_some();
            in_comment = read.scan(line, in_comment, in_directive);
            in_directive &= line.ends_with('\\');
        }
        read
    }

    fn renumbering(&self, directive: &'a str) -> Option<Renumbering<'a>> {
        let number = directive.trim_start().strip_prefix("line")?.split_whitespace().next()?.parse().ok()?;
        let file = directive.split('"').nth(1).unwrap_or(self.renumberings.last()?.file);
        Some(Renumbering { first_line: self.line_count + 1, number, file })
    }

    /// Says whether the line ends inside a comment.
    fn scan(&mut self, line: &'a str, mut in_comment: bool, in_directive: bool) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next() {
            let length = if in_comment {
                let Some(end) = rest.find("*/") else { break };
                in_comment = false;
                end + 2
            } else if rest.starts_with("//") {
                break;
            } else if rest.starts_with("/*") {
                in_comment = true;
                2
            } else {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
                let (text, column) = (&rest[..length], (line.len() - rest.len()) as u32 + 1);
                self.words.extend(is_word(first).then_some(text));
                self.tokens.extend((!in_directive).then_some(Token { text, line: self.line_count, column }));
                length
            };
            rest = rest[length..].trim_start();
        }
        in_comment
    }

    /// The line of this text that a compiler knew by this file name and number. Where `#line` gives two lines one
    /// number, it is the later: what comes first is a preamble.
    pub fn line_known_as(&self, file: &str, number: u32) -> Option<u32> {
        let mut end = self.line_count + 1;
        self.renumberings.iter().rev().find_map(|part| {
            let end = std::mem::replace(&mut end, part.first_line - 1);
            let line = number.checked_sub(part.number)?.checked_add(part.first_line)?;
            (part.file == file && line < end).then_some(line)
        })
    }

    pub fn has_part_named(&self, file: &str) -> bool {
        self.renumberings.iter().any(|part| part.file == file)
    }

    pub fn first_token_from(&self, line: u32) -> usize {
        self.tokens.partition_point(|token| token.line < line)
    }

    pub fn line(&self, line: u32) -> &[Token<'a>] {
        &self.tokens[self.first_token_from(line)..self.first_token_from(line.saturating_add(1))]
    }

    /// For each local's name, the line of each declaration and the lines on which that is in scope.
    pub fn declarations(&self) -> HashMap<&'a str, Vec<(u32, RangeInclusive<u32>)>> {
        let tokens = &self.tokens;
        let (mut open, mut around, mut closers) = (Vec::new(), Vec::new(), HashMap::new());
        for (index, token) in tokens.iter().enumerate() {
            around.push(open.last().copied());
            match token.text {
                "{" | "(" => open.push(index),
                "}" | ")" => closers.extend(open.pop().map(|opener| (opener, index))),
                _ => {}
            }
        }
        let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
        let last_line = |opener: usize| closers.get(&opener).map(|&closer| tokens[closer].line);
        let reach = |index: usize| {
            let (opener, line) = (around[index]?, tokens[index].line);
            let (before, is_in_block) = (tokens[index.checked_sub(1)?], text(opener) == "{");
            let follows_type = before.is_name() && !["return", "else", "case", "do"].contains(&before.text);
            let is_in_list = before.text == "," && is_in_block && ["=", ";"].contains(&text(index + 1));
            if !tokens[index].is_name() || !(follows_type || is_in_list) {
                return None;
            }
            if is_in_block {
                let end = last_line(opener)?;
                return Some((line + 1).min(end)..=end);
            }
            // In the head of a loop or a function.
            let body = Some(closers.get(&opener)? + 1).filter(|&next| text(next) == "{");
            Some(line..=last_line(body.or(around[opener])?)?)
        };
        let mut found = HashMap::<_, Vec<_>>::new();
        for (token, lines) in tokens.iter().enumerate().filter_map(|(index, token)| Some((token, reach(index)?))) {
            found.entry(token.text).or_default().push((token.line, lines));
        }
        found
    }
}
