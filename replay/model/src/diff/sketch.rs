//! A picture made small, to show and to hold against others.

use framelight_protocol::{Encoding, Texels, Thumbnail};

const LONGEST_SIDE: u32 = 192;
/// A cell is the mean of at most this many pixels across and down.
const SAMPLES: u32 = 4;

pub(super) struct Sketch {
    pub width: usize,
    pub height: usize,
    /// How many pixels a cell spans, and the size of the whole.
    pub cell: u32,
    pub extent: [u32; 2],
    /// Red, green and blue, as displayed.
    pub cells: Vec<[u8; 3]>,
}

impl Sketch {
    /// `is_linear` says that the values are linear light.
    pub fn of(texels: &Texels, is_linear: bool) -> Self {
        let cell = texels.width.max(texels.height).div_ceil(LONGEST_SIDE).max(1);
        let [width, height] = [texels.width, texels.height].map(|side| (side / cell).max(1) as usize);
        let samples = cell.min(SAMPLES);
        let positions = |cells: usize, side: u32| -> Vec<_> {
            let position = |sample: u32| ((2 * sample + 1) * cell / (2 * samples)).min(side.saturating_sub(1));
            (0..cells as u32 * samples).map(position).collect()
        };
        let (columns, rows) = (positions(width, texels.width), positions(height, texels.height));
        let is_whole = texels.bytes.len() >= (4 * texels.width as usize * texels.height as usize).max(4);
        let (bytes, mut sums) = (&texels.bytes[..], vec![[0u32; 3]; width * height]);
        for (row, &y) in rows.iter().enumerate() {
            let sums = &mut sums[row / samples as usize * width..];
            for (column, &x) in columns.iter().enumerate() {
                let at = 4 * (y as usize * texels.width as usize + x as usize);
                let color = match texels.encoding {
                    Encoding::Rgba8 if is_whole => [bytes[at], bytes[at + 1], bytes[at + 2]],
                    Encoding::Bgra8 if is_whole => [bytes[at + 2], bytes[at + 1], bytes[at]],
                    _ => displayed(texels, x, y, is_linear),
                };
                let sum = &mut sums[column / samples as usize];
                *sum = [sum[0] + color[0] as u32, sum[1] + color[1] as u32, sum[2] + color[2] as u32];
            }
        }
        let mean = |sum: u32| (sum / (samples * samples)) as u8;
        let cells = sums.iter().map(|sum| [mean(sum[0]), mean(sum[1]), mean(sum[2])]).collect();
        Self { width, height, cell, extent: [texels.width, texels.height], cells }
    }

    pub fn thumbnail(&self) -> Thumbnail {
        let rgba: Vec<u8> = self.cells.iter().flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        Thumbnail { width: self.width as u32, height: self.height as u32, rgba: rgba.into() }
    }
}

fn displayed(texels: &Texels, x: u32, y: u32, is_linear: bool) -> [u8; 3] {
    let [red, green, blue, _] = texels.get(x, y).map_or([0.0; 4], |color| color.to_f32());
    let level = |value: f32| match texels.encoding {
        Encoding::F32 => (255.0 * if is_linear { value.powf(1.0 / 2.2) } else { value } + 0.5) as u8,
        _ => value as u8,
    };
    if texels.channels == 1 { [level(red); 3] } else { [level(red), level(green), level(blue)] }
}
