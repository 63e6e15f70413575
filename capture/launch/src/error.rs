use std::io;
use std::path::PathBuf;

/// Why a launch could not be made. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no program is given; choose one to launch")]
    NoProgram,
    #[error("the program {0} does not exist; check its path")]
    NoSuchProgram(PathBuf),
    #[error("the program {0} was not found in PATH; check its name, or give its path")]
    NotInPath(PathBuf),
    #[error("the program {0} was not found in PATH; to run the file in this folder, write ./{0}")]
    OnlyInFolder(PathBuf),
    #[error("{0} is a folder, not a program; choose the program inside it")]
    ProgramIsFolder(PathBuf),
    #[error("{0} is not executable; if it is a program, run: chmod +x {0}")]
    NotExecutable(PathBuf),
    #[error("{0} is a Windows program, and Wine was not found; install wine, or set WINE to the path of one")]
    NoWine(PathBuf),
    #[error("{0} cannot start, as the interpreter or loader that it names does not exist; check its #! line")]
    NoInterpreter(PathBuf),
    #[error("the working folder {0} does not exist; choose another, or none")]
    NoSuchFolder(PathBuf),
    #[error("{0:?} cannot name an environment variable; write NAME=VALUE")]
    BadVariable(String),
    #[error("cannot start {program}: {cause}")]
    Start { program: PathBuf, cause: io::Error },
    #[error("cannot write a capture to {path}: {cause}; choose another place")]
    Output { path: PathBuf, cause: io::Error },
    #[error(
        "cannot unpack the layer to {}; set XDG_CACHE_HOME to a folder of your own that has room",
        tried.iter().map(|(path, cause)| format!("{} ({cause})", path.display())).collect::<Vec<_>>().join(" or to ")
    )]
    Unpack { tried: [(PathBuf, io::Error); 2] },
    #[error("cannot listen at {path}: {cause}; set XDG_RUNTIME_DIR to a folder of your own")]
    Listen { path: PathBuf, cause: io::Error },
    #[error("another Framelight is already listening for programs started elsewhere; they will appear there")]
    AlreadyListening,
    #[error(
        "{0:?} is not a key; use F1 to F24, Print, Pause, ScrollLock, Insert, Delete, Home, End, PageUp, \
         PageDown, a letter or a digit, after any of Ctrl+, Shift+ and Alt+"
    )]
    BadKey(String),
    #[error("{0:?} does not say what ends a frame; use auto, present, submit, window:K or label:NAME")]
    BadFrameEnd(String),
    #[error("the arguments have a quote that is not closed")]
    UnclosedQuote,
}
