//! The names and the colours of overlays.

use framelight_protocol::{Mark, Overlay, OverlayKind};

/// How much of the image's own brightness is left under an overlay, of 255.
const DIMMED: u32 = 110;
/// The least count of each step of overdraw, with its name and colour.
const HEAT: [(u32, &str, [u8; 3]); 8] = [
    (1, "1", [40, 70, 200]),
    (2, "2", [20, 160, 220]),
    (3, "3", [30, 190, 90]),
    (4, "4", [220, 220, 40]),
    (5, "5-7", [255, 150, 20]),
    (8, "8-15", [240, 40, 30]),
    (16, "16-31", [255, 90, 220]),
    (32, "32+", [255, 255, 255]),
];

/// One line of a legend.
pub struct Entry {
    pub name: &'static str,
    pub color: [u8; 3],
    pub pixels: u64,
    /// The first of them, in rows from the top.
    pub first: Option<[u32; 2]>,
}

pub struct Legend {
    pub entries: Vec<Entry>,
    /// Of overdraw: the fragments in all, and the most in one pixel.
    pub fragments: Option<(u64, u32)>,
}

/// As `--overlay` takes it.
pub fn name(kind: OverlayKind) -> &'static str {
    match kind {
        OverlayKind::Draw => "draw",
        OverlayKind::Wireframe => "wireframe",
        OverlayKind::Depth => "depth",
        OverlayKind::Stencil => "stencil",
        OverlayKind::Overdraw => "overdraw",
        OverlayKind::PassOverdraw => "pass-overdraw",
        OverlayKind::Nan => "nan",
        OverlayKind::Viewport => "viewport",
    }
}

/// Its name in JSON, and its colour.
pub fn look(mark: Mark) -> (&'static str, [u8; 3]) {
    match mark {
        Mark::Covered => ("covered", [255, 0, 255]),
        Mark::Discarded => ("discarded", [255, 170, 0]),
        Mark::Culled => ("culled", [0, 170, 255]),
        Mark::Edge => ("edge", [220, 255, 0]),
        Mark::Passed => ("passed", [0, 220, 120]),
        Mark::Failed => ("failed", [255, 30, 30]),
        Mark::Nan => ("nan", [255, 0, 0]),
        Mark::Infinite => ("infinite", [0, 255, 0]),
        Mark::Negative => ("negative", [0, 110, 255]),
        Mark::OutsideScissor => ("outside_scissor", [255, 170, 0]),
        Mark::OutsideViewport => ("outside_viewport", [0, 170, 255]),
    }
}

fn entries(kind: OverlayKind) -> Vec<Entry> {
    let looks: Vec<_> = match kind.marks() {
        [] => HEAT.iter().map(|&(_, name, color)| (name, color)).collect(),
        marks => marks.iter().map(|&mark| look(mark)).collect(),
    };
    looks.into_iter().map(|(name, color)| Entry { name, color, pixels: 0, first: None }).collect()
}

/// The position of a pixel's value among [`entries`].
fn entry_of(kind: OverlayKind, value: u32) -> Option<usize> {
    match kind.marks() {
        _ if value == 0 => None,
        [] => HEAT.iter().rposition(|step| step.0 <= value),
        marks => marks.iter().position(|mark| *mark as u32 == value),
    }
}

pub fn legend(overlay: &Overlay) -> Legend {
    let (mut entries, mut total, mut most) = (entries(overlay.kind), 0, 0);
    for (index, value) in (0u32..).zip(overlay.values()) {
        if let Some(entry) = entry_of(overlay.kind, value) {
            entries[entry].first.get_or_insert([index % overlay.width, index / overlay.width]);
            entries[entry].pixels += 1;
            (total, most) = (total + u64::from(value), most.max(value));
        }
    }
    Legend { entries, fragments: overlay.kind.marks().is_empty().then_some((total, most)) }
}

/// Lays it over a picture of its size. Where no colour of the image may pass for a mark, the image turns grey.
pub fn paint(overlay: &Overlay, pixels: &mut [[u8; 4]]) {
    let entries = entries(overlay.kind);
    let (is_greyed, cover) = match overlay.kind {
        OverlayKind::Wireframe => (false, 255),
        OverlayKind::Viewport => (false, 110),
        _ => (true, 255),
    };
    for (pixel, value) in pixels.iter_mut().zip(overlay.values()) {
        let [red, green, blue, _] = *pixel;
        if let Some(entry) = entry_of(overlay.kind, value) {
            let mix = |own: u8, mark: u8| ((u32::from(own) * (255 - cover) + u32::from(mark) * cover) / 255) as u8;
            let [r, g, b] = entries[entry].color;
            *pixel = [mix(red, r), mix(green, g), mix(blue, b), 255];
        } else if is_greyed {
            let grey = ((u32::from(red) + 2 * u32::from(green) + u32::from(blue)) / 4 * DIMMED / 255) as u8;
            *pixel = [grey, grey, grey, 255];
        } else if overlay.kind == OverlayKind::Wireframe {
            // Thin bright lines would be lost on a bright image.
            let [red, green, blue] = [red, green, blue].map(|level| level / 2);
            *pixel = [red, green, blue, 255];
        }
    }
}
