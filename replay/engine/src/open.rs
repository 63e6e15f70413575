//! One open capture, and the module that answers each request about it. The GPU starts with the first that needs it.

use crate::error::{Error, Result};
use crate::replay::{Preparation, Replay};
use crate::setup::Options;
use crate::variant::Variants;
use framelight_model::Capture;
use framelight_model::diff::Pictures;
use framelight_protocol::{Id, Job, Request, Response, Start};
use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

pub struct Open {
    pub capture: Rc<Capture>,
    pub pictures: Pictures,
    options: Options,
    preparation: Option<Preparation>,
    replay: Option<(Replay, Variants)>,
    counters: Rc<RefCell<crate::counters::Cache>>,
}

impl Open {
    pub fn new(path: &OsString, options: &Options) -> Result<Self> {
        Ok(Self::of(Capture::open(Path::new(path))?, options))
    }

    pub fn of(capture: Capture, options: &Options) -> Self {
        Self {
            capture: Rc::new(capture),
            pictures: Pictures::default(),
            options: options.clone(),
            preparation: None,
            replay: None,
            counters: Rc::default(),
        }
    }

    pub fn read_buffer(&mut self, buffer: Id, event: usize, offset: u64, size: u64, job: &dyn Job) -> Result<Vec<u8>> {
        let wanted = crate::buffer::Wanted::find(&self.capture, buffer, offset, Some(size))?;
        if self.capture.is_dump() {
            return wanted.kept(&self.capture, event);
        }
        self.with_replay(job, |replay, _| wanted.browse(replay, event, job))
    }

    pub fn answer(&mut self, request: &Request, job: &dyn Job) -> Result<Response> {
        let stored = crate::upright::stored(&self.capture, request);
        let answer = self.answer_as_stored(&stored, job);
        crate::upright::shown(&self.capture, request, &stored, answer)
    }

