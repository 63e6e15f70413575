//! `framelight shell`: one query a line in, one line of JSON out.

use super::open::OpenCapture;
use super::query::{Format, Query};
use super::remote::HostChoice;
use super::{Status, console};
use anyhow::{Context, anyhow};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use serde_json::json;
use std::io::{self, BufRead, IsTerminal};
use std::path::Path;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_subcommand = true)]
struct Line {
    #[command(subcommand)]
    query: Query,
}

pub fn run(file: &Path, gpu: Option<String>, host: &HostChoice) -> anyhow::Result<Status> {
    let mut capture = OpenCapture::new(file, gpu, host)?;
    if io::stdin().is_terminal() {
        console::say("type a query without FILE, such as `events --draws`; Ctrl-D ends");
    }
    let mut grammar = Line::command();
    for line in io::stdin().lock().split(b'\n') {
        let line = line.context("cannot read standard input")?;
        let words = super::words::split(&line);
        if words.as_ref().is_ok_and(Vec::is_empty) {
            continue;
        }
        let answer = words
            .and_then(|words| parse(&mut grammar, words))
            .and_then(|query| query.run(&mut capture, Format::JsonLine));
        let text = answer.map_or_else(|error| json!({ "error": format!("{error:#}") }).to_string(), |done| done.text);
        if !console::answer(text)? {
            break;
        }
    }
    Ok(Status::Done)
}

fn parse(grammar: &mut clap::Command, mut words: Vec<std::ffi::OsString>) -> anyhow::Result<Query> {
    // The grammar is the command line's, so FILE needs a stand-in.
    words.insert(1, "FILE".into());
    let line = grammar.try_get_matches_from_mut(&words).and_then(|mut it| Line::from_arg_matches_mut(&mut it));
    line.map(|line| line.query).map_err(|error| match error.kind() {
        ErrorKind::InvalidSubcommand => {
            let names: Vec<&str> = grammar.get_subcommands().map(clap::Command::get_name).collect();
            anyhow!("there is no query {:?}; there are: {}", words[0], names.join(", "))
        }
        ErrorKind::DisplayHelp => anyhow!("{error}"),
        _ => {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("{}", cause.split_whitespace().collect::<Vec<_>>().join(" "))
        }
    })
}
