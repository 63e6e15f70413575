//! The overlay's colours in the formats that swapchains have.

use ash::vk::Format;

/// One opaque texel, or `None` for a format that is not known here.
pub fn encode(format: Format, [red, green, blue]: [u8; 3]) -> Option<Vec<u8>> {
    let scaled = |channel: u8, bits: u32| u32::from(channel) * ((1 << bits) - 1) / 255;
    let deep = |high, low| (3 << 30 | scaled(high, 10) << 20 | scaled(green, 10) << 10 | scaled(low, 10)).to_ne_bytes();
    let shallow = |high, low| ((scaled(high, 5) << 11 | scaled(green, 6) << 5 | scaled(low, 5)) as u16).to_ne_bytes();
    let wide =
        |encode: fn(u8) -> u16| [red, green, blue, 255].into_iter().flat_map(|it| encode(it).to_ne_bytes()).collect();
    Some(match format {
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => vec![blue, green, red, 255],
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => vec![red, green, blue, 255],
        Format::A8B8G8R8_UNORM_PACK32 | Format::A8B8G8R8_SRGB_PACK32 => {
            u32::from_le_bytes([red, green, blue, 255]).to_ne_bytes().into()
        }
        Format::A2R10G10B10_UNORM_PACK32 => deep(red, blue).into(),
        Format::A2B10G10R10_UNORM_PACK32 => deep(blue, red).into(),
        Format::R5G6B5_UNORM_PACK16 => shallow(red, blue).into(),
        Format::B5G6R5_UNORM_PACK16 => shallow(blue, red).into(),
        Format::R16G16B16A16_UNORM => wide(|channel| u16::from(channel) * 257),
        Format::R16G16B16A16_SFLOAT => wide(linear_half),
        _ => return None,
    })
}

/// Floating-point swapchains hold linear light. The least value here is a half's least normal one.
fn linear_half(channel: u8) -> u16 {
    const EXPONENT_BIAS_DIFFERENCE: u32 = 127 - 15;
    let light = (f32::from(channel) / 255.0).powf(2.2).max(1.0 / 16384.0);
    ((light.to_bits() >> 13) - (EXPONENT_BIAS_DIFFERENCE << 10)) as u16
}

#[test]
fn red_is_red_in_each_layout() {
    let red = |format| encode(format, [255, 0, 0]).unwrap();
    assert_eq!(red(Format::B8G8R8A8_SRGB), [0, 0, 255, 255]);
    assert_eq!(red(Format::A2B10G10R10_UNORM_PACK32), 0xc000_03ff_u32.to_ne_bytes());
    assert_eq!(red(Format::R5G6B5_UNORM_PACK16), 0xf800_u16.to_ne_bytes());
    assert_eq!(red(Format::R16G16B16A16_SFLOAT)[..2], 0x3c00_u16.to_ne_bytes());
}
