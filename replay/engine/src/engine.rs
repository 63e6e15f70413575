//! Takes each request to the capture that it is about: the open file, its edited form, or a second file.

use crate::error::{Error, Result};
use crate::open::Open;
use crate::setup::Options;
use framelight_model::{Capture, Compiler};
use framelight_protocol::{EditReport, FrameEdit, Job, Request, Response};
use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;

pub struct Engine {
    options: Options,
    open: Option<Open>,
    /// The same file with the edits, if there are any.
    edited: Option<Open>,
    compiler: Compiler,
    /// The file that it was last compared with, and when that was written.
    other: Option<((OsString, Option<SystemTime>), Open)>,
}

impl Engine {
    pub fn new(options: Options) -> Self {
        Self { options, open: None, edited: None, compiler: Compiler::default(), other: None }
    }

    pub fn answer(&mut self, request: &Request, job: &dyn Job) -> Result<Response> {
        match request {
            Request::Summary { path, thumbnail } => Ok(framelight_model::summary(Path::new(path), *thumbnail)?.into()),
            Request::Bookmarks { path } => Ok(framelight_model::bookmarks::read(Path::new(path))?.into()),
            Request::ChangeBookmarks { path, capture, changes } => {
                Ok(framelight_model::bookmarks::change(Path::new(path), *capture, changes)?.into())
            }
            Request::Survey { library } => Ok(crate::survey::survey(library.as_deref(), &self.options).into()),
            Request::Siblings { path } => Ok(framelight_model::siblings(Path::new(path))?.into()),
            Request::Explain { frame, against, other: Some(path) } => {
                let (open, other) = self.both(path)?;
                Ok(open.explain(*frame, *against, Some(other), job)?.into())
            }
            Request::Open { path } => {
                (self.open, self.edited, self.compiler) = Default::default();
                self.open = Some(Open::new(path, &self.options)?);
                self.answer(&Request::Info, job)
            }
            Request::OfOther { path, request } => self.both(path)?.1.answer(request, job),
            Request::Diff { frame, against, other: Some(path) } => {
                let (open, other) = self.both(path)?;
                Ok(open.diff(*frame, *against, Some(other), job)?.into())
            }
            Request::SourcePaths(paths) => {
                self.edited.iter().for_each(|edited| edited.capture.set_source_paths(paths.clone()));
                self.open.as_mut().ok_or(Error::NothingOpen)?.answer(request, job)
            }
            Request::Stack { of } => Ok(self.as_captured()?.call_stack(*of)?.into()),
            Request::FrameStacks { frame } => Ok(self.as_captured()?.frame_stacks(*frame, job)?.into()),
            Request::Modules => Ok(self.as_captured()?.module_names(job)?.into()),
            Request::SaveNames { path } => Ok(self.as_captured()?.save_names(Path::new(path), job)?.into()),
            Request::Edit { edits } => self.edit(edits, job).map(Into::into),
            Request::Unedited(request) => self.open.as_mut().ok_or(Error::NothingOpen)?.answer(request, job),
            // It judges the program's own calls.
            Request::Validate => self.open.as_mut().ok_or(Error::NothingOpen)?.answer(request, job),
            _ => self.edited.as_mut().or(self.open.as_mut()).ok_or(Error::NothingOpen)?.answer(request, job),
        }
    }

    /// The calls that an edit adds have no stacks.
    fn as_captured(&self) -> Result<&Capture> {
        Ok(&self.open.as_ref().ok_or(Error::NothingOpen)?.capture)
    }

    fn edit(&mut self, edits: &[FrameEdit], job: &dyn Job) -> Result<EditReport> {
        let open = self.open.as_mut().ok_or(Error::NothingOpen)?;
        if edits.is_empty() {
            self.edited = None;
            return Ok(EditReport { is_applied: true, problems: Vec::new() });
        }
        job.progress("Applying the edits", 0.0);
        let capture = open.capture.clone();
        let mut read_buffer = |buffer, event, offset, size| open.read_buffer(buffer, event, offset, size, job);
        let (edited, problems) = capture.edited(edits, &mut self.compiler, &mut read_buffer)?;
        let is_applied = edited.is_some();
        self.edited = edited.map(|edited| Open::of(edited, &self.options)).or(self.edited.take());
        Ok(EditReport { is_applied, problems })
    }

    /// The open file, and a second one.
    fn both(&mut self, path: &OsString) -> Result<(&mut Open, &mut Open)> {
        let open = self.edited.as_mut().or(self.open.as_mut()).ok_or(Error::NothingOpen)?;
        let key = (path.clone(), std::fs::metadata(path).and_then(|file| file.modified()).ok());
        let kept = self.other.take().filter(|(known, _)| *known == key);
        let other = kept.map_or_else(|| Open::new(path, &self.options), |(_, other)| Ok(other))?;
        Ok((open, &mut self.other.insert((key, other)).1))
    }
}
