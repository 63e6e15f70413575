//! GLSL and HLSL, by running `glslangValidator`.

use super::{Compiled, Diagnostic, finish};
use crate::map::Text;
use crate::{EntryPoint, Module, SourceFile, Stage, os};
use spirv::Op;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;
use std::{fs, io};

/// Newer releases have only the second name.
const PROGRAMS: [&str; 2] = ["glslangValidator", "glslang"];
pub(crate) const MISSING: &str = "compiling GLSL and HLSL takes glslangValidator, which is not in PATH; install glslang-tools \
    (Debian, Ubuntu), glslang (Fedora, Arch) or the Vulkan SDK";
/// Relative names start this deep, so that those that begin with `..` keep their places.
const BASE: &str = "0/1/2/3/4/5/6/7";
const OUTPUT: &str = "out.spv";
const PATIENCE: Duration = Duration::from_secs(60);
/// The options that change the code, of those that glslang notes in a module.
const CARRIED: [&str; 5] = ["auto-map-bindings", "auto-map-locations", "hlsl-iomap", "hlsl-offsets", "invert-y"];

pub(super) fn compile(
    original: &Module,
    entry: &EntryPoint,
    files: &[SourceFile],
    is_hlsl: bool,
) -> Result<Compiled, Vec<Diagnostic>> {
    let failed = |error: io::Error| vec![Diagnostic::error(format!("cannot run glslangValidator: {error}"))];
    let tree = Tree::write(files).map_err(failed)?;
    let (major, minor) = original.version();
    let vulkan = match minor {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 | 5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    let spirv = format!("spirv{major}.{minor}");
    let fixed =
        ["-V", "-g", "--target-env", vulkan, "--target-env", &spirv, "-S", stage_name(entry.stage), "-o", OUTPUT];
    let mut arguments = fixed.map(String::from).to_vec();
    let notes = noted_options(original);
    arguments.extend(notes.iter().flat_map(|note| flags_of(note)));
    if is_hlsl {
        let noted = notes.iter().filter_map(|note| note.strip_prefix("source-entrypoint "));
        let is_defined = |name: &&str| files.iter().any(|file| file.text.contains(name));
        let function = noted.chain([entry.name.as_str()]).find(is_defined).unwrap_or("main");
        arguments.extend(["-D", "-e", function].map(String::from));
    }
    arguments.extend(tree.folders().iter().map(|folder| format!("-I{}", folder.display())));
    // A name must not pass for an option.
    let main = tree.files[0].0.display().to_string();
    arguments.push(if main.starts_with('-') { format!("./{main}") } else { main });

    let output = run(&arguments, tree.root.path()).ok_or_else(|| vec![Diagnostic::error(MISSING)])?.map_err(failed)?;
    let log = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).join("\n");
    let mut diagnostics: Vec<_> = log.lines().filter_map(|line| tree.diagnostic(line)).collect();
    let texts: Vec<_> = files.iter().map(|file| (&file.name, Text::new(&file.name, &file.text))).collect();
    for (name, number) in diagnostics.iter_mut().filter_map(|it| it.place.as_mut()) {
        // After a `#line`, glslang gives that directive's numbering, and its file's name or number.
        let known_as = if name.parse::<u32>().is_ok() { &files[0].name } else { &*name };
        let place =
            texts.iter().find_map(|(own, text)| Some((own.to_string(), text.line_known_as(known_as, *number)?)));
        place.into_iter().for_each(|place| (*name, *number) = place);
    }
    // The linker's complaints only follow from an error at a line.
    if diagnostics.iter().any(|it| it.place.is_some() && !it.is_warning) {
        diagnostics.retain(|it| it.place.is_some());
    }
    let module = fs::read(tree.root.path().join(OUTPUT)).ok().and_then(|bytes| Module::parse(&bytes).ok());
    let has_error = diagnostics.iter().any(|it| !it.is_warning);
    match module.filter(|_| output.status.success() && !has_error) {
        Some(module) => {
            Ok(Compiled { module: finish::rename_files(&module, |path| tree.name_of(path)), warnings: diagnostics })
        }
        None => {
            let unexplained =
                || Diagnostic::error(format!("glslangValidator failed ({}): {}", output.status, log.trim()));
            diagnostics.extend((!has_error).then(unexplained));
            Err(diagnostics)
        }
    }
}

pub(crate) fn run(arguments: &[String], folder: &Path) -> Option<io::Result<Output>> {
    let mut attempts = PROGRAMS
        .iter()
        .map(|program| os::output_within_limits(Command::new(program).args(arguments).current_dir(folder), PATIENCE));
    attempts.find(|attempt| !attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound))
}

/// The files in a temporary folder, arranged as their names say.
struct Tree<'a> {
    root: tempfile::TempDir,
    /// Each one's path from the root, and its name.
    files: Vec<(PathBuf, &'a str)>,
}

