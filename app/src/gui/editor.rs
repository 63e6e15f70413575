//! Opens a line of the program's source in the user's editor. No shell is involved, as a capture chooses the path.

use super::notices::{Level, Notices};
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command};

const HOW_TO_SET: &str = "Set Editor with the folder button above the stack, as in `code --goto {file}:{line}`.";
/// Those with a window of their own, in the order in which they are tried.
const WINDOWED: [(&str, &str); 15] = [
    ("code", "--goto {file}:{line}"),
    ("codium", "--goto {file}:{line}"),
    ("zed", "{file}:{line}"),
    ("zeditor", "{file}:{line}"),
    ("subl", "{file}:{line}"),
    ("clion", "--line {line} {file}"),
    ("rustrover", "--line {line} {file}"),
    ("rider", "--line {line} {file}"),
    ("qtcreator", "-client {file}:{line}"),
    ("kate", "--line {line} {file}"),
    ("emacs", "+{line} {file}"),
    ("gvim", "+{line} {file}"),
    ("geany", "+{line} {file}"),
    ("gnome-text-editor", "+{line} {file}"),
    ("gedit", "+{line} {file}"),
];
/// Those that take the words of a command as they are.
const TERMINALS: [(&str, &str); 6] = [
    ("gnome-terminal", "--"),
    ("konsole", "-e"),
    ("alacritty", "-e"),
    ("kitty", "--"),
    ("foot", "--"),
    ("xterm", "-e"),
];

/// The editors that have been started and not yet ended, with their commands.
#[derive(Default)]
pub struct Editors(Vec<(String, Child)>);

impl Editors {
    /// An empty `setting` stands for the [`usual_command`].
    pub fn open(&mut self, setting: &str, file: &Path, line: u32) -> Result<(), String> {
        let command = Some(setting.trim().to_owned()).filter(|it| !it.is_empty()).or_else(usual_command);
        let command = command.ok_or_else(|| format!("No editor was found. {HOW_TO_SET}"))?;
        let words = words_of(&command, file, line)?;
        let child = super::os::detach(Command::new(&words[0]).args(&words[1..])).spawn();
        let child = child.map_err(|cause| format!("Cannot start {}: {cause}. {HOW_TO_SET}", words[0].display()))?;
        self.0.push((command, child));
        Ok(())
    }

    pub fn poll(&mut self, notices: &mut Notices) {
        self.0.retain_mut(|(command, child)| {
            let Ok(Some(status)) = child.try_wait() else { return true };
            if !status.success() {
                notices.add(Level::Error, format!("The editor, `{command}`, failed ({status}). {HOW_TO_SET}"));
            }
            false
        });
    }
}

/// That of `VISUAL` or `EDITOR`, or else of the first that is installed.
pub fn usual_command() -> Option<String> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let is_installed = |name: &str| env::split_paths(&folders).any(|folder| folder.join(name).is_file());
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok());
    let installed = WINDOWED.iter().map(|it| it.0).chain(["nvim", "vim", "hx", "nano"]).filter(|it| is_installed(it));
    chosen.chain(installed.map(String::from)).find_map(|editor| command_for(&editor, is_installed))
}

fn command_for(editor: &str, is_installed: impl Fn(&str) -> bool) -> Option<String> {
    let words = shell_words::split(editor).ok()?;
    let name = words.first()?.rsplit('/').next()?;
    if let Some((_, arguments)) = WINDOWED.iter().find(|it| it.0 == name && !editor.contains(" -nw")) {
        return Some(format!("{editor} {arguments}"));
    }
    let (terminal, flag) = TERMINALS.iter().find(|it| is_installed(it.0))?;
    Some(format!("{terminal} {flag} {editor} +{{line}} {{file}}"))
}

/// Never empty. A command without `{file}` gets the file as its last word.
fn words_of(command: &str, file: &Path, line: u32) -> Result<Vec<OsString>, String> {
    let words = shell_words::split(command).ok().filter(|words| !words.is_empty());
    let mut words =
        words.ok_or_else(|| format!("The editor's command has a quote that is not closed. {HOW_TO_SET}"))?;
    words.extend((!command.contains("{file}")).then(|| "{file}".into()));
    // An editor takes a word that starts with - or + for an option or a command.
    let file = Path::new(".").join(file);
    let is_plain = file.to_string_lossy().chars().all(|it| it.is_alphanumeric() || "/._-+".contains(it));
    if !is_plain && is_in_script(&words) {
        let remedy = "Make {file} an argument of its own in the editor's command, with no shell or ssh before it.";
        return Err(format!("{} has characters that a script could take for commands. {remedy}", file.display()));
    }
    let fill = |word: &String| {
        let word = word.replace("{line}", &line.to_string());
        word.split("{file}").map(OsString::from).collect::<Vec<_>>().join(file.as_os_str())
    };
    Ok(words.iter().map(fill).collect())
}

/// Whether `{file}` is a part of some code, or goes to a program that makes code of its words.
fn is_in_script(words: &[String]) -> bool {
    let is_code = |word: &String| word.contains("{file}") && word.contains([' ', '"', '\'', '(', ';']);
    let is_ssh = |word: &String| word.rsplit('/').next() == Some("ssh");
    let follows_shell = words.windows(3).any(|it| it[0].ends_with("sh") && it[1] == "-c" && it[2].contains("{file}"));
    follows_shell || words.iter().any(|word| is_code(word) || is_ssh(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_and_out_of_scripts() {
        let file = Path::new("/a b/$(x){line}.c");
        assert_eq!(words_of("code -g {file}:{line}", file, 7).unwrap(), ["code", "-g", "/a b/$(x){line}.c:7"]);
        assert_eq!(words_of("ed", file, 7).unwrap(), ["ed", "/a b/$(x){line}.c"]);
        for script in ["sh -c 'vi {file}'", "sh -c {file}", "ssh rig vi", r#"emacs '--eval=(find-file"{file}")'"#] {
            assert!(words_of(script, file, 7).is_err(), "{script}");
        }
        for name in ["-c", "+!a", "'a' \"b\""] {
            assert_eq!(words_of("vi", Path::new(name), 7).unwrap(), ["vi", &format!("./{name}")]);
        }
        assert_eq!(words_of("sh -c 'vi {file}'", Path::new("/a.c"), 7).unwrap(), ["sh", "-c", "vi /a.c"]);
    }

    #[test]
    fn only_an_editor_without_a_window_gets_a_terminal() {
        let has_xterm = |name: &str| name == "xterm";
        assert_eq!(command_for("/bin/kate", has_xterm).unwrap(), "/bin/kate --line {line} {file}");
        assert_eq!(command_for("vim", has_xterm).unwrap(), "xterm -e vim +{line} {file}");
        assert_eq!(command_for("vim", |_| false), None);
    }
}
