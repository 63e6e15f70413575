//! How another machine and its files are named, and the ssh command that reaches it.

use super::{Error, os};
use framelight_launch::typed_path;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

pub(super) const SSH_VARIABLE: &str = "FRAMELIGHT_SSH";
pub(super) const BINARY_VARIABLE: &str = "FRAMELIGHT_REMOTE_BINARY";

/// The user's own options come before these, and so win.
const OPTIONS: [&str; 6] = [
    "ConnectTimeout=15",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    // The ports that the user's configuration forwards are for their own logins.
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "RequestTTY=no",
];
/// A command that ssh runs seldom has these folders in its PATH. Any login shell can pass this to sh.
const FAR_COMMAND: &str = r#"sh -c 'PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin"; exec "$0" serve'"#;

/// How other machines are reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Ssh {
    /// The program and its first arguments, quoted as in a shell.
    pub command: String,
    /// Framelight's name or path there.
    pub binary: String,
    /// Whether ssh may ask for passwords on the terminal.
    pub may_prompt: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    name: String,
    ssh: Ssh,
}

/// A file on another machine, written `HOST:PATH`, or `[HOST]:PATH` where the host has a colon.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub path: PathBuf,
}

impl Ssh {
    pub fn from_environment(may_prompt: bool) -> Self {
        let read = |name, usual: &str| env::var(name).ok().filter(|it| !it.trim().is_empty()).unwrap_or(usual.into());
        Self { command: read(SSH_VARIABLE, "ssh"), binary: read(BINARY_VARIABLE, "framelight"), may_prompt }
    }

    /// Refuses what ssh would take for an option, and what a `ProxyCommand` would hand to a shell.
    pub fn host(&self, name: &str) -> Result<Host, Error> {
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || ".-_@:/%+".contains(it));
        if name.is_empty() || name.starts_with('-') || name.contains("@-") || !is_plain {
            return Err(Error::BadHost(name.into()));
        }
        Ok(Host { name: name.into(), ssh: self.clone() })
    }

    /// The host that the file's name holds, or else the one that was chosen.
    pub fn host_for(&self, file: &Path, chosen: Option<&str>) -> Result<Option<Host>, Error> {
        let named = Address::parse(file).map(|address| address.host);
        chosen.or(named.as_deref()).map(|name| self.host(name)).transpose()
    }
}

impl Host {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As [`Address::parse`] reads it.
    pub fn address(&self, path: &Path) -> PathBuf {
        let (name, path) = (&self.name, path.display());
        if name.contains([':', '/']) { format!("[{name}]:{path}") } else { format!("{name}:{path}") }.into()
    }

    /// A worker on this machine that relays to one there.
    pub fn worker(&self, executable: &Path) -> Command {
        let mut command = Command::new(executable);
        command.args(["worker", "--host", &self.name]).args(self.ssh.may_prompt.then_some("--for-terminal"));
        command.env(SSH_VARIABLE, &self.ssh.command).env(BINARY_VARIABLE, &self.ssh.binary);
        command
    }

    /// Of all that the user gives, only the binary's path reaches the shell there.
    pub(super) fn serve_command(&self) -> Result<Command, Error> {
        let words = shell_words::split(&self.ssh.command).map_err(|_| self.no_ssh("a quote is not closed"))?;
        let (program, arguments) = words.split_first().ok_or_else(|| self.no_ssh("it is empty"))?;
        let mut command = os::deaf_to_interrupts(&find(program).ok_or_else(|| self.no_ssh("it was not found"))?);
        command.args(arguments).args(OPTIONS.iter().flat_map(|option| ["-o", option]));
        if !self.ssh.may_prompt {
            // This reaches the ssh of a ProxyJump too, which options do not.
            command.env("SSH_ASKPASS_REQUIRE", "force");
            if env::var_os("SSH_ASKPASS").is_none() {
                command.env("SSH_ASKPASS", "false").args(["-o", "BatchMode=yes"]);
            }
        }
        // The command starts in the home folder.
        let binary = self.ssh.binary.strip_prefix("~/").map_or(self.ssh.binary.clone(), |rest| format!("./{rest}"));
        command.arg(&self.name).arg(format!("{FAR_COMMAND} {}", shell_words::quote(&binary)));
        Ok(command)
    }

    pub(super) fn no_ssh(&self, reason: impl ToString) -> Error {
        Error::NoSsh { program: self.ssh.command.clone(), reason: reason.to_string() }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl Address {
    /// As with scp, a slash before the colon makes a name local. So does a file here that has the name.
    pub fn parse(name: &Path) -> Option<Self> {
        let text = typed_path::to_text(name);
        let (host, path) = match text.strip_prefix('[') {
            Some(rest) => rest.split_once("]:")?,
            None => text.split_once(':').filter(|(host, _)| !host.contains('/'))?,
        };
        // Bytes that are not UTF-8 stay, for the link to refuse.
        let path = if name.to_str().is_some() { path.into() } else { typed_path::from_argument(path) };
        (!host.is_empty() && !name.exists()).then(|| Self { host: host.into(), path })
    }
}

fn find(program: &str) -> Option<PathBuf> {
    let folders = if program.contains('/') { ".".into() } else { env::var_os("PATH")? };
    let mut candidates = env::split_paths(&folders).map(|folder| folder.join(program));
    candidates.find(|path| path.is_file() && framelight_launch::is_executable(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_reads_back_whatever_the_host() {
        for name in ["rig", "me@rig.lan", "fe80::1%eth0", "ssh://me@rig:2222"] {
            let address = Ssh::from_environment(false).host(name).unwrap().address(Path::new("/a b/c:d.flcap"));
            assert_eq!(Address::parse(&address), Some(Address { host: name.into(), path: "/a b/c:d.flcap".into() }));
        }
        for local in ["x.flcap", "./a:b.flcap", "/a:b.flcap", ":x"] {
            assert_eq!(Address::parse(Path::new(local)), None);
        }
    }

    #[test]
    fn options_and_shell_words_are_no_hosts() {
        for name in ["", "-V", "me@-V", "a b", "a;b", "$(a)", "a\nb"] {
            assert!(Ssh::from_environment(false).host(name).is_err(), "{name}");
        }
    }
}
