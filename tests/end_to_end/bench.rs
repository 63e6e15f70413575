//! A folder of one test's own, in which it runs Framelight.

use framelight_tests::{Display, Finished, Running, driver_variables, run_unprivileged, scenes_binary};
use serde_json::Value;
use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Rgba = [u8; 4];

pub const BLACK: Rgba = [0, 0, 0, 255];
pub const RED: Rgba = [255, 0, 0, 255];
pub const GREEN: Rgba = [0, 255, 0, 255];
pub const BLUE: Rgba = [0, 0, 255, 255];
pub const ORANGE: Rgba = [255, 102, 0, 255];

/// The capture that [`Bench::capture`] writes and [`Bench::ask`] reads.
pub const FILE: &str = "shot.flcap";

/// Where Mesa keeps what it has compiled.
const SHADER_CACHE: &str = "home/mesa_shader_cache";

pub struct Bench {
    folder: tempfile::TempDir,
    display: OnceCell<Display>,
    unprivileged: bool,
}

impl Bench {
    /// The folder holds `./framelight` and `./scenes`.
    pub fn new() -> Self {
        Self::with(false)
    }

    /// Everything runs as someone other than root.
    pub fn unprivileged() -> Self {
        Self::with(true)
    }

    /// With a scene in [`FILE`].
    #[track_caller]
    pub fn captured(options: &str, scene: &str) -> Self {
        let bench = Self::new();
        bench.capture(options, scene);
        bench
    }

    fn with(unprivileged: bool) -> Self {
        let bench = Self { folder: tempfile::tempdir().unwrap(), display: OnceCell::new(), unprivileged };
        fs::create_dir(bench.path("home")).unwrap();
        for (name, binary) in [("framelight", Path::new(env!("CARGO_BIN_EXE_framelight"))), ("scenes", scenes_binary())]
        {
            // Another user may not reach the build folder. The copy is made by a child process, as a file that this
            // one had open for writing would be busy in whatever another test forks meanwhile.
            let how: &[&str] = if unprivileged { &[] } else { &["--symbolic-link"] };
            Running::start(Command::new("cp").args(how).arg(binary).arg(bench.path(name))).finish().expect_status(0);
        }
        if !unprivileged {
            // Compiling is a large part of a short test, and most tests have the same shaders.
            let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shader-cache");
            fs::create_dir_all(&shared).unwrap();
            std::os::unix::fs::symlink(shared, bench.path(SHADER_CACHE)).unwrap();
        }
        bench
    }

    /// For a test in which compiling must take its time.
    pub fn with_empty_shader_cache() -> Self {
        let bench = Self::new();
        fs::remove_file(bench.path(SHADER_CACHE)).unwrap();
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The names in the folder that pass a test, sorted.
    pub fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.filter(|name| is_wanted(name.as_str())).collect();
        names.sort();
        names
    }

    pub fn open_display(&self) {
        self.display.get_or_init(Display::start);
    }

