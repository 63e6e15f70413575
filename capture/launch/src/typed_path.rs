//! Paths as people write them, and as text that reads back.
//!
//! Fields, settings and JSON hold only Unicode, so there a byte that is not UTF-8 is written as `\xE9`.

use crate::os;
use std::env;
use std::path::{Path, PathBuf};

pub fn to_text(path: impl AsRef<Path>) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// What was typed or pasted into a field: [`from_argument`], or that within spaces or quotes, or a `file://` address.
pub fn from_text(text: &str) -> PathBuf {
    if Path::new(text).exists() {
        return text.into();
    }
    let text = text.trim();
    let text = ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text);
    match text.strip_prefix("file://") {
        Some(address) => os::path_of_bytes(unescaped(address, "%")),
        None => from_argument(text),
    }
}

/// Reads [`to_text`], and a `~` that no shell has expanded. A file that has the very name wins.
pub fn from_argument(given: impl AsRef<Path>) -> PathBuf {
    let given = given.as_ref();
    if given.exists() {
        return given.into();
    }
    // An escape that would give UTF-8 is not one of `to_text`'s, and so is a part of the name.
    let bytes = given.to_str().map(|text| unescaped(text, "\\x")).filter(|bytes| str::from_utf8(bytes).is_err());
    expand_home(&bytes.map_or_else(|| given.into(), os::path_of_bytes))
}

pub fn expand_home(path: &Path) -> PathBuf {
    match (path.as_os_str().as_encoded_bytes(), env::home_dir()) {
        // By bytes, as a `Path` would drop a last slash.
        ([b'~', rest @ ..], Some(home)) if matches!(rest, [] | [b'/', ..]) => {
            os::path_of_bytes([home.as_os_str().as_encoded_bytes(), rest].concat())
        }
        _ => path.into(),
    }
}

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn names_a_capture(path: &Path) -> bool {
    extension(path) == "flcap"
}

/// By its name, or by its first bytes if it is there.
pub fn is_capture(path: &Path) -> bool {
    let is_data = path.is_file() && !crate::is_executable(path);
    let mut start = [0; 6];
    let has_signature = is_data
        && std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok()
        && start == *b"\x89FLCAP";
    has_signature || names_a_capture(path)
}

/// Each `mark` with two hexadecimal digits after it becomes that byte.
fn unescaped(text: &str, mark: &str) -> Vec<u8> {
    let mut parts = text.split(mark);
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend(mark.bytes().chain(part.bytes())),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_reads_back_from_each_form() {
        let path = os::path_of_bytes(b"/no/caf\xe9 \xc3\xa9 100%.flcap".into());
        assert_eq!(to_text(&path), r"/no/caf\xE9 é 100%.flcap");
        for text in
            [to_text(&path), format!(" '{}'\n", to_text(&path)), "file:///no/caf%E9%20%C3%A9%20100%25.flcap".into()]
        {
            assert_eq!(from_text(&text), path, "{text}");
        }
    }

    #[test]
    fn only_a_leading_tilde_is_the_home_folder() {
        assert_eq!(to_text(from_text("~/no such/")), format!("{}/no such/", env::home_dir().unwrap().display()));
        for plain in ["~x", "a/~/b", r"a\x20b\x", "rig:~/a"] {
            assert_eq!(from_text(plain), Path::new(plain));
        }
    }
}