impl<'a> Tree<'a> {
    fn write(files: &'a [SourceFile]) -> io::Result<Self> {
        let mut tree = Self { root: crate::os::temporary_folder()?, files: Vec::new() };
        for file in files {
            let name = if file.name.is_empty() { "shader".into() } else { file.name.replace('\\', "/") };
            let path = normalised(Path::new(&format!("{BASE}/{name}")));
            if tree.files.iter().all(|(other, _)| *other != path) {
                let whole = tree.root.path().join(&path);
                whole.parent().map_or(Ok(()), fs::create_dir_all)?;
                // glslang takes a byte order mark for a token.
                fs::write(whole, file.text.trim_start_matches('\u{feff}'))?;
                tree.files.push((path, &file.name));
            }
        }
        Ok(tree)
    }

    /// A module does not say where its includes were looked for, so any folder above one may have been. glslang
    /// tries the last first.
    fn folders(&self) -> Vec<&Path> {
        let mut folders = Vec::new();
        for folder in self.files.iter().flat_map(|(path, _)| path.ancestors().skip(1)) {
            if !folder.as_os_str().is_empty() && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders.reverse();
        folders
    }

    fn name_of(&self, path: &str) -> Option<&'a str> {
        let path = normalised(Path::new(path));
        self.files.iter().find(|(other, _)| *other == path).map(|(_, name)| *name)
    }

    /// Reads a line such as `ERROR: FILE:12: 'x' : undeclared identifier`.
    fn diagnostic(&self, line: &str) -> Option<Diagnostic> {
        let (severity, text) = line.split_once(": ").filter(|it| matches!(it.0, "ERROR" | "WARNING"))?;
        if text.contains("compilation terminated") || text.contains("No code generated") {
            return None;
        }
        let placed = text.match_indices(':').find_map(|(colon, _)| {
            let (number, message) = text[colon + 1..].split_once(':')?;
            let file = self.name_of(&text[..colon]).unwrap_or(&text[..colon]);
            Some(((file.to_owned(), number.parse().ok()?), message))
        });
        let (place, message) = placed.map_or((None, text), |(place, message)| (Some(place), message));
        let message = message.trim().trim_start_matches("'' :").trim().replace("' : ", "': ");
        let is_too_old = message.contains("extension not supported");
        let message = if is_too_old { message + "; a newer glslangValidator in PATH may have it" } else { message };
        // glslang then writes an empty function, which is no use to anyone.
        let is_warning = severity == "WARNING" && !message.contains("Entry point not found");
        Some(Diagnostic { place, is_warning, message })
    }
}

/// It never leads above where it starts.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => result.push(name),
            Component::ParentDir => _ = result.pop(),
            _ => {}
        }
    }
    result
}

/// What the original's compiler noted of its options. For SPIR-V 1.0, glslang puts them before the source.
fn noted_options(module: &Module) -> Vec<String> {
    let mut notes = Vec::new();
    for instruction in module.globals() {
        match instruction.op {
            Some(Op::ModuleProcessed) => notes.push(instruction.string(0)),
            Some(Op::Source) => {
                let text = instruction.string(3);
                notes.extend(text.lines().map_while(|it| Some(it.strip_prefix("// OpModuleProcessed ")?.to_owned())));
            }
            _ => {}
        }
    }
    notes
}

fn flags_of(note: &str) -> Vec<String> {
    let (name, rest) = note.split_once(' ').unwrap_or((note, ""));
    let words: Vec<_> = rest.split_whitespace().collect();
    let kinds = ["sampler", "texture", "image", "UBO", "ssbo", "uav"];
    let is_shift = kinds.iter().any(|kind| name == format!("shift-{kind}-binding"))
        && (1..=2).contains(&words.len())
        && words.iter().all(|word| word.parse::<u32>().is_ok());
    match name {
        "define-macro" if !rest.is_empty() => vec![format!("-D{rest}")],
        "undef-macro" if !rest.is_empty() => vec![format!("-U{rest}")],
        "dxc-cl-option:" => {
            let joined = rest.replace("-D ", "-D");
            joined
                .split_whitespace()
                .filter(|word| word.starts_with("-D") && word.len() > 2)
                .map(String::from)
                .collect()
        }
        _ if is_shift => [format!("--{name}")].into_iter().chain(words.into_iter().map(String::from)).collect(),
        _ if CARRIED.contains(&note) => vec![format!("--{note}")],
        _ => Vec::new(),
    }
}

pub(crate) fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Task => "task",
        Stage::Mesh => "mesh",
        Stage::Vertex => "vert",
        Stage::TessellationControl => "tesc",
        Stage::TessellationEvaluation => "tese",
        Stage::Geometry => "geom",
        Stage::Fragment => "frag",
        Stage::Compute => "comp",
        Stage::RayGeneration => "rgen",
        Stage::Intersection => "rint",
        Stage::AnyHit => "rahit",
        Stage::ClosestHit => "rchit",
        Stage::Miss => "rmiss",
        Stage::Callable => "rcall",
    }
}

#[test]
fn no_name_leads_out_of_the_temporary_folder() {
    for name in ["/etc/x", "../../../../../../../../../../../x", "a/../../x"] {
        let path = normalised(Path::new(&format!("{BASE}/{name}")));
        assert!(path.components().all(|part| matches!(part, Component::Normal(_))) && path.ends_with("x"), "{path:?}");
    }
}
