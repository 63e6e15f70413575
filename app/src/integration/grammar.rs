//! Man pages and completions, made from the grammar of the command line.

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use std::io;

const NAME: &str = "framelight";
const MAIN_PAGE_END: &str = include_str!("../../../assets/framelight.1.in");

pub fn completions(grammar: &Command, shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public(grammar), NAME, &mut script);
    script
}

/// By their files' names.
pub fn man_pages(grammar: &Command) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut grammar = public(grammar).disable_help_subcommand(true);
    grammar.build();
    let render = |command: &Command| {
        let man = Man::new(command.clone()).source(concat!("Framelight ", env!("CARGO_PKG_VERSION")));
        let mut page = Vec::new();
        man.render(&mut page)?;
        let mut page = with_usage(&String::from_utf8_lossy(&page), command).into_bytes();
        if command.has_subcommands() {
            page.extend(MAIN_PAGE_END.bytes());
        }
        Ok((man.get_filename(), page))
    };
    std::iter::once(&grammar).chain(grammar.get_subcommands()).map(render).collect()
}

/// The synopsis of `--help`, in place of one that lists every flag and none of their values.
fn with_usage(page: &str, command: &Command) -> String {
    const HEADING: &str = ".SH SYNOPSIS\n";
    let Some((start, rest)) = page.split_once(HEADING) else { return page.into() };
    let usage = command.clone().render_usage().to_string().replace("Usage:", "").replace('-', "\\-");
    let lines: Vec<_> = usage.lines().map(str::trim).collect();
    format!("{start}{HEADING}{}\n{}", lines.join("\n.br\n"), &rest[rest.find(".SH ").unwrap_or(rest.len())..])
}

/// Completions would offer the hidden commands too.
fn public(grammar: &Command) -> Command {
    Command::new(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .about(grammar.get_about().cloned().unwrap_or_default())
        .args(grammar.get_arguments().cloned())
        .subcommands(grammar.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
}
