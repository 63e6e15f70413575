//! Finds the file that a launch runs, and names the cause when there is none.

use crate::{Error, Launch, Obstacle, os, wine};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

pub(crate) struct Program<'a> {
    launch: &'a Launch,
    file: PathBuf,
    /// What runs the file, if that is a Windows program.
    wine: Option<PathBuf>,
    /// The file, or else Wine's argument, if that is one.
    windows_program: Option<PathBuf>,
}

impl<'a> Program<'a> {
    pub fn find(launch: &'a Launch) -> Result<Self, Error> {
        if let Some((name, _)) = launch.environment.iter().find(|(name, _)| name.is_empty() || name.contains('=')) {
            return Err(Error::BadVariable(name.clone()));
        }
        if let Some(folder) = launch.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::NoSuchFolder(folder.clone()));
        }
        let file = launch.find(&launch.program)?;
        if wine::is_windows_program(&file) {
            return Ok(Self { launch, wine: Some(launch.find_wine()?), windows_program: Some(file.clone()), file });
        }
        let arguments = launch.arguments.iter().filter(|_| wine::is_wine(&launch.program));
        let mut files = arguments.filter_map(|argument| launch.find(argument.as_ref()).ok());
        Ok(Self { launch, file, wine: None, windows_program: files.find(|file| wine::is_windows_program(file)) })
    }

    pub fn uses_wine(&self) -> bool {
        self.windows_program.is_some() || wine::is_wine(&self.launch.program)
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        match &self.windows_program {
            Some(program) => wine::obstacle(program, self.launch.variables()).into_iter().collect(),
            None => Obstacle::of_command(&self.file, &self.launch.arguments, |other| self.launch.find(other).ok()),
        }
    }

    /// Without the layer's variables or any streams.
    pub fn command(&self) -> Command {
        let Self { launch, file, wine, .. } = self;
        let mut command = Command::new(wine.as_ref().unwrap_or(file));
        command.args(wine.as_ref().map(|_| file)).args(&launch.arguments).envs(launch.environment.iter().cloned());
        command.envs(wine::variable(launch.variables()).filter(|_| self.uses_wine()));
        match &launch.folder {
            Some(folder) => _ = command.current_dir(folder),
            None if wine.is_some() => {}
            None => os::set_invoked_name(&mut command, &launch.program),
        }
        command
    }

    pub fn start_error(&self, cause: io::Error) -> Error {
        let program = self.launch.program.clone();
        match cause.kind() {
            // The program's own file has been found already.
            io::ErrorKind::NotFound => Error::NoInterpreter(program),
            _ => Error::Start { program, cause },
        }
    }
}

impl Launch {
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

pub(crate) fn is_path(program: &Path) -> bool {
    program.to_string_lossy().contains(path::is_separator)
}
