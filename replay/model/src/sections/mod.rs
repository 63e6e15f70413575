//! Reads a file's sections. Every one passes through here, so this is where an older format would be converted.

mod budget;

use crate::limits::{self, MAX_SECTION_MEMORY};
use budget::Failure;
use framelight_file::Reader;
use framelight_protocol::Error;
use framelight_schema::{Calls, DecodeError};
use framelight_state::saved::CALLS_SECTION;
use serde::de::DeserializeOwned;

/// A section in postcard.
pub(crate) fn read<T: DeserializeOwned>(file: &Reader, name: &str) -> Result<T, Error> {
    budget::from_bytes(&file.section(name).map_err(file_error)?, MAX_SECTION_MEMORY).map_err(|failure| match failure {
        Failure::Malformed(error) => Error::Damaged(format!("its section \"{name}\" cannot be read: {error}")),
        Failure::OverBudget => {
            limits::exceeded(format!("its section \"{name}\" takes over {} GiB of memory", MAX_SECTION_MEMORY >> 30))
        }
    })
}

/// With the bytes of memory that each takes.
pub(crate) fn read_calls(file: &Reader) -> Result<(Calls, Vec<u32>), Error> {
    let bytes = file.section(CALLS_SECTION).map_err(file_error)?;
    framelight_schema::decode_with_sizes(&bytes).map_err(|error| match error {
        DecodeError::Unknown(_) => Error::File(format!("{} cannot be opened: {error}", file.path().display())),
        DecodeError::TooLarge => limits::exceeded(error),
        DecodeError::CutShort | DecodeError::Damaged(_) => Error::Damaged(error.to_string()),
    })
}

pub(crate) fn file_error(error: framelight_file::Error) -> Error {
    Error::File(error.to_string())
}
