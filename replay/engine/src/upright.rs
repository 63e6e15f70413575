//! Turns the images that are stored with the bottom row first, as most of an OpenGL program's are.
//!
//! Requests and answers count rows from the top of the image as it is shown, and all of the engine counts them as they
//! are stored. This is where one becomes the other.

use crate::error::{Error, Result};
use framelight_model::Capture;
use framelight_protocol::{At, Encoding, Id, Image, Read, Request, Response, Start, reverse_rows};

/// The request in stored rows.
pub fn stored(capture: &Capture, request: &Request) -> Request {
    let mut request = request.clone();
    match &mut request {
        Request::History { image, subresource, y, .. } | Request::Inputs { image, subresource, y, .. } => {
            turn_row(capture, (*image, subresource.mip), y);
        }
        Request::Debug { at, start } => turn_start(capture, *at, start),
        _ => {}
    }
    request
}

/// The answer to `asked` in shown rows. `stored` is what [`stored`] made of that.
pub fn shown(capture: &Capture, asked: &Request, stored: &Request, answer: Result<Response>) -> Result<Response> {
    let mut response = answer.map_err(|error| match (error, pixel_of(stored).zip(pixel_of(asked))) {
        (Error::OutOfRange(text), Some((stored, asked))) => Error::OutOfRange(text.replace(&stored, &asked)),
        (error, _) => error,
    })?;
    match (&mut response, asked) {
        (Response::Image(image), _) => turn_image(capture, image),
        (Response::Previews(previews), _) => previews.0.iter_mut().for_each(|image| turn_image(capture, image)),
        (Response::Overlay(overlay), Request::Overlay { image, .. }) if capture.is_bottom_up(*image) => {
            reverse_rows(&mut overlay.words.0, overlay.height);
            for [_, y, _, height] in overlay.viewports.iter_mut().chain(&mut overlay.scissors) {
                *y = overlay.height as f32 - *y - *height;
            }
        }
        (Response::History(history), _) => {
            turn_row(capture, (history.image.id, history.subresource.mip), &mut history.y);
            history.entries.iter_mut().flat_map(|entry| &mut entry.source).for_each(|read| turn_read(capture, read));
        }
        (Response::Inputs(inputs), _) => inputs.reads.iter_mut().for_each(|read| turn_read(capture, read)),
        (Response::Debug(trace), _) => {
            turn_start(capture, At::event(trace.at.frame, trace.at.event), &mut trace.start);
            trace.reads.iter_mut().for_each(|(_, read)| turn_read(capture, read));
        }
        (Response::Visibility(visibility), _) => {
            if let Some(seen) = &mut visibility.finding.pixel {
                turn_row(capture, (seen.image.image.id, seen.image.subresource.mip), &mut seen.pixel[1]);
            }
        }
        _ => {}
    }
    Ok(response)
}

/// As a message has it.
fn pixel_of(request: &Request) -> Option<String> {
    match request {
        Request::History { x, y, .. }
        | Request::Inputs { x, y, .. }
        | Request::Debug { start: Start::Fragment { pixel: [x, y], .. }, .. } => Some(format!(" {x},{y}")),
        _ => None,
    }
}

fn target_at(capture: &Capture, at: At) -> Option<(Id, u32)> {
    capture.first_target(capture.resolve(at).ok()?)
}

fn turn_start(capture: &Capture, at: At, start: &mut Start) {
    if let Start::Fragment { target, pixel, .. } = start
        && let Some(target) = target.map(|(image, part)| (image, part.mip)).or_else(|| target_at(capture, at))
    {
        turn_row(capture, target, &mut pixel[1]);
    }
}

/// A row that the image lacks stays as it is, to be refused.
fn turn_row(capture: &Capture, (image, mip): (Id, u32), y: &mut u32) {
    let info = capture.image_info(image).filter(|info| mip < info.mips && capture.is_bottom_up(image));
    if let Some(height) = info.map(|info| info.mip_extent(mip)[1]).filter(|height| *y < *height) {
        *y = height - 1 - *y;
    }
}

fn turn_read(capture: &Capture, read: &mut Read) {
    for texel in &mut read.texels {
        turn_row(capture, (texel.image.image.id, texel.image.subresource.mip), &mut texel.y);
    }
}

/// Raw bytes stay as the program gave them, and may be blocks that cannot be turned.
pub fn turn_image(capture: &Capture, image: &mut Image) {
    if image.texels.encoding != Encoding::Raw && capture.is_bottom_up(image.image.id) {
        reverse_rows(&mut image.texels.bytes.0, image.texels.height);
    }
}
