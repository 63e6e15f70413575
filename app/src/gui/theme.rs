//! Colours, sizes and fonts, from assets/theme.ron.

use egui::epaint::text::VariationCoords;
use egui::{Color32, CornerRadius, FontData, FontFamily, FontId, FontTweak, Stroke, TextStyle, vec2};
use serde::{Deserialize, Deserializer};
use std::sync::{Arc, LazyLock};

const BOLD: &str = "bold";
const ICONS: &str = "icons";
/// How much of its text's colour is behind a badge.
pub const BADGE_TINT: f32 = 0.12;

static THEME: LazyLock<Theme> = LazyLock::new(|| {
    ron::from_str(include_str!("../../../assets/theme.ron")).expect("the theme that is built in is well formed")
});

#[derive(Deserialize)]
struct Theme {
    sizes: Sizes,
    dark: Colors,
    light: Colors,
}

#[derive(Deserialize)]
pub struct Sizes {
    pub text: f32,
    pub small_text: f32,
    pub heading: f32,
    pub code: f32,
    pub row: f32,
    pub control: f32,
    pub gap: f32,
    pub margin: f32,
    pub radius: u8,
}

/// Declares a struct of colours that are read from hexadecimal strings.
macro_rules! palette {
    ($name:ident { $($color:ident),* ; $($field:ident: $type:ty),* }) => {
        #[derive(Deserialize)]
        pub struct $name {
            $(#[serde(deserialize_with = "hex")] pub $color: Color32,)*
            $(pub $field: $type,)*
        }
    };
}

palette!(Colors {
    window, panel, raised, sunken, control, hover, border, text, strong, weak, accent, on_accent, selection, link,
    marker, good, warning, bad, danger; checker: Checker, events: EventColors, code: CodeColors
});
palette!(EventColors { draw, dispatch, transfer, clear, pass, label; });
palette!(CodeColors { keyword, kind, function, number, comment; });

/// What shows through a transparent pixel.
#[derive(Deserialize)]
pub struct Checker(#[serde(deserialize_with = "hex")] pub Color32, #[serde(deserialize_with = "hex")] pub Color32);

fn hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Color32, D::Error> {
    let text = String::deserialize(deserializer)?;
    Color32::from_hex(&text).map_err(|_| serde::de::Error::custom(format!("{text} is not a colour")))
}

pub fn sizes() -> &'static Sizes {
    &THEME.sizes
}

pub fn colors(ui: &egui::Ui) -> &'static Colors {
    if ui.visuals().dark_mode { &THEME.dark } else { &THEME.light }
}

pub fn text_font() -> FontId {
    FontId::proportional(sizes().text)
}

pub fn small_font() -> FontId {
    FontId::proportional(sizes().small_text)
}

pub fn code_font() -> FontId {
    FontId::monospace(sizes().code)
}

pub fn bold_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

/// Icons have a family of their own, as the text fonts use some of the same private code points.
pub fn icon_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(ICONS.into()))
}

pub fn install(ctx: &egui::Context) {
    ctx.set_fonts(fonts());
    ctx.style_mut_of(egui::Theme::Dark, |style| apply(style, &THEME.dark));
    ctx.style_mut_of(egui::Theme::Light, |style| apply(style, &THEME.light));
}

fn fonts() -> egui::FontDefinitions {
    let mut fonts = egui::FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    let inter = |weight: f32| {
        let tweak = FontTweak { coords: VariationCoords::new([(b"wght", weight)]), ..Default::default() };
        FontData::from_static(damascene_fonts_inter::INTER_VARIABLE).tweak(tweak)
    };
    let icons = FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES)
        .tweak(FontTweak { y_offset_factor: 0.05, ..Default::default() });
    for (name, family, data) in [
        ("text", FontFamily::Proportional, inter(400.0)),
        (BOLD, FontFamily::Name(BOLD.into()), inter(600.0)),
        (ICONS, FontFamily::Name(ICONS.into()), icons),
    ] {
        fonts.font_data.insert(name.into(), Arc::new(data));
        fonts.families.insert(family, [name.to_owned()].into_iter().chain(fallbacks.iter().cloned()).collect());
    }
    fonts
}

