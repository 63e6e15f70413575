//! The About box: the doctor's report, to read and to copy.

use crate::doctor::{self, Audience, Probe, Subject, Written};
use crate::gui::background::Background;
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::remote::Host;
use egui::{RichText, Ui};

pub struct AboutBox {
    probe: Probe,
    host: Option<Host>,
    subject: Subject,
    report: Background<Written>,
    /// What there is to say about the program's run, if there is one.
    run: Option<String>,
    is_anonymous: bool,
    /// The text is copied as soon as there is one.
    wants_copy: bool,
    has_copied: bool,
}

impl AboutBox {
    /// For "Copy report", it leaves out names and copies itself.
    pub fn new(
        ctx: &egui::Context,
        probe: Probe,
        host: Option<Host>,
        subject: Subject,
        run: Option<String>,
        is_to_share: bool,
    ) -> Self {
        let report = examine(ctx, &probe, host.clone(), &subject);
        Self {
            probe,
            host,
            subject,
            report,
            run,
            is_anonymous: is_to_share,
            wants_copy: is_to_share,
            has_copied: false,
        }
    }

    /// Gives itself back until it is closed.
    pub fn show(mut self, ctx: &egui::Context) -> Option<Self> {
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(18);
        let room = ctx.content_rect().size() - egui::vec2(100.0, 270.0);
        let shown = egui::Modal::new(egui::Id::unique("about")).frame(frame).show(ctx, |ui| {
            ui.set_width(room.x.min(860.0));
            ui.horizontal(|ui| {
                widgets::logo(ui, 26.0);
                let title = concat!("Framelight ", env!("CARGO_PKG_VERSION"));
                ui.label(RichText::new(title).heading().color(colors(ui).strong));
                ui.weak(concat!(env!("CARGO_PKG_DESCRIPTION"), " ", env!("CARGO_PKG_LICENSE"), "."));
            });
            let text = self.text();
            self.show_verdict(ui);
            show_text(ui, text.as_deref().unwrap_or_default(), room.y.min(620.0));
            ui.add_space(4.0);
            ui.horizontal(|ui| self.show_buttons(ui, text)).inner
        });
        (!shown.inner && !shown.should_close()).then_some(self)
    }

    fn text(&self) -> Option<String> {
        let report = self.report.get()?.text(if self.is_anonymous { Audience::Anyone } else { Audience::Owner });
        Some(self.run.as_ref().map_or(report.into(), |run| format!("{run}\n\n{report}")))
    }

    fn show_verdict(&self, ui: &mut Ui) {
        let colors = colors(ui);
        let (color, icon, text) = match self.report.get() {
            None => (colors.link, Icon::Stethoscope, "Trying a capture on each GPU…"),
            Some(report) if !report.works => (colors.bad, Icon::CircleAlert, report.verdict.as_str()),
            Some(report) if report.has_findings => (colors.warning, Icon::TriangleAlert, report.verdict.as_str()),
            Some(report) => (colors.good, Icon::CircleCheck, report.verdict.as_str()),
        };
        let place = self.host.as_ref().map(|host| format!("On {host}: ")).unwrap_or_default();
        widgets::banner(ui, color, icon, &(place + text));
    }

    /// Returns whether to close.
    fn show_buttons(&mut self, ui: &mut Ui, text: Option<String>) -> bool {
        self.wants_copy |= widgets::primary_button(ui, Icon::Copy, "Copy").clicked();
        match text.filter(|_| self.wants_copy) {
            Some(text) => {
                ui.copy_text(text + "\n");
                (self.wants_copy, self.has_copied) = (false, true);
            }
            None if self.report.get().is_none() => widgets::spinner(ui),
            None => {}
        }
        let anonymous = ui.checkbox(&mut self.is_anonymous, "Leave out names");
        if anonymous.on_hover_text("Of programs, threads, users, files and labels").changed() {
            self.has_copied = false;
        }
        if self.has_copied {
            ui.weak("Copied, just as it stands above.");
        } else if self.wants_copy {
            ui.weak("It is copied when it is ready.");
        }
        widgets::right_aligned(ui, |ui| {
            let closes = ui.button("Close").clicked();
            if ui.add_enabled(self.report.get().is_some(), egui::Button::new("Check again")).clicked() {
                (self.report, self.has_copied) =
                    (examine(ui.ctx(), &self.probe, self.host.clone(), &self.subject), false);
            }
            closes
        })
    }
}

fn examine(ctx: &egui::Context, probe: &Probe, host: Option<Host>, subject: &Subject) -> Background<Written> {
    let (probe, subject) = (probe.clone(), subject.clone());
    Background::start(ctx, move || {
        doctor::examine_on(host.as_ref(), &probe, &subject).unwrap_or_else(Written::unreached)
    })
}

fn show_text(ui: &mut Ui, text: &str, height: f32) {
    egui::Frame::new().fill(colors(ui).sunken).corner_radius(sizes().radius).inner_margin(8).show(ui, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(height).max_height(height).show(ui, |ui| {
            ui.add(egui::Label::new(RichText::new(text).monospace()).wrap().selectable(true));
        });
    });
}
