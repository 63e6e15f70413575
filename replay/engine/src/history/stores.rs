//! Which invocations of a dispatch store to a pixel.

use super::pixel::Site;
use super::redraw::output_color;
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Changes, Scissors, Shaders, Unavailable, Variants};
use ash::vk;
use framelight_model::Cursor;
use framelight_model::reads::Textures;
use framelight_protocol::Store;
use framelight_shader::Stage;
use framelight_shader::patch::{self, PatchError, StoreLog};

/// A dispatch runs only once, so its log cannot grow to fit.
const CAPACITY: usize = 1 << 20;

/// From a shader's words, its entry point and the log's set, to new words and a way to read the log.
type Patch<T> = fn(&[u32], &str, u32) -> Result<(Vec<u32>, T), PatchError>;

/// Plays the dispatch at the cursor with its shader patched. Its stores stay, as workgroups that wait for each other's
/// would otherwise never finish.
pub fn play_logged<T: Clone + 'static>(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    parameters: [u32; 3],
    patch: Patch<T>,
) -> Result<Result<(T, Vec<u32>), Unavailable>> {
    let edit = |shaders: &mut Shaders| {
        let set = shaders.add_buffer(vk::ShaderStageFlags::COMPUTE)?;
        let stage = shaders.stages.first_mut().ok_or("no shader is bound")?;
        let (words, log) = patch(&stage.words, &stage.entry_point, set)?;
        stage.words = words;
        Ok(log)
    };
    let changes = Changes { keeps_stores: true, ..Changes::default() };
    let variant = match variants.get(replay, cursor, "thread", changes, edit)? {
        Ok(variant) => variant,
        Err(reason) => return replay.play(cursor.event()).map(|()| Err(reason)),
    };
    let (size, start) = (patch::log_size(CAPACITY), patch::log_start(parameters));
    let log = variants.run(replay, cursor, &variant.program, &Scissors::own(cursor), size, &start)?;
    let words = patch::log_words(log.read()?).map_err(|_| "there are too many to log".into());
    Ok(words.map(|words| (variant.notes.clone(), words)))
}

/// Plays the dispatch at the cursor. The stores are by global id, as Vulkan gives them no order.
pub fn play(replay: &mut Replay, variants: &mut Variants, cursor: &Cursor, site: &Site) -> Result<Vec<Store>> {
    let Ok((log, words)) = play_logged(replay, variants, cursor, [site.x, site.y, 0], StoreLog::patch)? else {
        return Ok(Vec::new());
    };
    let (textures, mut stores) = (Textures::at(cursor, Stage::Compute), Vec::new());
    for store in log.read(&words) {
        let Some(view) = store.image.and_then(|slot| textures.view(slot)) else { continue };
        let (range, format) = (&view.subresources, vk::Format::from_raw(view.format as i32));
        let depth = range.layers.start.saturating_add(store.depth);
        if (view.image, range.mips.start, depth) == (site.image, site.mip, site.layer + site.z) {
            let value = store.value.map(|bits| output_color(format, bits)).transpose()?;
            stores.push(Store { thread: store.thread, value });
        }
    }
    stores.sort_by_key(|Store { thread: [x, y, z], .. }| [*z, *y, *x]);
    Ok(stores)
}
