//! What crosses the link: a greeting in plain text, which every version can read, and then compressed messages.

use super::transfer::{Hash, Piece, Target};
use crate::doctor::{Subject, Written};
use framelight_launch::{Event, Launch, Profile};
use framelight_protocol::{Progress, Request, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// The second part changes with the source of any message, so builds between two releases are told apart too.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (link ", env!("FRAMELIGHT_LINK_FINGERPRINT"), ")");
/// The version and a line feed follow. This may never change.
const GREETING: &[u8] = b"\x89Framelight serves ";
/// Starts each message, so that what a login script's background job prints between two is passed over.
const MARK: &[u8] = b"\x89FLmsg";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Sets up the replay, with these variables.
    Replay(Vec<(String, String)>),
    Ask(u64, Box<Request>),
    /// The last that was asked.
    Cancel,
    /// Sends what the last `WriteBuffer` wrote.
    SendWritten,
    /// With `sends_files`, each capture follows the event that [`super::run::finished_files`] finds it in.
    Launch {
        plan: Box<Plan>,
        with_layer: bool,
        sends_files: bool,
    },
    Steer(framelight_launch::Order),
    /// Answered by [`Reply::File`], as are the next two.
    Find(PathBuf),
    Trust(PathBuf),
    /// The pieces follow.
    Receive(Target),
    /// Answered by [`Reply::Copy`].
    FindCopy(Hash),
    Send(PathBuf),
    Piece(Piece),
    List,
    Examine(Box<Subject>, Duration),
    NameGpus(Vec<(String, String)>),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Progress(u64, Progress),
    Notice(String),
    Answer(u64, Result<Response, framelight_protocol::Error>),
    Event(Event),
    File(FarFile),
    /// A file with these contents, or else where one should be put.
    Copy(Result<PathBuf, PathBuf>),
    Piece(Piece),
    Files(Vec<FarFile>),
    Report(Box<Written>),
    Gpus(Result<Vec<String>, String>),
    Failed(String),
}

/// A launch on the other machine, where its paths are resolved.
#[derive(Clone, Serialize, Deserialize)]
pub enum Plan {
    /// Captures go to the captures folder.
    Profile(Profile),
    /// `typed_in` is the working folder if that machine has it too. An empty destination is the captures folder.
    Command { launch: Launch, typed_in: PathBuf },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FarFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
    pub is_trusted: bool,
}

pub fn greet(pipe: &mut impl Write) -> io::Result<()> {
    pipe.write_all(&[GREETING, VERSION.as_bytes(), b"\n"].concat())?;
    pipe.flush()
}

/// Gives the other end's version, passing over what a login script printed.
pub fn await_greeting(pipe: &mut impl BufRead) -> io::Result<String> {
    skip_past(pipe, GREETING)?;
    let mut version = String::new();
    pipe.take(100).read_line(&mut version)?;
    Ok(version.trim().into())
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = lz4_flex::compress_prepend_size(&postcard::to_stdvec(message).map_err(io::Error::other)?);
    pipe.write_all(&[MARK, &(bytes.len() as u64).to_le_bytes(), &bytes].concat())?;
    pipe.flush()
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<T> {
    skip_past(pipe, MARK)?;
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    // The buffer grows with what arrives, so a false length cannot exhaust memory.
    let (length, mut bytes) = (u64::from_le_bytes(length), Vec::new());
    if pipe.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let bytes = lz4_flex::decompress_size_prepended(&bytes).map_err(io::Error::other)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The mark's first byte may not recur in it.
fn skip_past(pipe: &mut impl BufRead, mark: &[u8]) -> io::Result<()> {
    let (mut matched, mut byte) = (0, [0]);
    while matched < mark.len() {
        pipe.read_exact(&mut byte)?;
        matched = if byte[0] == mark[matched] { matched + 1 } else { usize::from(byte[0] == mark[0]) };
    }
    Ok(())
}

#[test]
fn messages_are_compressed_and_found_among_noise() {
    let picture = framelight_protocol::Bytes([10, 20, 30, 255].repeat(1 << 16));
    let mut pipe = b"Welcome \x89Frame\x89".to_vec();
    greet(&mut pipe).unwrap();
    pipe.extend(b"You have mail.\n\x89FL");
    send(&mut pipe, &picture).unwrap();
    assert!(pipe.len() < picture.len() / 100);
    let mut pipe = &pipe[..];
    assert_eq!(await_greeting(&mut pipe).unwrap(), VERSION);
    assert_eq!(receive::<framelight_protocol::Bytes>(&mut pipe).unwrap(), picture);
}
