//! What crosses the pipe: a length, then a message in postcard.

use crate::{Error, Progress, Request, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToWorker {
    Request(u64, Request),
    Cancel(u64),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FromWorker {
    /// This request is to blame if the worker dies now.
    Started(u64),
    Progress(u64, Progress),
    Notice(String),
    Done(u64, Result<Response, Error>),
}

pub(crate) fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&(bytes.len() as u64).to_le_bytes())?;
    pipe.write_all(&bytes)?;
    pipe.flush()
}

pub(crate) fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // The buffer grows with what arrives, so a false length cannot exhaust memory.
    let mut bytes = Vec::with_capacity(length.min(1 << 26) as usize);
    if pipe.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
