//! What crosses the pipe: a length, then a message in postcard. The bulk of an answer, such as an image's texels, is
//! never copied into a message or out of one. It goes on the tray, or else follows the message as a length and bytes.

use crate::tray::Tray;
use crate::{Bytes, Error, Progress, Request, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};

/// A bit in the length of a bulk.
const ON_TRAY: u64 = 1 << 63;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToWorker {
    Request(u64, Request),
    Cancel(u64),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FromWorker {
    /// The number by which its tray can be opened.
    Tray(i32),
    /// This request is to blame if the worker dies now. Repeated, it is a sign of life.
    Started(u64),
    Progress(u64, Progress),
    Notice(String),
    Done(u64, Result<Response, Error>),
}

impl FromWorker {
    pub fn send(mut self, pipe: &mut impl Write, tray: Option<&Tray>) -> io::Result<()> {
        let bulk = self.bulk().map(std::mem::take).unwrap_or_default();
        let (mark, rest) = if tray.is_some_and(|tray| tray.put(&bulk)) { (ON_TRAY, &[][..]) } else { (0, &*bulk) };
        let mut head = framed(&self)?;
        head.extend_from_slice(&(bulk.len() as u64 | mark).to_le_bytes());
        pipe.write_all(&head)?;
        pipe.write_all(rest)?;
        pipe.flush()
    }

    pub fn receive(pipe: &mut impl Read, tray: Option<&Tray>) -> io::Result<Self> {
        let (mut message, length) = (receive::<Self>(pipe)?, read_length(pipe)?);
        let bytes = match tray.filter(|_| length & ON_TRAY != 0) {
            Some(tray) => tray.take(length & !ON_TRAY)?,
            None => read_bytes(pipe, length)?,
        };
        if let Some(bulk) = message.bulk() {
            bulk.0 = bytes;
        }
        Ok(message)
    }

    fn bulk(&mut self) -> Option<&mut Bytes> {
        match self {
            Self::Done(_, Ok(Response::Image(image))) => Some(&mut image.texels.bytes),
            Self::Done(_, Ok(Response::Overlay(overlay))) => Some(&mut overlay.words),
            Self::Done(_, Ok(Response::Buffer(buffer))) => Some(&mut buffer.bytes),
            _ => None,
        }
    }
}

impl ToWorker {
    pub fn send(&self, pipe: &mut impl Write) -> io::Result<()> {
        pipe.write_all(&framed(self)?)?;
        pipe.flush()
    }

    pub fn receive(pipe: &mut impl Read) -> io::Result<Self> {
        receive(pipe)
    }
}

impl Request {
    /// For fuzzers: those that a worker would read from these bytes.
    pub fn all_in(mut pipe: &[u8]) -> io::Result<Vec<Self>> {
        let mut requests = Vec::new();
        while !pipe.is_empty() {
            if let ToWorker::Request(_, request) = ToWorker::receive(&mut pipe)? {
                requests.push(request);
            }
        }
        Ok(requests)
    }
}

impl Response {
    /// For fuzzers: those that a client would read from these bytes, and from a tray that was offered `on_tray`.
    pub fn all_in(mut pipe: &[u8], on_tray: &[u8]) -> io::Result<Vec<Self>> {
        let (workers, number) = Tray::create()?;
        let (tray, mut responses) = (Tray::open(std::process::id(), number)?, Vec::new());
        workers.put(on_tray);
        while !pipe.is_empty() {
            if let FromWorker::Done(_, Ok(response)) = FromWorker::receive(&mut pipe, Some(&tray))? {
                responses.push(response);
            }
        }
        Ok(responses)
    }
}

fn framed(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&length.to_le_bytes());
    Ok(bytes)
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let length = read_length(pipe)?;
    postcard::from_bytes(&read_bytes(pipe, length)?).map_err(io::Error::other)
}

fn read_length(pipe: &mut impl Read) -> io::Result<u64> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    Ok(u64::from_le_bytes(length))
}

fn read_bytes(pipe: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    // The buffer grows with what arrives, so a false length cannot exhaust memory.
    let mut bytes = Vec::with_capacity(length.min(1 << 26) as usize);
    if pipe.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}
