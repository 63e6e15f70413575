//! The flags, shared by many queries, that say where in a capture to look.

use super::image;
use crate::cli::open::OpenCapture;
use framelight_protocol::{Aspect, At, Id, Link, Request, Subresource};

#[derive(clap::Args)]
pub struct FrameChoice {
    /// The program's frame number [default: the frame that triggered]
    #[arg(long = "frame", value_name = "N")]
    pub number: Option<u64>,
}

#[derive(clap::Args)]
pub struct Moment {
    #[command(flatten)]
    pub frame: FrameChoice,
    /// Just after this event [default: the frame's end]
    #[arg(long, value_name = "E")]
    pub event: Option<u32>,
}

/// Which part of an image.
#[derive(clap::Args)]
pub struct Part {
    /// The mip level
    #[arg(long, value_name = "N", default_value_t = 0)]
    mip: u32,
    /// The array layer
    #[arg(long, value_name = "N", default_value_t = 0)]
    layer: u32,
    /// The face of a cube: +x, -x, +y, -y, +z or -z
    #[arg(long, allow_hyphen_values = true, conflicts_with = "layer", value_parser = image::parse_face)]
    pub face: Option<u32>,
    /// Which cube of an array has the face
    #[arg(long, value_name = "N", default_value_t = 0, requires = "face")]
    cube: u32,
    /// The slice of a 3D image
    #[arg(long, value_name = "N", default_value_t = 0)]
    slice: u32,
    /// The sample of a multisampled image
    #[arg(long, value_name = "N", default_value_t = 0)]
    sample: u32,
    /// The stencil of a depth-stencil image, rather than its depth
    #[arg(long)]
    stencil: bool,
}

impl Moment {
    pub fn at(&self) -> At {
        At { frame: self.frame.number, event: self.event }
    }

    /// What a window showed is its image at the present, as the frame may go on to draw there again.
    pub fn at_for_image(&self, capture: &OpenCapture, name: &str, image: Id) -> At {
        let number = self.frame.number.unwrap_or(capture.info.summary.trigger.frame);
        let frames = capture.info.contents.iter().filter(|frame| frame.number == number);
        let is_window = name.split(':').next() == Some("presented");
        let present = frames.flat_map(|frame| &frame.presented).find(|it| is_window && it.image.image.id == image);
        At { event: self.event.or(present.map(|it| it.event)), ..self.at() }
    }

    pub fn find_image(&self, capture: &mut OpenCapture, name: &str) -> anyhow::Result<Link> {
        Ok(capture.ask(Request::FindImage { name: name.into(), frame: self.frame.number })?)
    }
}

impl Part {
    pub fn subresource(&self) -> Subresource {
        let Self { mip, layer, face, cube, slice, sample, stencil } = *self;
        let layer = face.map_or(layer, |face| cube.saturating_mul(6).saturating_add(face));
        Subresource { mip, layer, slice, sample, aspect: stencil.then_some(Aspect::Stencil) }
    }
}
