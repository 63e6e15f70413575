//! What the overlay looks like: a line of figures, a graph of frame times, and a word on the captures.

use std::collections::VecDeque;

pub const WIDTH: usize = 168;
pub const HEIGHT: usize = 68;
/// How many frames the graph has room for.
pub const BARS: usize = (WIDTH - 2 * MARGIN) / BAR_WIDTH;
const MARGIN: usize = 4;
const BAR_WIDTH: usize = 2;
const GRAPH_TOP: usize = 18;
const GRAPH_HEIGHT: usize = 32;
/// The side of a glyph's dot.
const DOT: usize = 2;
/// A frame this many times longer than the median stands out.
const SLOW_FACTOR: f32 = 2.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Ground,
    Text,
    Bar,
    Slow,
    Good,
    Busy,
}

/// In the order of [`Ink`], as a display shows them.
pub const PALETTE: [[u8; 3]; 6] =
    [[16, 18, 24], [230, 232, 238], [90, 150, 240], [245, 90, 80], [80, 220, 120], [245, 190, 70]];

/// Five rows of three dots, an octal digit each.
fn glyph(character: char) -> u16 {
    const DIGITS: [u16; 10] =
        [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
    match character {
        '0'..='9' => DIGITS[character as usize - '0' as usize],
        '.' => 0o00002,
        'A' => 0o25755,
        'D' => 0o65556,
        'E' => 0o74647,
        'F' => 0o74644,
        'G' => 0o34553,
        'I' => 0o72227,
        'M' => 0o57755,
        'N' => 0o65555,
        'P' => 0o65644,
        'R' => 0o65655,
        'S' => 0o34216,
        'V' => 0o55552,
        _ => 0,
    }
}

/// Row by row.
pub struct Picture(pub Vec<Ink>);

impl Picture {
    pub fn draw(frames_a_second: f32, durations_ms: &VecDeque<f32>, (status, ink): (&str, Ink)) -> Self {
        let mut picture = Self(vec![Ink::Ground; WIDTH * HEIGHT]);
        let mut sorted: Vec<f32> = durations_ms.iter().copied().collect();
        sorted.sort_by(f32::total_cmp);
        let median = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0).max(1e-3);
        picture.write(MARGIN, &format!("{frames_a_second:.0} FPS  {median:.1} MS"), Ink::Text);
        // One long frame must not flatten the rest.
        let top = sorted.last().map_or(median, |longest| longest.clamp(median * 1.5, median * 5.0));
        for (index, duration) in (BARS.saturating_sub(durations_ms.len())..).zip(durations_ms) {
            let height = (((duration / top).min(1.0) * GRAPH_HEIGHT as f32) as usize).max(1);
            let ink = if *duration > median * SLOW_FACTOR { Ink::Slow } else { Ink::Bar };
            picture.fill([MARGIN + index * BAR_WIDTH, GRAPH_TOP + GRAPH_HEIGHT - height], [BAR_WIDTH, height], ink);
        }
        picture.write(GRAPH_TOP + GRAPH_HEIGHT + MARGIN, status, ink);
        picture
    }

    fn write(&mut self, top: usize, text: &str, ink: Ink) {
        for (index, dots) in text.chars().map(glyph).enumerate() {
            for dot in (0..15).filter(|dot| dots >> (14 - dot) & 1 == 1) {
                self.fill([MARGIN + (index * 4 + dot % 3) * DOT, top + dot / 3 * DOT], [DOT; 2], ink);
            }
        }
    }

    fn fill(&mut self, [left, top]: [usize; 2], [width, height]: [usize; 2], ink: Ink) {
        for row in self.0.chunks_exact_mut(WIDTH).skip(top).take(height) {
            row.iter_mut().skip(left).take(width).for_each(|pixel| *pixel = ink);
        }
    }
}
