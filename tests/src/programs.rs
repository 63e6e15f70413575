//! The C and C++ programs in `tests/programs`, which tests build in many ways.

use crate::Running;
use std::fs;
use std::path::Path;
use std::process::Command;

const FILES: [(&str, &str); 6] = [
    ("callers.h", include_str!("../programs/callers.h")),
    ("callers.c", include_str!("../programs/callers.c")),
    ("plugin.cpp", include_str!("../programs/plugin.cpp")),
    ("asking.c", include_str!("../programs/asking.c")),
    ("header_only.c", include_str!("../programs/header_only.c")),
    ("framelight.h", include_str!("../../capture/api/include/framelight.h")),
];

/// Runs GCC on these words in `folder`, whose `source` gets the programs' files.
pub fn compile(folder: &Path, words: &str) {
    if fs::create_dir(folder.join("source")).is_ok() {
        FILES.iter().for_each(|(name, text)| fs::write(folder.join("source").join(name), text).unwrap());
    }
    let mut gcc = Command::new("gcc");
    gcc.args(["-O2", "-fomit-frame-pointer", "-Wall", "-Wextra", "-Werror"]).args(words.split_whitespace());
    Running::start(gcc.args(["-lvulkan", "-ldl"]).current_dir(folder)).finish().expect_status(0);
}

/// The line of `callers.c` that ends with this comment.
pub fn line_marked(comment: &str) -> usize {
    FILES[1].1.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}
