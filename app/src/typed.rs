//! Numbers as people type them. The command line and the GUI's fields read each kind here.

pub const WOULD_REPLACE_CAPTURE: &str = "that is a capture, or a name for one; give another file to write";

/// What a number counts, where no unit is written after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Milliseconds,
    Seconds,
    Times,
}

/// Each with its milliseconds. One that ends another comes after it.
const TIME_UNITS: [(&str, f64); 7] =
    [("ms", 1.0), ("us", 1e-3), ("µs", 1e-3), ("μs", 1e-3), ("sec", 1e3), ("s", 1e3), ("min", 6e4)];
const FACTOR_UNITS: [(&str, f64); 2] = [("x", 1.0), ("×", 1.0)];
/// What may stand between the numbers of a pixel or a thread, besides spaces.
pub const SEPARATORS: [char; 5] = [',', 'x', 'X', '×', ';'];

impl Unit {
    /// `16.7`, `16,7` or `16.7ms`; never negative.
    pub fn parse(self, text: &str) -> Result<f64, &'static str> {
        let (units, own, remedy) = match self {
            Self::Milliseconds => (&TIME_UNITS[..], 1.0, "write a time that is not negative, such as 16.7 or 16.7ms"),
            Self::Seconds => (&TIME_UNITS[..], 1e3, "write a time that is not negative, such as 2.5 or 500ms"),
            Self::Times => (&FACTOR_UNITS[..], 1.0, "write a factor that is not negative, such as 2.5"),
        };
        let text = text.trim().to_lowercase();
        let written = units.iter().find_map(|(name, size)| Some((text.strip_suffix(name)?.trim_end(), *size)));
        let (number, size) = written.unwrap_or((&text, own));
        let amount = number.replace(',', ".").parse::<f64>().map_err(|_| remedy)? * (size / own);
        if number.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0" && whole.len() <= 3) {
            return Err("that comma could mark decimals or thousands; write a point, as in 1.500, or none, as in 1500");
        }
        Some(amount).filter(|amount| (0.0..1e9).contains(amount)).ok_or(remedy)
    }
}

pub fn is_unit(word: &str) -> bool {
    TIME_UNITS.iter().chain(&FACTOR_UNITS).any(|(name, _)| name.eq_ignore_ascii_case(word))
}

/// `640,360`, `640, 360`, `640x360`, `640 360` or `(640, 360)`, with any count of numbers.
pub fn whole_numbers(text: &str) -> Option<Vec<u32>> {
    let text = text.trim().trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
    match text.contains(SEPARATORS) {
        true => text.split(SEPARATORS).map(|number| number.trim().parse().ok()).collect(),
        false => text.split_whitespace().map(|number| number.parse().ok()).collect(),
    }
}

pub fn pixel(text: &str) -> Result<(u32, u32), &'static str> {
    match whole_numbers(text).as_deref() {
        Some(&[x, y]) => Ok((x, y)),
        _ => Err("write two whole numbers, such as 640,360"),
    }
}

/// `X`, `X,Y` or `X,Y,Z`.
pub fn thread(text: &str) -> Result<[u32; 3], &'static str> {
    let numbers = whole_numbers(text).filter(|numbers| (1..=3).contains(&numbers.len()));
    let numbers = numbers.ok_or("write up to three whole numbers, such as 5,2,0")?;
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels() {
        for text in ["640,360", "640, 360", "640x360", " 640 X 360 ", "640×360", "640 360", "(640, 360)"] {
            assert_eq!(pixel(text), Ok((640, 360)), "{text}");
        }
        for text in ["", "640", "640,", "640,,360", "1,2,3", "-1,2", "640.5,360", "1 000,5", "0x10,5"] {
            assert!(pixel(text).is_err(), "{text}");
        }
        assert_eq!((thread("5"), thread("5x2x1"), thread("").is_err()), (Ok([5, 0, 0]), Ok([5, 2, 1]), true));
    }

    #[test]
    fn times() {
        for text in ["16.5", "16,5", "16.5ms", " 16,5 MS", "0.0165s", "16500µs"] {
            assert!((Unit::Milliseconds.parse(text).unwrap() - 16.5).abs() < 1e-9, "{text}");
        }
        assert_eq!(["500ms", "0,500", "0.5 s"].map(|text| Unit::Seconds.parse(text)), [Ok(0.5); 3]);
        assert_eq!(Unit::Times.parse("2,5x"), Ok(2.5));
        for text in ["", "ms", "-1", "nan", "inf", "60fps", "1,000.5", "2x"] {
            assert!(Unit::Milliseconds.parse(text).unwrap_err().contains("16.7"), "{text}");
        }
        assert!(Unit::Milliseconds.parse("1,000").unwrap_err().contains("thousands"));
    }
}
