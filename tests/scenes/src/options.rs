//! The flags that every scene takes.

use std::time::Duration;

pub struct Options {
    /// `--frames N`, or `--endless`, which also paces them.
    pub frames: u64,
    pub pause: Duration,
    /// `--window`: show the result in an X11 window. Otherwise each frame is one submit.
    pub window: bool,
    /// `--headless`: as `--window`, on a headless surface.
    pub headless: bool,
    /// `--kept-window`: each of the window's images is drawn once, and then kept as it is.
    pub kept_window: bool,
    /// `--variant NAME`, for the scenes that have some.
    pub variant: String,
    /// `--dynamic-rendering`, in place of render passes.
    pub dynamic_rendering: bool,
    /// `--at N`: the frame around which a scene does what makes it hard.
    pub at: u64,
    /// `--abort-at N`: die at the start of this frame.
    pub abort_at: Option<u64>,
    /// `--stall-at N`: sleep for ever at the start of this frame.
    pub stall_at: Option<u64>,
    /// `--checksum`: print one of the last picture, and the colour on the screen at 9,9 of the window.
    pub checksum: bool,
    /// `--leak`: exit without destroying anything.
    pub leak: bool,
    /// `--no-validation`: run without the Khronos layer.
    pub validation: bool,
    /// `--invalid-call`: make one harmless mistake, for validation to find.
    pub invalid_call: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Self {
        let mut options = Self {
            frames: 12,
            pause: Duration::ZERO,
            window: false,
            headless: false,
            kept_window: false,
            variant: String::new(),
            dynamic_rendering: false,
            at: 5,
            abort_at: None,
            stall_at: None,
            checksum: false,
            leak: false,
            validation: true,
            invalid_call: false,
        };
        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().unwrap_or_else(|| panic!("{flag} needs a value"));
            let mut number = || value().parse::<u64>().unwrap_or_else(|_| panic!("{flag} needs a number"));
            match flag.as_str() {
                "--frames" => options.frames = number(),
                "--endless" => (options.frames, options.pause) = (u64::MAX, Duration::from_millis(15)),
                "--headless" => (options.window, options.headless) = (true, true),
                "--kept-window" => options.kept_window = true,
                "--variant" => options.variant = value(),
                // `requests` reads these.
                "--call" => _ = value(),
                "--window" => options.window = true,
                "--dynamic-rendering" => options.dynamic_rendering = true,
                "--at" => options.at = number(),
                "--abort-at" => options.abort_at = Some(number()),
                "--stall-at" => options.stall_at = Some(number()),
                "--checksum" => options.checksum = true,
                "--leak" => options.leak = true,
                "--no-validation" => options.validation = false,
                "--invalid-call" => options.invalid_call = true,
                _ => panic!("there is no flag {flag}"),
            }
        }
        options
    }
}
