//! Runs draws again, with a fragment shader that keeps a word for each pixel.

use super::place::Place;
use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Shared, Unavailable, Variant, Variants};
use ash::vk;
use framelight_model::Cursor;
use framelight_model::bound::Setting;
use framelight_shader::patch::{self, Tallied, Tally};
use framelight_shader::spirv::BuiltIn;
use std::rc::Rc;

#[derive(Clone, Copy, Debug)]
pub enum Shading {
    /// Counts fragments without the program's own fragment shader, so that none is discarded.
    None,
    Own(Tallied),
}

pub struct Counter<'a> {
    pub variants: &'a mut Variants,
    pub place: Place,
    pub size: [u32; 2],
}

pub struct Traits {
    /// Whether the program's depth test goes by a depth that its fragment shader writes.
    pub replaces_depth: bool,
}

impl Counter<'_> {
    /// The variant of the draw at the cursor.
    pub fn variant(
        &mut self,
        replay: &Replay,
        cursor: &Cursor,
        shading: Shading,
        changes: Changes,
    ) -> Result<Result<Rc<Variant<Traits>>, Unavailable>> {
        let layer = replay.capture.subpass_at(cursor.event()).and_then(|(pass, subpass)| match subpass.view_mask {
            0 => (pass.layers > 1).then_some(BuiltIn::Layer),
            _ => Some(BuiltIn::ViewIndex),
        });
        let last_sample = cursor.fixed().get(Setting::RasterizationSamples).u32().saturating_sub(1);
        let changes = Changes { samples: Samples::Only(self.place.sample.min(last_sample)), ..changes };
        self.variants.get(replay, cursor, &format!("tally {shading:?} {layer:?}"), changes, |shaders| {
            let traits = &replay.gpu.traits;
            for (is_needed, has, name) in [
                (changes.wireframe, traits.features.fill_mode_non_solid, "fillModeNonSolid"),
                (layer == Some(BuiltIn::Layer), traits.features.geometry_shader, "geometryShader"),
            ] {
                if is_needed && has == vk::FALSE {
                    return Err(format!("{} lacks {name}", traits.name).into());
                }
            }
            let own = shaders.fragment();
            let replaces_depth = patch::replaces_depth(&own.words, &own.entry_point)?;
            let tallied = match shading {
                Shading::Own(tallied) => tallied,
                Shading::None => {
                    shaders.remove_fragment();
                    Tallied::Fragments
                }
            };
            let set = shaders.add_buffer(vk::ShaderStageFlags::FRAGMENT)?;
            let stage = shaders.fragment();
            stage.words = Tally { set, layer, tallied }.apply(&stage.words, &stage.entry_point)?;
            Ok(Traits { replaces_depth })
        })
    }

    /// A word of zero for each pixel.
    pub fn start(&mut self, replay: &mut Replay) -> Result<Shared> {
        let ([width, height], traits) = (self.size, &replay.gpu.traits);
        let header = Tally::header(self.size, self.place.layer);
        let size = 4 * (header.len() as u64 + u64::from(width) * u64::from(height));
        if size > traits.properties.limits.max_storage_buffer_range.into() {
            let gpu = &traits.name;
            return Err(Error::Unsupported(format!("{width}×{height} pixels are too many for an overlay on {gpu}")));
        }
        self.variants.share(replay, size, &header)
    }

    pub fn add(&mut self, replay: &mut Replay, cursor: &Cursor, variant: &Variant<Traits>, to: &Shared) -> Result<()> {
        self.variants.run_with(replay, cursor, &variant.program, &Scissors::own(cursor), to)
    }

    pub fn finish(&self, replay: &mut Replay, words: &Shared) -> Result<Vec<u32>> {
        let (copy, header) = (words.copy(replay)?, Tally::header(self.size, 0).len());
        let words = copy.read()?.as_chunks().0.iter().skip(header).map(|word| u32::from_le_bytes(*word));
        Ok(words.take(self.size[0] as usize * self.size[1] as usize).collect())
    }

    /// The words that one draw leaves.
    pub fn run(
        &mut self,
        replay: &mut Replay,
        cursor: &Cursor,
        shading: Shading,
        changes: Changes,
    ) -> Result<(Vec<u32>, Rc<Variant<Traits>>)> {
        let unsupported = |reason| Error::Unsupported(format!("this draw can have no overlay: {reason}"));
        let variant = self.variant(replay, cursor, shading, changes)?.map_err(unsupported)?;
        let words = self.start(replay)?;
        self.add(replay, cursor, &variant, &words)?;
        Ok((self.finish(replay, &words)?, variant))
    }
}
