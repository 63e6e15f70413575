//! A launch that can be saved. Every field has a default, so that files of earlier versions keep opening.

use crate::Error;
use framelight_link::{Conditions, CrashOptions, FrameEnd, HostWriteMethod};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// The machine to run on, as ssh names it, or empty for this one.
    pub host: String,
    /// A path, or a name to look for in `PATH`.
    pub program: String,
    /// A `~/` at the start of one, or of a variable's value, is the home folder where the program runs.
    pub arguments: Vec<String>,
    /// The working folder. When empty, it is that of a program given by its path, and otherwise Framelight's.
    pub folder: String,
    /// Added to Framelight's own environment.
    pub environment: Vec<(String, String)>,
    pub capture: CaptureOptions,
    /// The capture key, as [`crate::Key`] parses it, or empty for none.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CaptureOptions {
    /// Capture from this frame, unasked.
    pub frame: Option<u64>,
    /// How many frames each capture holds.
    pub frame_count: u32,
    pub conditions: Conditions,
    /// How much of the past a capture holds that no condition triggered.
    pub keep_last_seconds: Option<f64>,
    /// How much memory keeping the past may take.
    pub budget_mib: u64,
    /// Frame times in the program's windows.
    pub overlay: bool,
    pub frame_end: FrameEnd,
    pub host_writes: HostWriteMethod,
    /// Run an OpenGL program on Vulkan, and record its GL calls. It takes a new launch.
    pub gl: bool,
    /// A CPU stack for each call.
    pub stacks: bool,
    /// Save when the device is lost, a submit hangs or the program dies. It turns stacks on.
    pub crash_dump: Option<CrashOptions>,
    /// The only GPU that the program is offered: its name, a part of that, or its position.
    pub gpu: Option<String>,
    /// End the program once the captures that were planned, one by hand, or a crash dump are saved.
    pub stop: bool,
    /// Answer a program that looks for RenderDoc's in-application API.
    pub renderdoc_api: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            host: String::new(),
            program: String::new(),
            arguments: Vec::new(),
            folder: String::new(),
            environment: Vec::new(),
            capture: CaptureOptions::default(),
            key: crate::Key::default().to_string(),
        }
    }
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self {
            frame: None,
            frame_count: 1,
            conditions: Conditions::default(),
            keep_last_seconds: None,
            budget_mib: 2048,
            overlay: true,
            frame_end: FrameEnd::Auto,
            host_writes: HostWriteMethod::Auto,
            gl: false,
            stacks: false,
            crash_dump: None,
            gpu: None,
            stop: false,
            renderdoc_api: true,
        }
    }
}

impl Profile {
    /// The arguments, quoted as for a shell.
    pub fn argument_line(&self) -> String {
        // shell_words would also quote every `--name=value`.
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=./,:+~".contains(c));
        let words =
            self.arguments.iter().map(|word| if is_plain(word) { word.into() } else { shell_words::quote(word) });
        words.collect::<Vec<_>>().join(" ")
    }

    /// Splits as a shell would, expanding nothing.
    pub fn set_argument_line(&mut self, line: &str) -> Result<(), Error> {
        self.arguments = shell_words::split(line).map_err(|_| Error::UnclosedQuote)?;
        Ok(())
    }
}

/// Reads `auto`, `present`, `submit`, `window:K` or `label:NAME`.
pub fn parse_frame_end(text: &str) -> Result<FrameEnd, Error> {
    let parsed = match (text, text.split_once(':')) {
        ("auto", _) => Some(FrameEnd::Auto),
        ("present", _) => Some(FrameEnd::Present),
        ("submit", _) => Some(FrameEnd::Submit),
        (_, Some(("window", index))) => index.parse().ok().map(FrameEnd::Window),
        (_, Some(("label", name))) if !name.is_empty() => Some(FrameEnd::Label(name.into())),
        _ => None,
    };
    parsed.ok_or_else(|| Error::BadFrameEnd(text.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_ends_parse() {
        assert_eq!(parse_frame_end("window:2").unwrap(), FrameEnd::Window(2));
        assert_eq!(parse_frame_end("label:a:b").unwrap(), FrameEnd::Label("a:b".into()));
        for bad in ["", "window:", "window:-1", "label:", "swap"] {
            assert!(parse_frame_end(bad).is_err(), "{bad}");
        }
    }
}