    fn answer_as_stored(&mut self, request: &Request, job: &dyn Job) -> Result<Response> {
        let capture = self.capture.clone();
        let mut read_buffer = |buffer, event, offset, size| self.read_buffer(buffer, event, offset, size, job);
        if let Some(answer) = capture.answer(request, &mut read_buffer) {
            return answer;
        }
        if let Request::WriteBuffer { view, rows, path } = request {
            return capture.write_buffer(view, rows.clone(), Path::new(path), &mut read_buffer, job).map(Into::into);
        }
        // A question that is wrong in itself is told so before the GPU starts.
        match *request {
            Request::Debug { start: Start::Reaching { .. }, .. } => {}
            Request::Debug { at, .. } | Request::Mesh { at, .. } | Request::Visibility { at } => {
                capture.expect_gl_work(at)?
            }
            _ => {}
        }
        match *request {
            Request::Image { image, at, subresource, form } => {
                let (slice, event) = (crate::image::Slice::find(&capture, image, subresource)?, capture.resolve(at)?);
                self.ask(job, |replay, _| crate::image::read(replay, &slice, event, form, job))
            }
            Request::Previews { ref images, at } => {
                let slices = images.iter().filter_map(|&(id, part)| crate::image::Slice::find(&capture, id, part).ok());
                let (slices, event) = (slices.collect::<Vec<_>>(), capture.resolve(at)?);
                self.ask(job, |replay, _| crate::previews::read(replay, &slices, event, job))
            }
            Request::Overlay { image, at, subresource, kind } => {
                let slice = crate::image::Slice::find(&capture, image, subresource)?;
                let wanted = crate::overlay::Wanted::find(&capture, kind, slice, capture.resolve(at)?)?;
                match wanted.answer_from(&capture) {
                    Some(overlay) => Ok(overlay.into()),
                    None => self.ask(job, |replay, variants| wanted.answer(replay, variants, job)),
                }
            }
            Request::Buffer { buffer, at, offset, size } => {
                let (wanted, event) =
                    (crate::buffer::Wanted::find(&capture, buffer, offset, size)?, capture.resolve(at)?);
                if capture.is_dump() {
                    return Ok(wanted.holding(&capture, wanted.kept(&capture, event)?).into());
                }
                self.ask(job, |replay, _| wanted.answer(replay, event, job))
            }
            Request::History { image, at, subresource, x, y } => {
                let slice = crate::image::Slice::find(&capture, image, subresource)?;
                let (pixel, event) = (crate::history::Site::find(&slice, x, y)?, capture.resolve(at)?);
                self.ask(job, |replay, variants| crate::history::trace(replay, variants, &slice, pixel, event, job))
            }
            Request::Mesh { at, choice } => {
                let event = capture.resolve(at)?;
                crate::mesh::check(&capture, event)?;
                self.ask(job, |replay, variants| crate::mesh::read(replay, variants, event, choice, job))
            }
            Request::Inputs { image, at, subresource, x, y, invocation } => {
                let slice = crate::image::Slice::find(&capture, image, subresource)?;
                let (pixel, event) = (crate::history::Site::find(&slice, x, y)?, capture.resolve(at)?);
                self.ask(job, |replay, variants| {
                    crate::history::inputs(replay, variants, pixel, event, invocation, job)
                })
            }
            Request::Debug { at, ref start } => {
                let event = capture.resolve(at)?;
                crate::debug::check(&capture, event, start)?;
                self.with_replay(job, |replay, variants| crate::debug::answer(replay, variants, event, start, job))?
                    .map(Into::into)
            }
            Request::Explain { frame, against, other: None } => self.explain(frame, against, None, job).map(Into::into),
            Request::Timeline { frame, samples } => {
                let frame = capture.frame(frame)?;
                self.ask(job, |replay, _| crate::timeline::measure(replay, frame, samples, job))
            }
            Request::TimelineInFrame { frame, samples } => {
                let frame = capture.frame(frame)?;
                self.ask(job, |replay, _| crate::timeline::measure_in_frame(replay, frame, samples, job))
            }
            Request::Counters { frame } => {
                let (frame, counters) = (capture.frame(frame)?, self.counters.clone());
                self.ask(job, |replay, _| counters.borrow_mut().all(replay, frame, job))
            }
            Request::Hints { frame } => {
                let (frame, counters) = (capture.frame(frame)?, self.counters.clone());
                self.ask(job, |replay, variants| {
                    let mut counters = counters.borrow_mut();
                    let counters = counters.basic(replay, frame, job)?;
                    crate::hints::find(replay, variants, frame, counters, job)
                })
            }
            Request::Diff { frame, against, other: None } => self.diff(frame, against, None, job).map(Into::into),
            Request::Oddness { must_be_quick } => self.oddness(must_be_quick, job).map(Into::into),
            Request::Thumbnails { ref frames } => self.thumbnails(frames, job).map(Into::into),
            Request::Visibility { at } => self.visibility(at, job).map(Into::into),
            Request::Validate => {
                capture.check_replayable()?;
                Ok(crate::validate::validate(&capture, &self.options, job)?.into())
            }
            Request::ReplayGpu => Ok(crate::setup::foresee(&capture, &self.options)?.into()),
            Request::Verify => self.ask(job, |replay, _| crate::verify::verify(replay, job)),
            _ => Err(Error::Internal(format!("nothing answers {request:?}"))),
        }
    }

    fn ask<T: Into<Response>>(
        &mut self,
        job: &dyn Job,
        question: impl FnOnce(&mut Replay, &mut Variants) -> Result<T>,
    ) -> Result<Response> {
        self.with_replay(job, question).map(Into::into)
    }

    pub fn with_replay<T>(
        &mut self,
        job: &dyn Job,
        work: impl FnOnce(&mut Replay, &mut Variants) -> Result<T>,
    ) -> Result<T> {
        let (mut replay, mut variants) = match self.replay.take() {
            Some(ready) => ready,
            None => (self.prepare(job)?, Variants::default()),
        };
        let result = work(&mut replay, &mut variants);
        // After a failure the device may be lost, or a command half recorded.
        if matches!(result, Ok(_) | Err(Error::Cancelled)) {
            self.replay = Some((replay, variants));
        }
        result
    }

    fn prepare(&mut self, job: &dyn Job) -> Result<Replay> {
        self.capture.check_replayable()?;
        let started = self.preparation.take();
        let mut preparation = started.map_or_else(|| Preparation::start(&self.capture, &self.options, job), Ok)?;
        if let Err(error) = preparation.advance(job) {
            self.preparation = (error == Error::Cancelled).then_some(preparation);
            return Err(error);
        }
        let replay = preparation.finish()?;
        replay.notices.iter().for_each(|notice| job.notice(notice));
        Ok(replay)
    }
}
