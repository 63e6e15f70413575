//! Figures about the values of each channel.

use framelight_protocol::{Color, Texels};

pub struct Statistics {
    pub channels: Vec<Channel>,
    /// What the histograms span, in equal bins. The last bin includes the upper end.
    pub range: [f64; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    /// The least and the greatest finite value, if there is any.
    pub span: Option<[f64; 2]>,
    sum: f64,
    finite: u64,
    pub nan: u64,
    pub infinite: u64,
    /// Finite, and below zero.
    pub negative: u64,
    pub histogram: Vec<u64>,
}

impl Channel {
    pub fn mean(&self) -> Option<f64> {
        self.span.map(|_| self.sum / self.finite as f64)
    }

    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.nan += 1;
        } else if value.is_infinite() {
            self.infinite += 1;
        } else {
            let [least, greatest] = self.span.unwrap_or([value; 2]);
            self.span = Some([least.min(value), greatest.max(value)]);
            self.sum += value;
            self.finite += 1;
            self.negative += u64::from(value < 0.0);
        }
    }
}

impl Statistics {
    /// With no `range`, the histograms span the finite values of all channels.
    pub fn of(texels: &Texels, range: Option<[f32; 2]>, bins: usize) -> Self {
        let empty = Channel { histogram: vec![0; bins], ..Channel::default() };
        let mut channels = vec![empty; usize::from(texels.channels).min(4)];
        visit(texels, &mut channels, Channel::add);
        let all = channels.iter().filter_map(|it| it.span).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = range.map(|range| range.map(f64::from)).or(all).unwrap_or([0.0, 1.0]);
        visit(texels, &mut channels, |channel, value| {
            let share = if value == low { 0.0 } else { (value - low) / (high - low) };
            if (0.0..=1.0).contains(&share) {
                channel.histogram[((share * bins as f64) as usize).min(bins - 1)] += 1;
            }
        });
        Self { channels, range: [low, high] }
    }
}

fn visit(texels: &Texels, channels: &mut [Channel], mut take: impl FnMut(&mut Channel, f64)) {
    for y in 0..texels.height {
        for color in (0..texels.width).filter_map(|x| texels.get(x, y)) {
            for (index, channel) in channels.iter_mut().enumerate() {
                let value = match &color {
                    Color::Float(values) => values[index].into(),
                    Color::Uint(values) => values[index].into(),
                    Color::Sint(values) => values[index].into(),
                };
                take(channel, value);
            }
        }
    }
}
