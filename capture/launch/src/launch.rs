//! What to start, and the checks that name the cause when it cannot be.

use crate::installed::Variables;
use crate::{CaptureOptions, Error, Key, Obstacle, Profile, folders, os, typed_path, wine};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// One run of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
    /// The layer's library, or none to run without Framelight. Another machine puts in its own.
    #[serde(skip)]
    pub layer: Option<&'static [u8]>,
    pub capture: CaptureOptions,
    pub key: Option<Key>,
    pub destination: Destination,
    pub streams: Streams,
}

/// Where captures go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Destination {
    /// The first replaces this file, and later ones go beside it as `NAME-fN.flcap`.
    File(PathBuf),
    /// Each goes in this folder as `PROGRAM-fN.flcap`, replacing nothing.
    Folder(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streams {
    /// The program shares Framelight's standard streams and terminal.
    Inherited,
    /// Its output arrives as [`crate::Event::Output`], and it has no input.
    Captured,
}

impl Launch {
    /// With captured streams, and captures going to [`folders::captures`].
    pub fn from_profile(profile: &Profile, layer: Option<&'static [u8]>) -> Result<Self, Error> {
        let mut program = typed_path::from_text(&profile.program);
        let mut folder = Some(profile.folder.trim()).filter(|text| !text.is_empty()).map(typed_path::from_text);
        // Games look for their data beside themselves.
        if folder.is_none() && is_path(&program) && program.is_file() {
            program = path::absolute(&program).unwrap_or(program);
            folder = program.parent().map(Path::to_owned);
        }
        let at_home = |word: &String| match word.starts_with("~/") {
            true => typed_path::to_text(typed_path::expand_home(word.as_ref())),
            false => word.clone(),
        };
        Ok(Self {
            program,
            arguments: profile.arguments.iter().map(|word| at_home(word).into()).collect(),
            folder,
            environment: profile.environment.iter().map(|(name, value)| (name.clone(), at_home(value))).collect(),
            layer,
            capture: profile.capture.clone(),
            key: Some(profile.key.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose()?,
            destination: Destination::Folder(folders::captures()),
            streams: Streams::Captured,
        })
    }

    /// The program's file name, for messages.
    pub fn name(&self) -> String {
        self.program.file_name().unwrap_or(self.program.as_os_str()).to_string_lossy().into_owned()
    }

    /// What, in the program itself, keeps the layer out. Nothing is run.
    pub fn obstacles(&self) -> Result<Vec<Obstacle>, Error> {
        let program = self.command()?.get_program().to_owned();
        if let Some(windows_program) = self.windows_program() {
            return Ok(wine::obstacle(&windows_program, self.variables()).into_iter().collect());
        }
        Ok(Obstacle::of_command(Path::new(&program), &self.arguments, |other| self.find(other).ok()))
    }

    /// The program, or else Wine's argument, if that is one.
    fn windows_program(&self) -> Option<PathBuf> {
        let arguments = self.arguments.iter().map(Path::new).filter(|_| wine::is_wine(&self.program));
        let mut files = [self.program.as_path()].into_iter().chain(arguments).filter_map(|it| self.find(it).ok());
        files.find(|file| wine::is_windows_program(file))
    }

    pub(crate) fn uses_wine(&self) -> bool {
        wine::is_wine(&self.program) || self.windows_program().is_some()
    }

    pub(crate) fn variables(&self) -> Variables<'_> {
        Variables(&self.environment)
    }

    /// The command without the layer's variables or any streams.
    pub(crate) fn command(&self) -> Result<Command, Error> {
        if let Some((name, _)) = self.environment.iter().find(|(name, _)| name.is_empty() || name.contains('=')) {
            return Err(Error::BadVariable(name.clone()));
        }
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::NoSuchFolder(folder.clone()));
        }
        let program = self.find_program()?;
        let wine = wine::is_windows_program(&program).then(|| self.find_wine()).transpose()?;
        let mut command = Command::new(wine.as_ref().unwrap_or(&program));
        command.args(wine.as_ref().map(|_| &program)).args(&self.arguments).envs(self.environment.iter().cloned());
        command.envs(wine::variable(self.variables()).filter(|_| self.uses_wine()));
        match &self.folder {
            Some(folder) => _ = command.current_dir(folder),
            None if wine.is_some() => {}
            None => os::set_invoked_name(&mut command, &self.program),
        }
        Ok(command)
    }

    pub(crate) fn start_error(&self, cause: io::Error) -> Error {
        match cause.kind() {
            // The program's own file has been found already.
            io::ErrorKind::NotFound => Error::NoInterpreter(self.program.clone()),
            _ => Error::Start { program: self.program.clone(), cause },
        }
    }

    fn find_program(&self) -> Result<PathBuf, Error> {
        self.find(&self.program)
    }

    fn find_wine(&self) -> Result<PathBuf, Error> {
        let found = wine::candidates(self.variables()).iter().find_map(|wine| self.find(wine).ok());
        found.ok_or_else(|| Error::NoWine(self.program.clone()))
    }

    fn find(&self, program: &Path) -> Result<PathBuf, Error> {
        let given = program.to_owned();
        if given.as_os_str().is_empty() {
            return Err(Error::NoProgram);
        }
        let in_folder = |path: &Path| {
            let joined = self.folder.as_deref().unwrap_or(Path::new(".")).join(path);
            path::absolute(&joined).unwrap_or(joined)
        };
        let local = in_folder(&given);
        if wine::is_windows_program(&local) {
            return Ok(local);
        }
        if !is_path(&given) {
            let search = self.variables().get("PATH").unwrap_or("/usr/bin:/bin".into());
            let mut candidates = env::split_paths(&search).map(|folder| in_folder(&folder.join(&given)));
            let found = candidates.find(|path| path.is_file() && os::is_executable(path));
            return found.ok_or(if local.is_file() { Error::OnlyInFolder(given) } else { Error::NotInPath(given) });
        }
        match fs::metadata(&local) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(Error::NoSuchProgram(given)),
            Err(cause) => Err(Error::Start { program: given, cause }),
            Ok(metadata) if metadata.is_dir() => Err(Error::ProgramIsFolder(given)),
            Ok(_) if os::is_executable(&local) => Ok(local),
            Ok(_) => Err(Error::NotExecutable(given)),
        }
    }
}

impl Destination {
    /// Makes the path absolute, creates the folder, and fails now rather than when the frame has gone by.
    pub fn prepare(&self) -> Result<Self, Error> {
        let (Self::File(given) | Self::Folder(given)) = self;
        let prepare = || {
            let path = path::absolute(given)?;
            let (folder, prepared) = match self {
                Self::Folder(_) => (path.as_path(), Self::Folder(path.clone())),
                Self::File(_) if path.is_dir() || given.to_string_lossy().ends_with('/') => {
                    return Err(io::Error::other("it is a folder"));
                }
                Self::File(_) if path.exists() && !path.is_file() => return Err(io::Error::other("it is not a file")),
                Self::File(_) => (path.parent().unwrap_or(&path), Self::File(path.clone())),
            };
            fs::create_dir_all(folder)?;
            os::check_writable(folder)?;
            Ok(prepared)
        };
        prepare().map_err(|cause| Error::Output { path: given.clone(), cause })
    }

    /// The path beside which the layer in `program` writes.
    pub(crate) fn base_for(&self, program: &str) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Folder(folder) => {
                let name = Path::new(program).file_name().unwrap_or(OsStr::new("capture"));
                folder.join(name).with_added_extension("flcap")
            }
        }
    }
}

fn is_path(program: &Path) -> bool {
    program.to_string_lossy().contains(path::is_separator)
}
