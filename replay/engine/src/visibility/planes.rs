//! A draw's attachments, as one plane for each layer, sample and aspect.

use crate::error::{Error, Result};
use crate::gpu::Part;
use crate::image::Slice;
use crate::replay::Replay;
use crate::view::ViewStart;
use framelight_model::{Capture, texel};
use framelight_protocol::{Aspect, ImageRef, Subresource};
use framelight_state::pass::{LOAD_OP_CLEAR, STORE_OP_DONT_CARE};

/// Far beyond the layers, samples and attachments of any device's framebuffer.
const MOST_PLANES: usize = 1 << 18;

#[derive(Clone, Copy)]
pub struct Area {
    pub offset: [u32; 2],
    pub extent: [u32; 2],
}

impl Area {
    pub fn longer_axis(self) -> usize {
        usize::from(self.extent[1] > self.extent[0])
    }

    /// Cuts its longer side.
    pub fn halves(self) -> [Self; 2] {
        let (axis, [mut first, mut second]) = (self.longer_axis(), [self; 2]);
        first.extent[axis] /= 2;
        second.extent[axis] -= first.extent[axis];
        second.offset[axis] += first.extent[axis];
        [first, second]
    }

    pub fn pixels(self) -> usize {
        self.extent[0] as usize * self.extent[1] as usize
    }
}

pub struct Plane {
    pub image: ImageRef,
    /// Its position among the colour attachments.
    pub color: Option<u32>,
    /// Which of the subpass's layers or views it is.
    pub layer: u32,
    /// Its store op is `DONT_CARE`.
    pub is_dropped: bool,
    pub is_cleared: bool,
    format: u32,
    /// The render area.
    part: Part,
}

pub struct Planes {
    pub area: Area,
    /// Colour comes first.
    pub list: Vec<Plane>,
}

impl Planes {
    pub fn of(capture: &Capture, event: usize) -> Result<Self> {
        let (pass, subpass) = capture.subpass_at(event).ok_or_else(|| Error::Damaged("a draw is in no pass".into()))?;
        let area = Area {
            offset: pass.offset.map(|side| side.max(0) as u32),
            extent: pass.extent.map(|side| side.min(i32::MAX as u32)),
        };
        let layers: Vec<u32> = match subpass.view_mask {
            0 => (0..pass.layers.max(1)).take(MOST_PLANES + 1).collect(),
            mask => (0..32).filter(|view| mask >> view & 1 == 1).collect(),
        };
        let mut list = Vec::new();
        for (color, reference) in (0..).map(Some).zip(&subpass.colors).chain([(None, &subpass.depth_stencil)]) {
            let Some(attachment) = reference.map(|it| &pass.attachments[it.attachment]) else { continue };
            let start = ViewStart::of(capture, attachment.view);
            let id = start.image;
            let (Some(info), Some(description)) = (capture.image_info(id), capture.describe_image(id)) else {
                continue;
            };
            let places = layers.iter().flat_map(|&layer| (0..info.samples).map(move |sample| (layer, sample)));
            for ((layer, sample), &aspect) in places.flat_map(|it| description.aspects.iter().map(move |a| (it, a))) {
                if list.len() == MOST_PLANES {
                    return Err(Error::Damaged("a pass has more layers than any device allows".into()));
                }
                let subresource = Subresource { sample, aspect: Some(aspect), ..start.layer(layer) };
                let Slice { image, description, parts, .. } = Slice::find(capture, id, subresource)?;
                let role = color.map_or("Depth".into(), |index| format!("Colour {index}"));
                let handling = if aspect == Aspect::Stencil { attachment.stencil } else { attachment.main };
                let ([x, y], [width, height]) = (area.offset, area.extent);
                list.push(Plane {
                    image: ImageRef { image, role, subresource, description },
                    color,
                    layer,
                    is_dropped: handling.store_op == STORE_OP_DONT_CARE && !pass.is_suspending,
                    is_cleared: handling.load_op == LOAD_OP_CLEAR,
                    format: info.format.value,
                    part: Part { offset: [x, y, subresource.slice], extent: [width, height, 1], ..parts[0] },
                });
            }
        }
        Ok(Self { area, list })
    }
}

impl Plane {
    pub fn is_color(&self) -> bool {
        self.color.is_some()
    }

    pub fn size(&self) -> u64 {
        self.part.size()
    }

    pub fn read(&self, replay: &mut Replay) -> Result<Vec<u8>> {
        Ok(replay.read_image(self.image.image.id, self.part, self.image.subresource.sample)?.read()?.to_vec())
    }

    /// For each pixel, whether two readings differ. Alpha does not show, and counts only if there is nothing else.
    pub fn differences(&self, [a, b]: [&[u8]; 2], pixels: usize) -> Vec<bool> {
        let shown = self.shown_bits((a.len() / pixels.max(1)).max(1));
        let differs = |(a, b): (&[u8], &[u8])| a != b && (0..a.len()).any(|at| (a[at] ^ b[at]) & shown[at] != 0);
        a.chunks_exact(shown.len()).zip(b.chunks_exact(shown.len())).map(differs).collect()
    }

    /// The bits of a texel that its alpha does not depend on.
    fn shown_bits(&self, size: usize) -> Vec<u8> {
        let alpha = |texel: &[u8]| Some(texel::decode(self.format, Aspect::Color, texel)?.to_f32()[3].to_bits());
        let (zero, mut shown) = (vec![0; size], vec![u8::MAX; size]);
        for bit in (0..size * 8).filter(|_| self.is_color()) {
            let mut texel = zero.clone();
            texel[bit / 8] = 1 << (bit % 8);
            if alpha(&texel) != alpha(&zero) {
                shown[bit / 8] &= !texel[bit / 8];
            }
        }
        if shown == zero { vec![u8::MAX; size] } else { shown }
    }
}