    /// Splits the line as a shell would. A display starts with the first line that has `--window`.
    pub fn command(&self, line: &str) -> Command {
        let words = shell_words::split(line).unwrap();
        let mut command =
            Command::new(words[0].strip_prefix("./").map_or(words[0].clone().into(), |name| self.path(name)));
        command.args(&words[1..]).current_dir(self.folder.path()).envs(driver_variables());
        for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
            command.env(variable, self.path("home"));
        }
        command.env("FRAMELIGHT_VALIDATE", "1").env_remove("WAYLAND_DISPLAY").env_remove("DISPLAY");
        if line.contains("--window") {
            self.open_display();
        }
        command.envs(self.display.get().map(|display| ("DISPLAY", &display.name)));
        if self.unprivileged {
            run_unprivileged(&mut command, &[self.folder.path(), &self.path("home")]);
        }
        command
    }

    pub fn start(&self, line: &str) -> Running {
        Running::start(&mut self.command(line))
    }

    pub fn run(&self, line: &str) -> Finished {
        self.start(line).finish()
    }

    pub fn framelight(&self, arguments: &str) -> Finished {
        self.run(&format!("./framelight {arguments}"))
    }

    /// Captures a scene to [`FILE`].
    #[track_caller]
    pub fn capture(&self, options: &str, scene: &str) -> Finished {
        self.framelight(&format!("capture {options} -o {FILE} -- ./scenes {scene}")).expect_status(0)
    }

    /// Runs a query, given without its file, on [`FILE`].
    pub fn query(&self, query: &str) -> Finished {
        let (name, flags) = query.split_once(' ').unwrap_or((query, ""));
        self.framelight(&format!("{name} {FILE} {flags}"))
    }

    #[track_caller]
    pub fn ask(&self, query: &str) -> Value {
        self.query(&format!("{query} --json")).expect_status(0).json()
    }

    #[track_caller]
    pub fn ask_list(&self, query: &str) -> Vec<Value> {
        self.ask(query).as_array().unwrap().clone()
    }

    /// The answers of one replay, which so goes back and forth. Some may be errors.
    #[track_caller]
    pub fn shell(&self, queries: impl IntoIterator<Item = String>) -> Vec<Value> {
        let mut shell = self.start(&format!("./framelight shell {FILE}"));
        let count = queries.into_iter().map(|query| shell.type_line(&query)).count();
        let output = shell.finish().expect_status(0).stdout;
        assert_eq!(output.lines().count(), count, "{output}");
        json_lines(&output)
    }

    /// As [`Self::shell`], and none may be an error.
    #[track_caller]
    pub fn ask_all(&self, queries: impl IntoIterator<Item = String>) -> Vec<Value> {
        let answers = self.shell(queries);
        answers.iter().for_each(|answer| assert!(answer.get("error").is_none(), "{answer}"));
        answers
    }

    #[track_caller]
    pub fn export_raw(&self, flags: &str) -> Vec<u8> {
        self.query(&format!("export {flags} -o out.raw")).expect_status(0);
        fs::read(self.path("out.raw")).unwrap()
    }

    /// Asserts that an exported square image has `expected(x, y)` at every pixel.
    #[track_caller]
    pub fn expect_image(&self, flags: &str, size: u32, expected: impl Fn(u32, u32) -> Rgba) {
        self.query(&format!("export {flags} -o out.png")).expect_status(0);
        let image = image::open(self.path("out.png")).unwrap().into_rgba8();
        assert_eq!(image.dimensions(), (size, size));
        for (x, y, pixel) in image.enumerate_pixels() {
            assert_eq!(pixel.0, expected(x, y), "pixel {x},{y} of {flags}");
        }
    }

    #[track_caller]
    pub fn expect_verified(&self) -> Value {
        let result = self.ask("verify");
        assert!(
            result["matches"] == true && result["differing_pixels"] == 0 && result["differing_bytes"] == 0,
            "{result}"
        );
        assert!(result["compared_images"] != 0 || result["compared_buffers"] != 0, "{result}");
        result
    }

    /// For a capture of one frame of the demo.
    #[track_caller]
    pub fn expect_demo_verified(&self) {
        let result = self.query("verify --json").of_the_demo().expect_status(0).json();
        assert!(result["matches"] == true && result["compared_images"] == 1, "{result}");
    }

    /// The number of the draw whose innermost label this is.
    #[track_caller]
    pub fn draw_labelled(&self, label: &str) -> u64 {
        let draws = self.ask_list("events --draws");
        let draw =
            draws.iter().find(|draw| draw["labels"].as_array().unwrap().last().is_some_and(|last| last == label));
        draw.unwrap()["event"].as_u64().unwrap()
    }
}

/// As the scenes' function of this name.
pub fn color_of_frame(frame: u64) -> Rgba {
    [frame as u8, 100, 200, 255]
}

/// What the scene `stack` leaves in `color`.
pub fn stack_picture(frame: u64) -> impl Fn(u32, u32) -> Rgba {
    move |x, y| match (x, y) {
        (8..32, 8..32) => [255, 102, 0, 255],
        (32.., ..8) => color_of_frame(frame),
        (40..48, 40..48) => [0, 255, 255, 255],
        (56.., 56..) => [((y - 56) * 8 + x - 56) as u8, 1, 2, 255],
        _ => [0, 0, 51, 255],
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// One field of each object.
pub fn column(objects: &[Value], field: &str) -> Vec<Value> {
    objects.iter().map(|object| object[field].clone()).collect()
}

/// Every value under this name, at any depth.
pub fn find_all<'a>(value: &'a Value, name: &str) -> Vec<&'a Value> {
    match value {
        Value::Object(fields) => {
            fields.get(name).into_iter().chain(fields.values().flat_map(|field| find_all(field, name))).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| find_all(item, name)).collect(),
        _ => Vec::new(),
    }
}
