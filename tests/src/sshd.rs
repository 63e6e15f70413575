//! Another machine: a real sshd on loopback, with keys, a configuration and a home folder of its own.

use crate::{Running, Signal, driver_variables, os, scenes_binary};
use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Passed on to it, for a driver that is not the system's.
const DRIVER_PATHS: [&str; 3] = ["LD_LIBRARY_PATH", "VK_ADD_LAYER_PATH", "VK_LAYER_PATH"];

/// Its ssh knows the hosts `rig`, `keyless` (which takes none of the user's keys) and `stranger` (whose host key is
/// not known). All three are this server. Its login script prints noise.
pub struct Sshd {
    _server: Running,
    folder: tempfile::TempDir,
}

impl Sshd {
    /// The home folder holds `./scenes`, and `framelight` in `.local/bin`.
    pub fn start(framelight: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (root, home) = (folder.path().display(), folder.path().join("home"));
        let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
        fs::create_dir_all(home.join(".local/bin")).unwrap();
        std::os::unix::fs::symlink(framelight, home.join(".local/bin/framelight")).unwrap();
        std::os::unix::fs::symlink(scenes_binary(), home.join("scenes")).unwrap();
        for name in ["host_key", "user_key"] {
            let mut keygen = Command::new("ssh-keygen");
            keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.path().join(name));
            Running::start(&mut keygen).finish().expect_status(0);
        }
        write("known_hosts", format!("rig {}", fs::read_to_string(folder.path().join("host_key.pub")).unwrap()));

        let inherited = DRIVER_PATHS.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let export = |(name, value): (&str, OsString)| format!("export {name}='{}'\n", value.display());
        let exports: String = driver_variables().into_iter().chain(inherited).map(export).collect();
        let login = "printf 'Welcome!\\nNo line feed'; echo 'You have mail.' >&2; exec sh -c \"$SSH_ORIGINAL_COMMAND\"";
        write("login", format!("{exports}export HOME={root}/home PATH=/usr/bin:/bin; cd; {login}"));
        write("ssh", format!("echo $$ >>{root}/clients; exec ssh -F {root}/ssh_config \"$@\""));
        // Only root's sshd needs this, and only the system's service would make it.
        _ = fs::create_dir("/run/sshd");

        let (server, port) = loop {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let config = format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host_key\nAuthorizedKeysFile {root}/user_key.pub\n\
                 PidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\n\
                 DisableForwarding yes\nForceCommand sh {root}/login\n"
            );
            write("sshd_config", config);
            let mut server =
                Running::start(Command::new("/usr/sbin/sshd").arg("-Def").arg(format!("{root}/sshd_config")));
            // Something else may have taken the port meanwhile.
            if server
                .wait_until(|line| line.contains("listening") || line.contains("Cannot bind"))
                .contains("listening")
            {
                break (server, port);
            }
        };
        let config = format!(
            "Host stranger\n HostKeyAlias stranger\nHost keyless\n PubkeyAuthentication no\n\
             Host *\n HostName 127.0.0.1\n Port {port}\n HostKeyAlias rig\n StrictHostKeyChecking yes\n\
             UserKnownHostsFile {root}/known_hosts\n GlobalKnownHostsFile /dev/null\n KexAlgorithms curve25519-sha256\n\
             IdentityFile {root}/user_key\n IdentitiesOnly yes\n IdentityAgent none\n"
        );
        write("ssh_config", config);
        Self { _server: server, folder }
    }

    /// For `FRAMELIGHT_SSH`.
    pub fn ssh_command(&self) -> String {
        format!("sh {}", self.folder.path().join("ssh").display())
    }

    pub fn in_home(&self, name: &str) -> PathBuf {
        self.folder.path().join("home").join(name)
    }

    /// Kills each ssh that [`Self::ssh_command`] started and that still runs.
    pub fn cut_links(&self) {
        let config = self.folder.path().join("ssh_config").display().to_string();
        for pid in fs::read_to_string(self.folder.path().join("clients")).unwrap().lines() {
            if fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.contains(&config)) {
                os::signal(pid.parse().unwrap(), Signal::KILL);
            }
        }
    }
}
