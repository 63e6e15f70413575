//! Where two images differ.

use framelight_protocol::{Encoding, PixelDifferences, Texels};

pub(super) fn compare(new: &Texels, old: &Texels) -> PixelDifferences {
    let total = u64::from(new.width) * u64::from(new.height);
    if (new.width, new.height) != (old.width, old.height) {
        return PixelDifferences { differing: total, total, largest: 0.0, region: [0, 0, new.width, new.height] };
    }
    let is_alike = (new.encoding, new.channels, new.bytes.len()) == (old.encoding, old.channels, old.bytes.len());
    let is_bytes = is_alike && matches!(new.encoding, Encoding::Rgba8 | Encoding::Bgra8);
    let pitch = new.bytes.len() / new.height.max(1) as usize;
    let size = pitch / new.width.max(1) as usize;
    let (mut differing, mut largest, mut start, mut end) = (0, 0f32, [u32::MAX; 2], [0; 2]);
    for y in 0..new.height {
        let row = y as usize * pitch..(y as usize + 1) * pitch;
        let rows = is_alike.then(|| (&new.bytes[row.clone()], &old.bytes[row]));
        if rows.is_some_and(|(new, old)| new == old) {
            continue;
        }
        for x in 0..new.width {
            let at = x as usize * size;
            let error = match rows {
                Some((new, old)) if new[at..at + size] == old[at..at + size] => continue,
                Some((new, old)) if is_bytes => {
                    let error = |channel: usize| new[at + channel].abs_diff(old[at + channel]);
                    f32::from(error(0).max(error(1)).max(error(2)).max(error(3))) / 255.0
                }
                _ => {
                    let [new, old] = [new, old].map(|it| it.get(x, y).map_or([0.0; 4], |color| color.to_f32()));
                    if new == old && !is_alike {
                        continue;
                    }
                    (0..4).map(|channel| (new[channel] - old[channel]).abs()).fold(0.0, f32::max)
                }
            };
            (differing, largest) = (differing + 1, largest.max(error));
            (start, end) = ([start[0].min(x), start[1].min(y)], [end[0].max(x + 1), y + 1]);
        }
    }
    let region = if differing == 0 { [0; 4] } else { [start[0], start[1], end[0] - start[0], end[1] - start[1]] };
    PixelDifferences { differing, total, largest, region }
}

pub(super) fn content_digest(bytes: &[u8]) -> u64 {
    crate::texel::little_endian(&blake3::hash(bytes).as_bytes()[..8])
}
