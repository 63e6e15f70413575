//! Why something on another machine could not be done.

use super::host::{BINARY_VARIABLE, SSH_VARIABLE};

/// Each message names the cause and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} cannot name a host; write NAME, USER@NAME or an alias from ~/.ssh/config, with no - in front")]
    BadHost(String),
    #[error("cannot run {program}: {reason}; install openssh-client, or name an ssh command in {SSH_VARIABLE}")]
    NoSsh { program: String, reason: String },
    #[error("cannot connect to {host}{}. {}", quoted(said), remedy(host, said))]
    Unreachable { host: String, said: String },
    #[error(
        "there is no Framelight on {host}{}. Install it there, or set {BINARY_VARIABLE} here to its path there.",
        quoted(said)
    )]
    NoFramelight { host: String, said: String },
    #[error(
        "{host} has another version of Framelight: {theirs} there, {} here. Install the same on both, or set \
         {BINARY_VARIABLE} to the path of the right one there. No capture there was touched.",
        super::wire::VERSION
    )]
    OtherVersion { host: String, theirs: String },
    #[error(
        "Framelight did not answer on {host}{}. See that `ssh {host} framelight --version` works, and that no login \
         script there reads its input or starts another shell.",
        quoted(said)
    )]
    Silent { host: String, said: String },
    #[error("the link to {host} was lost{}", quoted(said))]
    Lost { host: String, said: String },
    #[error("on {host}, {what}")]
    There { host: String, what: String },
    /// The text is a whole message.
    #[error("{0}")]
    File(String),
    #[error("it was cancelled")]
    Cancelled,
}

fn quoted(said: &str) -> String {
    if said.is_empty() { String::new() } else { format!(" ({})", said.trim_end_matches('.')) }
}

fn remedy(host: &str, said: &str) -> String {
    let says = |words: &[&str]| words.iter().any(|words| said.contains(words));
    if says(&["Host key verification failed"]) {
        format!("Run `ssh {host}` in a terminal, to check its host key and accept it.")
    } else if says(&["Permission denied", "authentication failures"]) {
        format!(
            "Check the user's name, add your key to the agent with `ssh-add`, or install it with `ssh-copy-id {host}`."
        )
    } else if says(&["Could not resolve"]) {
        "Check the name, or give it an entry in ~/.ssh/config.".into()
    } else if says(&["Connection refused", "timed out", "No route", "unreachable"]) {
        "Check that the machine is on and runs sshd, and its port in ~/.ssh/config.".into()
    } else {
        format!("See that `ssh {host}` works in a terminal.")
    }
}
