//! The desktop entry, the MIME type, the man pages and the completions, as the system's own tools read them.

use crate::bench::{Bench, FILE};
use std::fs;

#[test]
fn the_desktop_opens_a_capture_with_this_binary_until_that_is_removed() {
    let bench = Bench::new();
    bench.capture("--frame 1", "stack --frames 3");
    fs::create_dir(bench.path("home/applications")).unwrap();
    fs::write(bench.path("home/applications/other.desktop"), "").unwrap();
    bench.run("install -D framelight '100% $mine/framelight'").expect_status(0);
    bench.run("env '100% $mine/framelight' integrate").expect_status(0);

    let entry = "home/applications/framelight.desktop";
    assert_eq!(bench.run(&format!("desktop-file-validate {entry}")).expect_status(0).stdout, "");
    let text = fs::read_to_string(bench.path(entry)).unwrap();
    assert!(text.contains(r#"/100%% \\$mine/framelight" %f"#), "{text}");
    assert!(bench.path("home/icons/hicolor/scalable/apps/framelight.svg").is_file());
    let read = |name: &str| fs::read(bench.path("home").join(name)).unwrap();
    let holds = |name, part: &[u8]| read(name).windows(part.len()).any(|window| window == part);
    assert!(holds("applications/mimeinfo.cache", b"application/x-framelight-capture=framelight.desktop"));
    assert!(holds("mime/globs2", b"application/x-framelight-capture:*.flcap"));
    assert!(holds("mime/magic", &fs::read(bench.path(FILE)).unwrap()[..8]));

    bench.framelight("integrate --remove").expect_status(0);
    assert!(!holds("mime/globs2", b"flcap"));
    let left = bench.run("find home -type f -name *framelight* ! -path home/framelight/*").expect_status(0).stdout;
    assert_eq!((left.as_str(), bench.path("home/applications/other.desktop").exists()), ("", true));
}

#[test]
fn each_command_has_a_man_page_and_is_completed() {
    let bench = Bench::new();
    bench.framelight("integrate --into share").expect_status(0);
    assert!(
        fs::read_to_string(bench.path("share/applications/framelight.desktop")).unwrap().contains("Exec=framelight %f")
    );
    for (page, text) in [("framelight", "EXIT STATUS"), ("framelight-capture", "--slower-than")] {
        let run = bench.run(&format!("groff -man -ww -Tascii -P-cbou share/man/man1/{page}.1")).expect_status(0);
        assert!(run.stdout.contains(text) && run.stderr.is_empty(), "{}{}", run.stdout, run.stderr);
    }
    assert!(!bench.path("share/man/man1/framelight-worker.1").exists());

    let complete = |words: &str| {
        let script = format!(
            ". share/bash-completion/completions/framelight; COMP_WORDS=(framelight {words}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _framelight framelight ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; \
             echo ${{COMPREPLY[*]}}"
        );
        bench.run(&format!("bash -c '{script}'")).expect_status(0).stdout
    };
    assert_eq!(complete("his"), "history\n");
    assert_eq!(complete("history --pix"), "--pixel\n");
    assert_eq!(complete("work"), "\n");
    assert!(bench.framelight("completions fish").expect_status(0).stdout.contains("-l slower-than"));
}
