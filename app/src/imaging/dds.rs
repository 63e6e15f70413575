//! A whole image in its own format, as a DDS file.

use anyhow::Context;
use ddsfile::{
    AlphaMode, Caps2, D3D10ResourceDimension as Dimension, Dds, DxgiFormat, Header, Header10, PixelFormatFlags,
};
use framelight_protocol::{Aspect, Image, ImageDescription};

/// `image` is in the form [`framelight_protocol::ImageForm::Whole`], whose order is that of DDS.
pub fn encode(image: &Image) -> anyhow::Result<Vec<u8>> {
    let ImageDescription { format: ref name, width, height, depth, mips, layers, cube, .. } = image.description;
    let lacking = || format!("DDS has no format like {name}; export it as .exr for its values, or .raw for its bytes");
    let is_stencil = image.subresource.aspect == Some(Aspect::Stencil);
    let format = dxgi_format(if is_stencil { "S8_UINT" } else { name }).with_context(lacking)?;
    let is_cube = cube && layers.is_multiple_of(6);
    let (dimension, shape) = match (depth, is_cube) {
        (2.., _) => (Dimension::Texture3D, Caps2::VOLUME),
        (_, true) => (Dimension::Texture2D, Caps2::CUBEMAP | Caps2::CUBEMAP_ALLFACES),
        (_, false) => (Dimension::Texture2D, Caps2::empty()),
    };
    let depth = (depth > 1).then_some(depth);
    let header = Header::new_dxgi(height, width, depth, format, Some(mips), Some(layers), Some(shape));
    let mut header = header.with_context(lacking)?;
    // With the flag for RGB beside it, which the crate sets, some readers never look at the DXGI format.
    (header.spf.flags, header.spf.rgb_bit_count) = (PixelFormatFlags::FOURCC, None);
    let elements = if is_cube { layers / 6 } else { layers };
    let header10 = Some(Header10::new(format, is_cube, dimension, elements, AlphaMode::Unknown));
    let mut file = Vec::new();
    Dds { header, header10, data: Vec::new() }.write(&mut file)?;
    file.extend_from_slice(&image.texels.bytes);
    Ok(file)
}

