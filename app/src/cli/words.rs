//! From what was typed to the words and values that the grammar takes.

use crate::typed;
use anyhow::anyhow;
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use framelight_launch::typed_path;
use std::ffi::OsString;
use std::path::PathBuf;

const TAKING_LISTS: [&str; 5] = ["--pixel", "--thread", "--task", "--range", "--skip"];
const TAKING_AMOUNTS: [&str; 6] =
    ["--slower-than", "--faster-than", "--slower-than-median", "--keep-last", "--hang-after", "--time-limit"];

/// For a path on this machine.
pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(typed_path::from_argument)
}

/// For a file that is written in any format but a capture's.
pub fn text_output() -> impl TypedValueParser<Value = PathBuf> {
    path().try_map(|path| if typed_path::is_capture(&path) { Err(typed::WOULD_REPLACE_CAPTURE) } else { Ok(path) })
}

/// For a value with a path in it, which need not be UTF-8.
pub fn with_path<T: Clone + Send + Sync + 'static>(
    parse: fn(&str) -> Result<T, &'static str>,
) -> impl TypedValueParser<Value = T> {
    OsStringValueParser::new().try_map(move |value| parse(&typed_path::to_text(value)))
}

/// For a file's contents, as from `"$(cat FILE)"`.
pub fn contents() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|value| framelight_protocol::decode_text(value.as_encoded_bytes()))
}

/// Splits a line as a shell would, whatever its bytes.
pub fn split(line: &[u8]) -> anyhow::Result<Vec<OsString>> {
    // Only ASCII matters to the splitter, so each byte can pass through it as the character of that number.
    let line: String =
        line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).iter().map(|&it| char::from(it)).collect();
    let words = shell_words::split(line.trim_ascii()).map_err(|_| anyhow!("a quote is not closed"))?;
    let restored = |word: String| super::os::word_of_bytes(word.chars().map(|it| it as u8).collect());
    Ok(rejoined(words.into_iter().map(restored)))
}

/// Puts together the values that a shell has split, as in `--pixel 640, 360` and `--slower-than 16.7 ms`.
pub fn rejoined(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<_> = words.collect();
    // A program's own arguments stay as they are, and without `--` nothing marks where they start.
    let has_program = words.get(1).is_some_and(|command| command == "capture" || command == "doctor");
    let end = words.iter().position(|word| word == "--").unwrap_or(if has_program { 0 } else { words.len() });
    let untouched = words.split_off(end);
    let mut joined: Vec<OsString> = Vec::new();
    for word in words {
        let open = flag_and_value(&joined).zip(word.to_str());
        let goes_on = open.is_some_and(|((flag, value), next)| continues(flag, value, next));
        match joined.last_mut().filter(|_| goes_on) {
            Some(value) => value.extend([" ".into(), word]),
            None => joined.push(word),
        }
    }
    [joined, untouched].concat()
}

/// Those at the end of the words.
fn flag_and_value(words: &[OsString]) -> Option<(&str, &str)> {
    let (last, earlier) = words.split_last()?;
    let last = last.to_str()?;
    if last.starts_with("--") { last.split_once('=') } else { Some((earlier.last()?.to_str()?, last)) }
}

fn continues(flag: &str, value: &str, next: &str) -> bool {
    let is_number = |text: &str| text.trim_end_matches(typed::SEPARATORS).parse::<f64>().is_ok();
    if TAKING_AMOUNTS.contains(&flag) {
        return typed::is_unit(next);
    }
    let starts_with_separator = next.strip_prefix(typed::SEPARATORS).is_some_and(|it| it.is_empty() || is_number(it));
    let needs_more = value.ends_with(typed::SEPARATORS) || flag == "--pixel" && value.parse::<u32>().is_ok();
    TAKING_LISTS.contains(&flag) && (starts_with_separator || needs_more && is_number(next))
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn expect(line: &str, words: &[&str]) {
        assert_eq!(super::split(line.as_bytes()).unwrap(), words);
    }

    #[test]
    fn a_value_in_several_words_becomes_one() {
        expect("--pixel 640, 360 7", &["--pixel", "640, 360", "7"]);
        expect("--pixel=640 x 360 x.flcap", &["--pixel=640 x 360", "x.flcap"]);
        expect("--pixel 640 360 --thread 1, 2, 3", &["--pixel", "640 360", "--thread", "1, 2, 3"]);
        expect("--range -1, -0.5 --event 3, 4", &["--range", "-1, -0.5", "--event", "3,", "4"]);
        expect("\u{feff}--pixel 640, --json 'à b'\r", &["--pixel", "640,", "--json", "à b"]);
    }

    #[test]
    fn a_programs_arguments_are_left_alone() {
        expect(
            "f capture --keep-last 2 s -- a --pixel 1 2",
            &["f", "capture", "--keep-last", "2 s", "--", "a", "--pixel", "1", "2"],
        );
        expect("f capture a --pixel 1 2", &["f", "capture", "a", "--pixel", "1", "2"]);
    }
}
