//! The capture key and its name.

use crate::Error;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A key with modifiers, written like `F12` or `Ctrl+Shift+P`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    name: String,
    pub(crate) keysym: u32,
    pub(crate) ctrl: bool,
    pub(crate) shift: bool,
    pub(crate) alt: bool,
}

const KEYSYM_F1: u32 = 0xffbe;
const NAMED_KEYSYMS: [(&str, u32); 9] = [
    ("Print", 0xff61),
    ("Pause", 0xff13),
    ("ScrollLock", 0xff14),
    ("Insert", 0xff63),
    ("Delete", 0xffff),
    ("Home", 0xff50),
    ("End", 0xff57),
    ("PageUp", 0xff55),
    ("PageDown", 0xff56),
];

impl Default for Key {
    fn default() -> Self {
        Self { name: "F12".into(), keysym: KEYSYM_F1 + 11, ctrl: false, shift: false, alt: false }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bad = || Error::BadKey(text.into());
        let lower = text.to_ascii_lowercase();
        let mut parts = lower.rsplit('+').map(str::trim);
        let (name, keysym) = parts.next().and_then(name_and_keysym).ok_or_else(bad)?;
        let mut key = Self { name, keysym, ..Self::default() };
        for modifier in parts {
            match modifier {
                "ctrl" | "control" => key.ctrl = true,
                "shift" => key.shift = true,
                "alt" => key.alt = true,
                _ => return Err(bad()),
            }
        }
        Ok(key)
    }
}

fn name_and_keysym(lower: &str) -> Option<(String, u32)> {
    if let [character] = lower.as_bytes() {
        return character.is_ascii_alphanumeric().then(|| (lower.to_ascii_uppercase(), u32::from(*character)));
    }
    if let Some(number @ 1..=24) = lower.strip_prefix('f').and_then(|digits| digits.parse::<u32>().ok()) {
        return Some((format!("F{number}"), KEYSYM_F1 + number - 1));
    }
    let (name, keysym) = NAMED_KEYSYMS.iter().find(|(name, _)| name.eq_ignore_ascii_case(lower))?;
    Some(((*name).into(), *keysym))
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (held, prefix) in [(self.ctrl, "Ctrl+"), (self.shift, "Shift+"), (self.alt, "Alt+")] {
            if held {
                formatter.write_str(prefix)?;
            }
        }
        formatter.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_the_keysyms_of_the_x_protocol() {
        for (text, shown, keysym) in
            [("f12", "F12", 0xffc9), ("shift + CTRL+p", "Ctrl+Shift+P", 0x70), ("print", "Print", 0xff61)]
        {
            let key: Key = text.parse().unwrap();
            assert_eq!((key.to_string().as_str(), key.keysym), (shown, keysym));
        }
        for bad in ["", "F0", "F25", "Ctrl+", "Hyper+A", "é"] {
            assert!(bad.parse::<Key>().is_err(), "{bad}");
        }
    }
}
