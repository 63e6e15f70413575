//! The docs lead somewhere, and their commands are ones that the binary takes.

use crate::bench::Bench;
use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = [root.join("docs"), root].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let pages = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_has_its_page_and_its_heading() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            if !target.exists() || !wanted.is_empty() && !fs::read_to_string(target).is_ok_and(has_heading) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_option_in_an_example_is_in_its_command_s_help() {
    let (bench, mut helps, mut unknown) = (Bench::new(), std::collections::HashMap::new(), Vec::new());
    for (page, text) in pages() {
        for example in text.lines().filter_map(|line| line.strip_prefix("framelight ")) {
            let mut words = example.split(' ').take_while(|word| !["--", "#", "|"].contains(word));
            let Some(command) = words.next().filter(|word| word.chars().all(|it| it.is_ascii_lowercase())) else {
                continue;
            };
            let ask = || bench.framelight(&format!("help {command}")).expect_status(0).stdout;
            let help = helps.entry(command.to_owned()).or_insert_with(ask);
            let options = words.filter(|word| word.starts_with("--")).map(|word| word.split('=').next().unwrap());
            let is_known = |option: &&str| help.split([' ', '\n', ',', '[']).any(|word| word == *option);
            unknown.extend(options.filter(|it| !is_known(it)).map(|it| format!("{}: {command} {it}", page.display())));
        }
    }
    assert!(helps.len() > 10 && unknown.is_empty(), "{unknown:#?}");
}
