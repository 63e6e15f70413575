//! The files that make Framelight a part of a desktop and a shell. The binary holds them all, as `cargo install`
//! delivers nothing else.

mod grammar;

pub use grammar::completions;

use anyhow::Context;
use clap_complete::Shell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

const DESKTOP_ENTRY: &str = include_str!("../../../assets/framelight.desktop");
const ASSETS: [(&str, &[u8]); 3] = [
    ("icons/hicolor/scalable/apps/framelight.svg", include_bytes!("../../../assets/framelight.svg")),
    ("icons/hicolor/128x128/apps/framelight.png", include_bytes!("../../../assets/framelight.png")),
    ("mime/packages/framelight.xml", include_bytes!("../../../assets/framelight.xml")),
];
const COMPLETIONS: [(&str, Shell); 3] = [
    ("bash-completion/completions/framelight", Shell::Bash),
    ("zsh/site-functions/_framelight", Shell::Zsh),
    ("fish/vendor_completions.d/framelight.fish", Shell::Fish),
];

/// By their paths within a `share` folder.
pub struct Files(Vec<(PathBuf, Vec<u8>)>);

impl Files {
    /// Without `executable`, the desktop looks for Framelight in `PATH`.
    pub fn new(grammar: &clap::Command, executable: Option<&str>) -> io::Result<Self> {
        let entry = match executable {
            Some(path) => DESKTOP_ENTRY.replace("Exec=framelight", &format!("Exec={}", quoted_for_desktop(path))),
            None => DESKTOP_ENTRY.into(),
        };
        let mut files = vec![("applications/framelight.desktop".into(), entry.into_bytes())];
        files.extend(ASSETS.map(|(path, bytes)| (path.into(), bytes.into())));
        files.extend(COMPLETIONS.map(|(path, shell)| (path.into(), completions(grammar, shell))));
        files.extend(
            grammar::man_pages(grammar)?.into_iter().map(|(name, page)| (Path::new("man/man1").join(name), page)),
        );
        Ok(Self(files))
    }

    pub fn write(&self, share: &Path) -> anyhow::Result<()> {
        self.0.iter().try_for_each(|(path, bytes)| {
            let path = share.join(path);
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| fs::write(&path, bytes)).with_context(|| format!("cannot write {}", path.display()))
        })
    }

    pub fn remove(&self, share: &Path) -> anyhow::Result<()> {
        self.0.iter().map(|(path, _)| share.join(path)).try_for_each(|path| match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.with_context(|| format!("cannot remove {}", path.display())),
        })
    }
}

/// Has the desktop read a `share` folder again. Returns the programs for that which are missing, or failed.
pub fn refresh_desktop(share: &Path) -> Vec<&'static str> {
    let fails = |program, folder| {
        let status = Command::new(program).arg(share.join(folder)).stdout(Stdio::null()).stderr(Stdio::null()).status();
        share.join(folder).exists() && !status.is_ok_and(|status| status.success())
    };
    let tools = [("update-mime-database", "mime"), ("update-desktop-database", "applications")];
    tools.into_iter().filter(|&(program, folder)| fails(program, folder)).map(|(program, _)| program).collect()
}

/// A word of `Exec` is escaped twice: as an argument, and as a string of the file.
fn quoted_for_desktop(word: &str) -> String {
    let escaped = word.chars().map(|character| match character {
        '"' | '`' | '$' => format!(r"\\{character}"),
        '\\' => r"\\\\".into(),
        '%' => "%%".into(),
        '\n' => r"\n".into(),
        other => other.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