fn apply(style: &mut egui::Style, colors: &Colors) {
    let sizes = sizes();
    style.text_styles = [
        (TextStyle::Body, text_font()),
        (TextStyle::Button, text_font()),
        (TextStyle::Small, small_font()),
        (TextStyle::Monospace, code_font()),
        (TextStyle::Heading, bold_font(sizes.heading)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.spacing.item_spacing = vec2(sizes.gap, sizes.gap);
    style.spacing.button_padding = vec2(sizes.margin, 3.0);
    style.spacing.interact_size = vec2(sizes.control, sizes.control);
    style.spacing.indent = 14.0;
    style.spacing.scroll = egui::style::ScrollStyle::thin();
    style.spacing.scroll.dormant_background_opacity = 0.0;
    style.spacing.scroll.dormant_handle_opacity = 0.35;

    let visuals = &mut style.visuals;
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.raised;
    visuals.window_stroke = Stroke::new(1.0, colors.border);
    visuals.faint_bg_color = colors.raised;
    visuals.extreme_bg_color = colors.sunken;
    visuals.code_bg_color = colors.sunken;
    visuals.weak_text_color = Some(colors.weak);
    visuals.hyperlink_color = colors.link;
    visuals.warn_fg_color = colors.warning;
    visuals.error_fg_color = colors.bad;
    visuals.selection.bg_fill = colors.selection;
    visuals.selection.stroke = Stroke::new(1.0, colors.link);
    visuals.indent_has_left_vline = false;
    // A blinking cursor would repaint an idle window.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, colors.panel, colors.text),
        (&mut widgets.inactive, colors.control, colors.text),
        (&mut widgets.hovered, colors.hover, colors.strong),
        (&mut widgets.active, colors.hover, colors.strong),
        (&mut widgets.open, colors.hover, colors.strong),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::new(1.0, colors.border);
        widget.fg_stroke = Stroke::new(1.0, text);
        widget.corner_radius = CornerRadius::same(sizes.radius);
        widget.expansion = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG 2's least ratio for text, at level AA.
    const LEAST_CONTRAST: f32 = 4.5;

    fn contrast(a: Color32, b: Color32) -> f32 {
        let [a, b] = [a, b].map(egui::Rgba::from).map(|it| 0.2126 * it.r() + 0.7152 * it.g() + 0.0722 * it.b() + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn text_stands_out_from_what_it_is_painted_on() {
        assert_eq!(contrast(Color32::BLACK, Color32::WHITE).round(), 21.0);
        for it in [&THEME.dark, &THEME.light] {
            let (code, events) = (&it.code, &it.events);
            let meanings = [it.weak, it.link, it.good, it.warning, it.bad];
            let kinds = [events.draw, events.dispatch, events.transfer, events.clear];
            let surfaces = [it.window, it.panel, it.raised, it.sunken, it.control, it.selection];
            let mut groups = vec![
                ([&meanings[..], &[it.text, it.strong]].concat(), surfaces.to_vec()),
                (
                    vec![code.keyword, code.kind, code.function, code.number, code.comment],
                    vec![it.sunken, it.panel, it.raised],
                ),
                (vec![it.text, it.strong], vec![it.hover, events.pass, events.label]),
                (vec![it.sunken], [&kinds[..], &meanings].concat()),
                (vec![it.on_accent], vec![it.accent, it.danger]),
            ];
            let badge = |&ink: &Color32| (vec![ink], vec![it.panel.blend(ink.gamma_multiply(BADGE_TINT))]);
            groups.extend(meanings.iter().chain(&kinds).map(badge));
            for (inks, grounds) in groups {
                for (ink, ground) in inks.iter().flat_map(|ink| grounds.iter().map(move |ground| (*ink, *ground))) {
                    let ratio = contrast(ink, ground);
                    assert!(ratio >= LEAST_CONTRAST, "{} on {}: {ratio}", ink.to_hex(), ground.to_hex());
                }
            }
        }
    }
}
