//! Why a name or a line is not known, and what to do about it.

use crate::hexadecimal;
use crate::os::path_of;
use framelight_state::stacks::Module;
use std::fmt;
use std::path::PathBuf;

const NAME_ITS_FOLDER: &str = "name its folder with `--symbol-path`, or under Symbol folders in the GUI";

/// `Display` gives the reason and the remedy.
#[derive(Clone, Debug)]
pub struct Lack {
    path: PathBuf,
    build_id: String,
    cause: Cause,
}

/// `others` are those of the places `sought` that hold another build.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    NotFound {
        sought: Vec<PathBuf>,
        others: Vec<PathBuf>,
    },
    Rebuilt,
    Stripped {
        sought: Vec<PathBuf>,
    },
    DebugFileNotFound {
        name: PathBuf,
        sought: Vec<PathBuf>,
        others: Vec<PathBuf>,
    },
    NoLines {
        sought: Vec<PathBuf>,
    },
    /// The module has DWARF, but not for this address.
    NotDescribed,
    /// A `.dwo`, or dwz's shared file.
    PartNotFound {
        name: PathBuf,
        sought: Vec<PathBuf>,
    },
    Damaged {
        file: PathBuf,
        cause: String,
    },
}

impl Lack {
    pub(crate) fn new(module: &Module, cause: Cause) -> Self {
        Self { path: path_of(&module.path).into(), build_id: hexadecimal(&module.build_id), cause }
    }

    fn remedy_for_debug_information(&self, for_own_code: &str) -> String {
        let is_packaged = ["/usr/lib", "/usr/lib64", "/usr/bin", "/usr/games", "/lib", "/lib64"];
        if is_packaged.iter().any(|folder| self.path.starts_with(folder)) && !self.build_id.is_empty() {
            format!("Install its debug package, or fetch the file with `debuginfod-find debuginfo {}`.", self.build_id)
        } else {
            for_own_code.into()
        }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, id) = (self.path.display(), &self.build_id);
        let name = self.path.file_name().unwrap_or_default().display();
        match &self.cause {
            Cause::NotFound { sought, others } => {
                let id = if id.is_empty() { String::new() } else { format!(" (build id {id})") };
                write!(f, "{path}{id} was not found, or cannot be read. If you have that build, {NAME_ITS_FOLDER}; ")?;
                write!(f, "or have its names saved into the capture where it is, with `framelight symbols --save`.")?;
                write_places(f, sought, others)
            }
            Cause::Rebuilt => {
                write!(f, "{path} has been rebuilt since the capture, so its names would be wrong. Capture again; ")?;
                match id.as_str() {
                    "" => {
                        write!(f, "it has no build id (link with `-Wl,--build-id`), so a new date is enough for this.")
                    }
                    id => write!(f, "or if you have kept the build with id {id}, {NAME_ITS_FOLDER}."),
                }
            }
            Cause::Stripped { sought } => {
                let own = format!(
                    "Build it with `-g` and do not strip it; or if you have its debug file or an unstripped copy, \
                     {NAME_ITS_FOLDER}."
                );
                write!(f, "{name} is stripped. {}", self.remedy_for_debug_information(&own))?;
                write_places(f, sought, &[])
            }
            Cause::DebugFileNotFound { name: file, sought, others } => {
                let remedy = self.remedy_for_debug_information(&format!("If you have it, {NAME_ITS_FOLDER}."));
                write!(f, "{name} is stripped, and its debug file {} was not found. {remedy}", file.display())?;
                write_places(f, sought, others)
            }
            Cause::NoLines { sought } => {
                let own = format!(
                    "Build it with `-g` (in Cargo, `debug = true`); or if you have its debug file, {NAME_ITS_FOLDER}."
                );
                write!(f, "{name} has no line information. {}", self.remedy_for_debug_information(&own))?;
                write_places(f, sought, &[])
            }
            Cause::NotDescribed => write!(
                f,
                "{name} has no line information for this code: its file was compiled without `-g`, or the optimiser \
                 merged several lines. Build it with `-g`, or optimise less."
            ),
            Cause::PartNotFound { name: part, sought } => {
                write!(f, "Part of the debug information of {name} is in {}, which was not found ", part.display())?;
                write!(f, "or is of another build. If you have it, {NAME_ITS_FOLDER}.")?;
                write_places(f, sought, &[])
            }
            Cause::Damaged { file, cause } => write!(
                f,
                "The debug information in {} cannot be read ({cause}). Copy the file again, or build it again.",
                file.display()
            ),
        }
    }
}

/// On lines of their own, so that a view with little room can fold them away.
fn write_places(f: &mut fmt::Formatter<'_>, sought: &[PathBuf], others: &[PathBuf]) -> fmt::Result {
    f.write_str("\nSought at:")?;
    for (index, place) in sought.iter().enumerate() {
        if !sought[..index].contains(place) {
            write!(f, "\n  {}{}", place.display(), if others.contains(place) { " (another build)" } else { "" })?;
        }
    }
    Ok(())
}
