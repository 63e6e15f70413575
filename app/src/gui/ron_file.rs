//! The RON files that hold settings, layouts and profiles. People edit them, and other releases share them.

use ron::value::RawValue;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserializer as _, Serialize};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot read {path}: line {}, column {}: {}", cause.span.end.line, cause.span.end.col, cause.code)]
    Broken { path: PathBuf, cause: Box<ron::error::SpannedError> },
    #[error("{0}. It is not written over; mend or delete it")]
    Kept(Box<Self>),
    #[error("cannot save {path}: {cause}")]
    Save { path: PathBuf, cause: io::Error },
}

/// A file that is missing or empty has no value.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    Ok(read(path)?.map(|(value, _)| value))
}

/// Replaces the file whole or not at all, and never one that cannot be read. Fields that this release does not know
/// are kept; a field that is left out of `value`'s RON would count as one, so none may be skipped.
pub fn save<T: Serialize + DeserializeOwned>(path: &Path, value: &T) -> Result<(), Error> {
    let old = read::<T>(path).map_err(|error| Error::Kept(error.into()))?.map(|(_, text)| text).unwrap_or_default();
    let new = ron::ser::to_string_pretty(value, Default::default()).map_err(io::Error::other);
    new.and_then(|new| framelight_launch::write_settings(path, (with_unknown_fields(&new, &old, "") + "\n").as_bytes()))
        .map_err(|cause| Error::Save { path: path.into(), cause })
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<(T, String)>, Error> {
    let text = match fs::read(path) {
        Ok(bytes) => framelight_protocol::decode_text(&bytes),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
        Err(cause) => return Err(Error::Read { path: path.into(), cause }),
    };
    if text.trim().is_empty() {
        return Ok(None);
    }
    let value = ron::from_str(&text).map_err(|cause| Error::Broken { path: path.into(), cause: cause.into() })?;
    Ok(Some((value, text)))
}

/// `new`, with each field of `old` that it lacks, in the structs within it too.
fn with_unknown_fields(new: &str, old: &str, indent: &str) -> String {
    let Some((fields, old_fields)) = fields_of(new).filter(|_| new.starts_with('(')).zip(fields_of(old)) else {
        return new.into();
    };
    let inner = format!("{indent}    ");
    let known = fields.iter().map(|(name, value)| {
        let old = old_fields.iter().find(|old| old.0 == *name).map_or("", |old| old.1);
        (name, with_unknown_fields(value, old, &inner))
    });
    let unknown = old_fields.iter().filter(|old| fields.iter().all(|new| new.0 != old.0));
    let all = known.chain(unknown.map(|(name, value)| (name, value.to_string())));
    format!("(\n{}{indent})", all.map(|(name, value)| format!("{inner}{name}: {value},\n")).collect::<String>())
}

/// A struct's names, each with its value as it is written.
fn fields_of(text: &str) -> Option<Vec<(String, &str)>> {
    struct Fields;

    impl<'a> Visitor<'a> for Fields {
        type Value = Vec<(String, &'a str)>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a struct")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut fields = Vec::new();
            while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
                fields.push((name, value.trim().get_ron()));
            }
            Ok(fields)
        }
    }

    ron::Deserializer::from_str(text).ok()?.deserialize_any(Fields).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gui::settings::Settings;
    use framelight_launch::{FrameEnd, Profile};

    const SETTINGS: &str = include_str!("../../../tests/settings/0.1-settings.ron");
    const PROFILE: &str = include_str!("../../../tests/settings/0.1-profile.ron");

    fn file_with(bytes: impl AsRef<[u8]>) -> tempfile::TempPath {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Whether each field of `old` is in `new`, with the same value.
    fn has_all_of(new: &str, old: &str) -> bool {
        let bare = |text: &str| text.split_whitespace().collect::<String>();
        match fields_of(new).zip(fields_of(old)) {
            Some((new, old)) => old.iter().all(|old| new.iter().any(|new| new.0 == old.0 && has_all_of(new.1, old.1))),
            None => bare(new) == bare(old),
        }
    }

    #[test]
    fn the_files_of_the_first_release_open_whole() {
        let settings: Settings = load(&file_with(SETTINGS)).unwrap().unwrap();
        let profile: Profile = load(&file_with(PROFILE)).unwrap().unwrap();
        assert_eq!(settings.recent[1].as_os_str().as_encoded_bytes(), b"/captures/caf\xe9.flcap");
        assert_eq!(profile.capture.frame_end, FrameEnd::Label("tone map".into()));
        assert!(has_all_of(&ron::ser::to_string_pretty(&settings, Default::default()).unwrap(), SETTINGS));
        assert!(has_all_of(&ron::ser::to_string_pretty(&profile, Default::default()).unwrap(), PROFILE));
    }

    #[test]
    fn a_file_from_another_editor_gives_the_same_profile() {
        let clean: Profile = load(&file_with(PROFILE)).unwrap().unwrap();
        assert_eq!(clean.program, "/opt/café/game");
        let latin_1: Vec<u8> = PROFILE.chars().map(|it| it as u8).collect();
        for bytes in [format!("\u{feff}{PROFILE}").into(), PROFILE.replace('\n', "\r\n").into(), latin_1] {
            assert_eq!(load::<Profile>(&file_with(bytes)).unwrap().unwrap(), clean);
        }
    }

    #[test]
    fn missing_fields_take_defaults_and_those_of_a_later_release_are_kept() {
        let path = file_with("// Mine\n(later: New(a: 1), capture: (frame: Some(3), deep: [\"x\"] // why\n))");
        let mut profile: Profile = load(&path).unwrap().unwrap();
        assert_eq!((profile.key.as_str(), profile.capture.frame, profile.capture.frame_count), ("F12", Some(3), 1));
        profile.capture.frame = None;
        save(&path, &profile).unwrap();
        assert_eq!(load(&path).unwrap(), Some(profile));
        assert!(has_all_of(&fs::read_to_string(&path).unwrap(), "(later: New(a: 1), capture: (deep: [\"x\"]))"));
    }

    #[test]
    fn a_broken_file_is_reported_with_its_line_and_kept() {
        let text = "(\n    program: \"a\",\n    key: F12,\n)";
        let path = file_with(text);
        assert!(load::<Profile>(&path).unwrap_err().to_string().contains("line 3,"));
        assert!(save(&path, &Profile::default()).unwrap_err().to_string().contains("line 3,"));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
