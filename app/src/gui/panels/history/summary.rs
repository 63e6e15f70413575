//! The answer that most people came for: what wrote the pixel last, and from what.

use super::{entry_title, inputs};
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation, Pick};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{RichText, Ui, vec2};
use framelight_protocol::{Components, Flag, History, HistoryEntry, Outcome, Read};

/// The entry's own details have the rest.
const MOST_READS: usize = 3;
const MOST_VARYINGS: usize = 2;

pub fn show(ui: &mut Ui, history: &History, pick: &Pick, document: &Document, commands: &Commands) {
    let Some(entry) = document.last_write() else {
        let until = pick.seen_at.map_or("in this frame".into(), |event| format!("up to event {event}"));
        let holds =
            if history.earlier_write.is_some() { "an earlier frame left" } else { "it had when the capture began" };
        let value = super::text(history.entries.first().map_or(history.actual, |first| first.before), pick);
        let message = format!("Nothing wrote this pixel {until}. It holds what {holds}: {value}.");
        widgets::banner(ui, colors(ui).link, Icon::Info, &message);
        if let Some(at) = history.earlier_write
            && ui.link(format!("Go on to its history in frame {}", at.frame)).clicked()
        {
            commands.go(Navigation::EarlierWrite(at));
        }
        return;
    };
    let card = egui::Frame::new().fill(colors(ui).raised).stroke((1.0, colors(ui).border));
    card.corner_radius(sizes().radius).inner_margin(sizes().margin).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().item_spacing.y = 3.0;
        let title = format!("{}, event {}", entry_title(entry), entry.event);
        if link_line(ui, "Written by", &title, None).clicked() {
            commands.go(Navigation::HistoryEntry(entry.event));
        }
        if let Some(shader) = entry.shader.and_then(|id| document.shader(id)) {
            let line = ui.available_rect_before_wrap().with_max_y(ui.cursor().top() + 18.0);
            let link = ui.scope(|ui| {
                ui.set_max_width(line.width() - super::DEBUG_WIDTH - 4.0);
                link_line(ui, "With shader", &words::shader(shader), output_flag(entry))
            });
            if link.inner.clicked() {
                commands.go(Navigation::ShaderOf { event: entry.event, shader: shader.id });
            }
            let debug = entry.last_invocation().and_then(|it| document.debug_invocation(entry.event, it));
            super::debug_button(ui, line, "pixel", debug, commands);
        }
        show_inputs(ui, entry, document, commands);
    });
}

/// A black output is plain to see, but one that is not a number looks the same.
fn output_flag(entry: &HistoryEntry) -> Option<Flag> {
    let fragment = entry.fragments.iter().rfind(|fragment| fragment.outcome == Outcome::Passed);
    let padded = fragment.map_or_else(|| entry.stores.last()?.value, |fragment| fragment.output.color)?;
    Components { padded, count: 4 }.flag().filter(|flag| *flag != Flag::Zero)
}

fn show_inputs(ui: &mut Ui, entry: &HistoryEntry, document: &Document, commands: &Commands) {
    let query = &document.trace.of_last_write;
    if query.is_pending() {
        line(ui, "Which read", |ui| ui.weak("Looking…"));
    } else if let Some(error) = query.error() {
        remark(ui, error);
    }
    let known = query.current();
    let mut varyings: Vec<_> = known.iter().flat_map(|it| &it.varyings).filter(|it| it.flag.is_some()).collect();
    varyings.sort_by_key(|it| (it.flag == Some(Flag::Zero), std::cmp::Reverse(it.value.count == 3)));
    for varying in varyings.into_iter().take(MOST_VARYINGS) {
        let text = format!("{} = {}", varying.name, inputs::components(varying.value));
        line(ui, "Was given", |ui| {
            badge(ui, varying.flag);
            let name = format!("Was given {text}, {}", varying.flag.map_or("", Flag::in_words));
            widgets::named(ui.label(RichText::new(&text).font(theme::code_font())), egui::Role::Label, &name)
        });
    }
    // One line for each texture, and for that its most suspect read.
    let mut reads = Vec::<&Read>::new();
    for read in entry.source.iter().chain(known.iter().flat_map(|it| &it.reads)) {
        match reads.iter_mut().find(|other| other.name == read.name) {
            Some(other) if is_suspect(read) && !is_suspect(other) => *other = read,
            Some(_) => {}
            None => reads.push(read),
        }
    }
    reads.sort_by_key(|read| !is_suspect(read));
    for read in reads.iter().take(MOST_READS) {
        let link = link_line(ui, "Which read", &inputs::title(read), read.flag);
        if link.on_hover_text(inputs::explanation(read)).clicked() {
            inputs::follow(read, entry.event, commands);
        }
        read.remarks.first().filter(|_| read.flag.is_some()).into_iter().for_each(|text| remark(ui, text));
    }
    if reads.len() > MOST_READS {
        let more = words::count(reads.len() - MOST_READS, "more texture");
        if link_line(ui, "And", &more, None).clicked() {
            commands.go(Navigation::HistoryEntry(entry.event));
        }
    }
}

/// Many textures are rightly black, so a zero alone keeps its place among the others.
fn is_suspect(read: &Read) -> bool {
    read.flag.is_some_and(|flag| flag != Flag::Zero || !read.remarks.is_empty())
}

fn line<R>(ui: &mut Ui, caption: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let row = |ui: &mut Ui| {
        let (_, rect) = ui.allocate_space(vec2(76.0, 18.0));
        widgets::paint_text(ui.painter(), rect, caption, theme::text_font(), colors(ui).weak);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        contents(ui)
    };
    ui.horizontal(row).inner
}

fn link_line(ui: &mut Ui, caption: &str, link: &str, flag: Option<Flag>) -> egui::Response {
    let name = flag.into_iter().fold(format!("{caption} {link}"), |name, flag| format!("{name}, {}", flag.in_words()));
    line(ui, caption, |ui| {
        badge(ui, flag);
        widgets::named(ui.link(link), egui::Role::Link, &name)
    })
}

fn badge(ui: &mut Ui, flag: Option<Flag>) {
    if let Some(flag) = flag {
        widgets::badge(ui, inputs::color_of(flag, ui), flag.in_words());
    }
}

fn remark(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(words::sentence(text)).small().color(colors(ui).warning));
}
