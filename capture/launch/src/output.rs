//! Turns what a program writes to its terminal into plain lines.

use std::io::{BufRead, BufReader, Read};

const LONGEST_LINE_BYTES: u64 = 16 << 10;

/// Runs until the stream ends.
pub(crate) fn read_lines(stream: impl Read, mut deliver: impl FnMut(String)) {
    let mut reader = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        // A terminal ends with an error, which may follow a last line that has no line feed.
        let result = reader.by_ref().take(LONGEST_LINE_BYTES).read_until(b'\n', &mut line);
        if !line.is_empty() {
            deliver(plain(&String::from_utf8_lossy(&line)));
        }
        if !matches!(result, Ok(1..)) {
            return;
        }
    }
}

fn plain(line: &str) -> String {
    // A carriage return writes over the line, as progress bars do.
    let shown = line.trim_end_matches(['\r', '\n']).rsplit('\r').next().unwrap_or_default();
    let mut text = String::with_capacity(shown.len());
    let mut characters = shown.chars();
    while let Some(character) = characters.next() {
        if character == '\x1b' {
            match characters.next() {
                Some('[') => _ = characters.find(|end| ('@'..='~').contains(end)),
                Some(']') => _ = characters.find(|end| matches!(end, '\x07' | '\\')),
                _ => {}
            }
        } else if character == '\t' || !character.is_control() {
            text.push(character);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_and_overwritten_text_are_dropped() {
        let mut lines = Vec::new();
        super::read_lines(&b"\x1b[1;31mred\x1b[0m\r\n10%\r99%\r\nbad \xff"[..], |line| lines.push(line));
        assert_eq!(lines, ["red", "99%", "bad \u{fffd}"]);
    }
}
