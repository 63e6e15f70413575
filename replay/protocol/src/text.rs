//! Text from outside: reading it from a file's bytes, and keeping it from acting where it is shown.

use std::borrow::Cow;

/// A text file's contents, with line feeds. It is in the encoding of its byte order mark, or UTF-8, or else Latin-1.
pub fn decode_text(bytes: &[u8]) -> String {
    let unmarked = if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    unmarked.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// Spells out, as `\u001b`, each character that steers a terminal or reorders a line. Tabs and line ends stay.
/// JSON keeps its meaning, as it has such characters only in strings, and this is its own escape for them.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if steers(character) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// [`inert`], for a name that must not break its line or its row.
pub fn one_line(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

/// [`one_line`], and no formula to a spreadsheet, even to one that takes a semicolon for the end of a cell.
pub fn spreadsheet_text(text: &str) -> String {
    let guarded = |part: &str| match part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
        true => format!("'{part}"),
        false => part.into(),
    };
    one_line(text).split(';').map(guarded).collect::<Vec<_>>().join(";")
}

/// A name as one field of CSV.
pub fn csv_cell(text: &str) -> String {
    let text = spreadsheet_text(text);
    if text.contains([',', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// The controls, Unicode's `Bidi_Control` characters, and its separators of lines and paragraphs.
fn steers(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}// é\r\nx".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["// é\nx".as_bytes(), "\u{feff}// é\r\nx".as_bytes(), b"// \xe9\nx", b"// \xe9\rx", &utf16] {
            assert_eq!(decode_text(bytes), "// é\nx");
        }
    }

    #[test]
    fn what_steers_is_spelled_out() {
        assert_eq!(inert("\x1b[2J\u{9b}\u{202e}\r\x7f é\t\r\n"), "\\u001b[2J\\u009b\\u202e\\u000d\\u007f é\t\n");
    }

    #[test]
    fn a_name_stays_one_cell_and_no_formula() {
        let names = ["sky", "a, \"b\"", "=1+1", "\t@a", "a;-b\n+c"];
        assert_eq!(names.map(csv_cell), ["sky", "\"a, \"\"b\"\"\"", "'=1+1", "' @a", "a;'-b +c"]);
    }
}
