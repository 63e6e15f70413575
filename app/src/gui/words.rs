//! Numbers and names as the GUI writes them.

pub use crate::byte_size::size_in_words as size;
pub use framelight_protocol::short_call;
use framelight_protocol::{Color, ImageDescription, Link, Shader};
use std::path::Path;
use std::time::SystemTime;

/// Makes a sentence of an error's message. A leading path or program name keeps its case.
pub fn sentence(message: impl ToString) -> String {
    const OPENERS: &str = "the cannot no nothing a an another this there replay all it its one which on only thread";
    let mut text = message.to_string();
    if text.split_once(' ').is_some_and(|(first, _)| OPENERS.split(' ').any(|opener| opener == first)) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// `vertex_input` as `Vertex input`.
pub fn title(name: &str) -> String {
    let mut text = name.replace('_', " ");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let mut digits = number.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    format!("{digits} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A count with its digits grouped, or any other number to two places.
pub fn number(value: f64) -> String {
    match value.fract() == 0.0 && value >= 0.0 {
        true => count(value as u64, "").trim_end_matches([' ', 's']).into(),
        false => format!("{value:.2}"),
    }
}

/// How often each window presented.
pub fn presents(counts: &[u32]) -> String {
    let total = count(counts.iter().map(|&count| u64::from(count)).sum::<u64>(), "present");
    let each: Vec<String> = counts.iter().map(u32::to_string).collect();
    if counts.len() > 1 { format!("{total} ({} by window)", each.join("+")) } else { total }
}

pub fn unusual(frame: u64, how: &str) -> String {
    format!("Frame {frame} is unlike the frames before it: {how}.")
}

pub fn duration(microseconds: f64) -> String {
    match microseconds {
        ..10.0 => format!("{microseconds:.1} µs"),
        ..1e3 => format!("{microseconds:.0} µs"),
        ..1e4 => format!("{:.2} ms", microseconds / 1e3),
        ..1e6 => format!("{:.1} ms", microseconds / 1e3),
        _ => format!("{:.2} s", microseconds / 1e6),
    }
}

pub fn age(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() {
        ..60 => "just now".into(),
        seconds @ 60..3_600 => format!("{} ago", count(seconds / 60, "minute")),
        seconds @ 3_600..86_400 => format!("{} ago", count(seconds / 3_600, "hour")),
        seconds => format!("{} ago", count(seconds / 86_400, "day")),
    }
}

pub fn stem(path: &Path) -> String {
    let address = crate::remote::Address::parse(path);
    let path = address.as_ref().map_or(path, |address| &address.path);
    path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A function's last two names, without the arguments of templates.
pub fn short_function(name: &str) -> String {
    let mut depth = 0_u32;
    let is_outside = |character: &char| {
        let was_outside = depth == 0;
        depth = depth.saturating_add_signed(i32::from(*character == '<') - i32::from(*character == '>'));
        was_outside && depth == 0
    };
    let bare: String = name.chars().filter(is_outside).collect();
    let names: Vec<&str> = bare.split("::").filter(|name| !name.is_empty()).collect();
    if names.is_empty() { name.into() } else { names[names.len().saturating_sub(2)..].join("::") }
}

/// An enumerant without its `VK_`, nor the type's name where that is a long and common one.
pub fn enumerant(name: &str) -> &str {
    const TYPES: &str = "STRUCTURE_TYPE_ FORMAT_ IMAGE_LAYOUT_ DESCRIPTOR_TYPE_ PRIMITIVE_TOPOLOGY_ ATTACHMENT_LOAD_OP_ \
        ATTACHMENT_STORE_OP_ BLEND_FACTOR_ BLEND_OP_ COMPARE_OP_ STENCIL_OP_ SAMPLER_ADDRESS_MODE_ SAMPLER_MIPMAP_MODE_ \
        PIPELINE_BIND_POINT_ VERTEX_INPUT_RATE_ FRONT_FACE_ POLYGON_MODE_ DYNAMIC_STATE_ COMPONENT_SWIZZLE_";
    let name = name.strip_prefix("VK_").unwrap_or(name);
    TYPES.split(' ').find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

/// Flags without the words that they all begin with, nor their `_BIT`.
pub fn flags(names: &[String]) -> String {
    let first = names.first().map_or("", String::as_str);
    let prefixes = first.match_indices('_').map(|(position, _)| &first[..=position]);
    let is_shared =
        |prefix: &&str| names.iter().all(|name| name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with("BIT")));
    let shared = prefixes.take_while(is_shared).last().unwrap_or_default();
    names.iter().map(|name| name[shared.len()..].replace("_BIT", "")).collect::<Vec<_>>().join(" | ")
}

/// The headings of a vector's components, as `uv.x` and `uv.y`.
pub fn components(name: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |index| match count {
        1 => name.into(),
        2..=4 => format!("{name}.{}", ["x", "y", "z", "w"][index]),
        _ => format!("{name}[{index}]"),
    })
}

pub fn link(link: &Link) -> String {
    link.name.clone().unwrap_or_else(|| format!("{} {}", link.kind, link.id))
}

pub fn image(image: &ImageDescription) -> String {
    format!("{}×{} {}", image.width, image.height, image.format)
}

pub fn shader(shader: &Shader) -> String {
    match (file_name(&shader.name), shader.entry_point.as_str()) {
        ("", "main") => format!("Shader {}", shader.id),
        ("", entry_point) => format!("Shader {} · {entry_point}", shader.id),
        (name, "main") => name.into(),
        (name, entry_point) => format!("{name} · {entry_point}"),
    }
}

/// `fragment` as `FS`.
pub fn short_stage(stage: &str) -> String {
    match stage {
        "vertex" => "VS".into(),
        "tessellation_control" => "TCS".into(),
        "tessellation_evaluation" => "TES".into(),
        "geometry" => "GS".into(),
        "fragment" => "FS".into(),
        "compute" => "CS".into(),
        other => title(other),
    }
}

/// The first `channels` of a colour, in few digits.
pub fn color(color: Color, channels: usize) -> String {
    let float = |value: f32| {
        let is_plain = value == 0.0 || (0.001..1e4).contains(&value.abs());
        if is_plain { format!("{value:.3}") } else { format!("{value:.1e}") }
    };
    let values = match color {
        Color::Float(values) => values.map(float),
        Color::Uint(values) => values.map(|value| value.to_string()),
        Color::Sint(values) => values.map(|value| value.to_string()),
    };
    values[..channels.min(4)].join(" ")
}

/// The first `channels` of a colour, with every digit.
pub fn exact_color(color: Color, channels: usize) -> String {
    let values = match color {
        Color::Float(values) => values.map(|value| format!("{value:?}")),
        Color::Uint(values) => values.map(|value| format!("{value} ({value:#x})")),
        Color::Sint(values) => values.map(|value| value.to_string()),
    };
    values[..channels.min(4)].join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_function_keeps_its_own_name() {
        assert_eq!(short_function("engine::Mesh<std::vector<int>>::draw<float>"), "Mesh::draw");
        assert_eq!(short_function("<game::Pass as core::ops::Drop>::drop"), "drop");
    }

    #[test]
    fn counts_group_their_digits() {
        let counts = [1, 999, 10_001, 1_234_567].map(|number: u32| count(number, "draw"));
        assert_eq!(counts, ["1 draw", "999 draws", "10,001 draws", "1,234,567 draws"]);
    }

    #[test]
    fn flags_lose_only_what_they_share() {
        let names = ["VK_IMAGE_USAGE_TRANSFER_SRC_BIT", "VK_IMAGE_USAGE_SAMPLED_BIT"].map(String::from);
        assert_eq!(flags(&names), "TRANSFER_SRC | SAMPLED");
    }

    #[test]
    fn a_tiny_value_does_not_read_as_zero() {
        assert_eq!(color(Color::Float([0.0, 0.0002, f32::NAN, 1.0]), 3), "0.000 2.0e-4 NaN");
    }
}