/// The format with the same bits. Vulkan names a packed format from its high bits, and DXGI from its low ones. Of
/// depth with stencil, this is the depth's.
fn dxgi_format(vulkan: &str) -> Option<DxgiFormat> {
    use DxgiFormat as D;
    Some(match vulkan {
        "R8_UNORM" => D::R8_UNorm,
        "R8_SNORM" => D::R8_SNorm,
        "R8_UINT" | "S8_UINT" => D::R8_UInt,
        "R8_SINT" => D::R8_SInt,
        "R8G8_UNORM" => D::R8G8_UNorm,
        "R8G8_SNORM" => D::R8G8_SNorm,
        "R8G8_UINT" => D::R8G8_UInt,
        "R8G8_SINT" => D::R8G8_SInt,
        "R8G8B8A8_UNORM" | "A8B8G8R8_UNORM_PACK32" => D::R8G8B8A8_UNorm,
        "R8G8B8A8_SNORM" | "A8B8G8R8_SNORM_PACK32" => D::R8G8B8A8_SNorm,
        "R8G8B8A8_UINT" | "A8B8G8R8_UINT_PACK32" => D::R8G8B8A8_UInt,
        "R8G8B8A8_SINT" | "A8B8G8R8_SINT_PACK32" => D::R8G8B8A8_SInt,
        "R8G8B8A8_SRGB" | "A8B8G8R8_SRGB_PACK32" => D::R8G8B8A8_UNorm_sRGB,
        "B8G8R8A8_UNORM" => D::B8G8R8A8_UNorm,
        "B8G8R8A8_SRGB" => D::B8G8R8A8_UNorm_sRGB,
        "R16_UNORM" | "D16_UNORM" | "D16_UNORM_S8_UINT" => D::R16_UNorm,
        "R16_SNORM" => D::R16_SNorm,
        "R16_UINT" => D::R16_UInt,
        "R16_SINT" => D::R16_SInt,
        "R16_SFLOAT" => D::R16_Float,
        "R16G16_UNORM" => D::R16G16_UNorm,
        "R16G16_SNORM" => D::R16G16_SNorm,
        "R16G16_UINT" => D::R16G16_UInt,
        "R16G16_SINT" => D::R16G16_SInt,
        "R16G16_SFLOAT" => D::R16G16_Float,
        "R16G16B16A16_UNORM" => D::R16G16B16A16_UNorm,
        "R16G16B16A16_SNORM" => D::R16G16B16A16_SNorm,
        "R16G16B16A16_UINT" => D::R16G16B16A16_UInt,
        "R16G16B16A16_SINT" => D::R16G16B16A16_SInt,
        "R16G16B16A16_SFLOAT" => D::R16G16B16A16_Float,
        "R32_UINT" => D::R32_UInt,
        "R32_SINT" => D::R32_SInt,
        "R32_SFLOAT" | "D32_SFLOAT" | "D32_SFLOAT_S8_UINT" => D::R32_Float,
        "R32G32_UINT" => D::R32G32_UInt,
        "R32G32_SINT" => D::R32G32_SInt,
        "R32G32_SFLOAT" => D::R32G32_Float,
        "R32G32B32_UINT" => D::R32G32B32_UInt,
        "R32G32B32_SINT" => D::R32G32B32_SInt,
        "R32G32B32_SFLOAT" => D::R32G32B32_Float,
        "R32G32B32A32_UINT" => D::R32G32B32A32_UInt,
        "R32G32B32A32_SINT" => D::R32G32B32A32_SInt,
        "R32G32B32A32_SFLOAT" => D::R32G32B32A32_Float,
        "A8_UNORM" => D::A8_UNorm,
        "X8_D24_UNORM_PACK32" | "D24_UNORM_S8_UINT" => D::R24_UNorm_X8_Typeless,
        "R5G6B5_UNORM_PACK16" => D::B5G6R5_UNorm,
        "A1R5G5B5_UNORM_PACK16" => D::B5G5R5A1_UNorm,
        "A4R4G4B4_UNORM_PACK16" => D::B4G4R4A4_UNorm,
        "A2B10G10R10_UNORM_PACK32" => D::R10G10B10A2_UNorm,
        "A2B10G10R10_UINT_PACK32" => D::R10G10B10A2_UInt,
        "B10G11R11_UFLOAT_PACK32" => D::R11G11B10_Float,
        "E5B9G9R9_UFLOAT_PACK32" => D::R9G9B9E5_SharedExp,
        "BC1_RGB_UNORM_BLOCK" | "BC1_RGBA_UNORM_BLOCK" => D::BC1_UNorm,
        "BC1_RGB_SRGB_BLOCK" | "BC1_RGBA_SRGB_BLOCK" => D::BC1_UNorm_sRGB,
        "BC2_UNORM_BLOCK" => D::BC2_UNorm,
        "BC2_SRGB_BLOCK" => D::BC2_UNorm_sRGB,
        "BC3_UNORM_BLOCK" => D::BC3_UNorm,
        "BC3_SRGB_BLOCK" => D::BC3_UNorm_sRGB,
        "BC7_UNORM_BLOCK" => D::BC7_UNorm,
        "BC7_SRGB_BLOCK" => D::BC7_UNorm_sRGB,
        "BC4_UNORM_BLOCK" => D::BC4_UNorm,
        "BC4_SNORM_BLOCK" => D::BC4_SNorm,
        "BC5_UNORM_BLOCK" => D::BC5_UNorm,
        "BC5_SNORM_BLOCK" => D::BC5_SNorm,
        "BC6H_UFLOAT_BLOCK" => D::BC6H_UF16,
        "BC6H_SFLOAT_BLOCK" => D::BC6H_SF16,
        "G8B8G8R8_422_UNORM" => D::YUY2,
        "G10X6B10X6G10X6R10X6_422_UNORM_4PACK16" => D::Y210,
        "G16B16G16R16_422_UNORM" => D::Y216,
        "G8_B8R8_2PLANE_420_UNORM" => D::NV12,
        "G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16" => D::P010,
        "G16_B16R16_2PLANE_420_UNORM" => D::P016,
        _ => return None,
    })
}
