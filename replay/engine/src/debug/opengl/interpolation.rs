//! How much each corner of a primitive counts at a place on the screen.

use framelight_shader::patch::Variation;

/// A corner's x and y in pixels, each times its w, and its w. No corner need be in front of the eye.
pub type Homogeneous = [f64; 3];

pub struct Weights {
    perspective: Vec<f64>,
    linear: Vec<f64>,
    /// How far the place is outside, in parts of a triangle's size, or in pixels from a line or a point.
    pub outside: f64,
}

fn determinant([a, b, c]: [Homogeneous; 3]) -> f64 {
    a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) + a[2] * (b[0] * c[1] - b[1] * c[0])
}

impl Weights {
    pub fn at(corners: &[Homogeneous], [x, y]: [f64; 2]) -> Self {
        let triangle = match *corners {
            [a, b, c] => [a, b, c],
            // A line's values do not change across it, as if its third corner were infinitely far to the side.
            [a, b] => {
                let [along_x, along_y] = [0, 1].map(|axis| b[axis] * a[2] - a[axis] * b[2]);
                let length = along_x.hypot(along_y);
                [a, b, [-along_y / length, along_x / length, 0.0]]
            }
            _ => {
                let outside = corners.first().map_or(f64::MAX, |it| (it[0] / it[2] - x).hypot(it[1] / it[2] - y));
                return Self { perspective: vec![1.0], linear: vec![1.0], outside };
            }
        };
        let shares = [0, 1, 2].map(|corner| {
            let mut with_place = triangle;
            with_place[corner] = [x, y, 1.0];
            determinant(with_place) / determinant(triangle)
        });
        let own = &shares[..corners.len()];
        let sum: f64 = own.iter().sum();
        let beside = if corners.len() == 2 { shares[2].abs() } else { 0.0 };
        let outside = own.iter().map(|share| (-share / sum.abs()).max(0.0)).sum::<f64>() + beside;
        Self {
            perspective: own.iter().map(|share| share / sum).collect(),
            linear: own.iter().zip(corners).map(|(share, corner)| share * corner[2]).collect(),
            outside: if sum.is_finite() { outside } else { f64::MAX },
        }
    }

    pub fn blend(&self, values: &[f64], variation: Variation) -> f64 {
        let weights = if variation == Variation::Linear { &self.linear } else { &self.perspective };
        weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
    }
}

#[test]
fn half_way_on_the_screen_is_nearer_to_the_near_corner_in_space() {
    let (near, far, third) = ([0.0, 0.0, 1.0], [24.0, 0.0, 3.0], [0.0, 8.0, 1.0]);
    for corners in [&[near, far][..], &[near, far, third]] {
        let weights = Weights::at(corners, [4.0, 0.0]);
        let blended = [Variation::Perspective, Variation::Linear].map(|it| weights.blend(&[0.0, 1.0, 0.0], it));
        assert!((blended[0] - 0.25).abs() < 1e-12 && (blended[1] - 0.5).abs() < 1e-12, "{blended:?}");
        assert!(weights.outside < 1e-12 && Weights::at(corners, [4.0, -2.0]).outside > 0.1);
    }
}
