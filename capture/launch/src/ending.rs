//! How a run ended, and in words why it gave no capture.

use crate::Obstacle;
use framelight_crash::Tally;
use framelight_link::{Conditions, FrameEnd, HiddenExtension};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub program: String,
    pub exit: Exit,
    /// How many captures were saved.
    pub saved: usize,
    /// Whether one of them is a crash dump.
    pub has_crash_dump: bool,
    /// What the GPU was seen to finish, if it was watched and no dump was written.
    pub watched: Option<Tally>,
    /// Why none was, as a sentence with the remedy. None when one was, when only a crash was waited for and the run
    /// was clean, and when running without Framelight.
    pub why_nothing: Option<String>,
    /// Whether `why_nothing` tells of a failure, rather than of a run in which nobody asked for a capture.
    pub failed: bool,
    /// It seems to be an OpenGL program that was not launched as one.
    pub needs_gl: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Status(i32),
    Signal(i32),
    /// Framelight ended it.
    Stopped,
    /// The other machine could not be reached, or could not start it.
    NotStarted,
    /// The link to the other machine was lost.
    OutOfReach,
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(0) => write!(formatter, "ended"),
            Self::Status(status) => write!(formatter, "ended with status {status}"),
            Self::Signal(signal) => write!(formatter, "died of {}", crate::os::signal_name(*signal)),
            Self::Stopped => write!(formatter, "was stopped"),
            Self::NotStarted => write!(formatter, "did not start"),
            Self::OutOfReach => write!(formatter, "is out of reach"),
        }
    }
}

impl Ending {
    /// `why_nothing`, for a reader who has just been told these messages of failed captures.
    pub fn why_nothing_beyond(&self, told: &[String]) -> Option<String> {
        let why = self.why_nothing.clone()?;
        Some(told.iter().fold(why, |why, message| why.replacen(&closing_cause(message), ".", 1)))
    }
}

fn closing_cause(message: &str) -> String {
    format!(": {}.", message.trim_end_matches('.'))
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.why_nothing {
            Some(why) => formatter.write_str(why),
            None => match self.watched {
                Some(Tally { batches, checkpoints }) => write!(
                    formatter,
                    "{} {} with no crash; the GPU passed {checkpoints} checkpoints in {batches} batches",
                    self.program, self.exit
                ),
                None => write!(formatter, "{} {}", self.program, self.exit),
            },
        }
    }
}

/// What all the processes of a run have reported.
#[derive(Debug, Default)]
pub(crate) struct Record {
    pub program: String,
    pub obstacles: Vec<Obstacle>,
    /// What was said of a choice of GPU that is not one GPU, and whether it left the program any.
    pub unclear_gpu: Option<(String, bool)>,
    pub wanted_frame: Option<u64>,
    pub conditions: Conditions,
    /// Of the frames that the conditions apply to, the shortest and the longest, each with its duration.
    pub extremes: Option<[(u64, f32); 2]>,
    pub frame_end: FrameEnd,
    pub asked_by_hand: bool,
    /// The program began a capture of its own that came to nothing.
    pub has_discarded: bool,
    pub used_vulkan: bool,
    pub is_on_zink: bool,
    pub gl: crate::gl::Sighting,
    pub made_device: bool,
    pub last_frame: Option<u64>,
    pub refused: Vec<HiddenExtension>,
    pub hidden: Vec<HiddenExtension>,
    /// A frame whose process ended while it was recorded or saved.
    pub interrupted: Option<u64>,
    pub failure: Option<(u64, String)>,
    pub saved: usize,
    pub watches_for_crash: bool,
    pub has_crash_dump: bool,
    pub watched: Option<Tally>,
}

impl Record {
    pub fn note_duration(&mut self, frame: u64, duration_ms: f32) {
        if frame >= self.conditions.after {
            let this = (frame, duration_ms);
            let [shortest, longest] = self.extremes.get_or_insert([this; 2]);
            *shortest = if duration_ms < shortest.1 { this } else { *shortest };
            *longest = if duration_ms > longest.1 { this } else { *longest };
        }
    }

    fn why_no_condition_was_met(&self, ended: &str, last: u64) -> String {
        match self.extremes {
            Some([(quickest, least), (slowest, most)]) => format!(
                "{ended} after frame {last}, and no frame met the condition. \
                 They took from {least:.2} ms (frame {quickest}) to {most:.2} ms (frame {slowest})."
            ),
            None => format!(
                "{ended} after frame {last}, and conditions apply only from frame {}. Lower that with --after.",
                self.conditions.after
            ),
        }
    }

    pub fn ending(&self, exit: Exit, with_layer: bool) -> Ending {
        let began = self.failure.is_some() || self.interrupted.is_some();
        let unasked = self.wanted_frame.is_none() && !self.asked_by_hand && !began;
        let is_clean = matches!(exit, Exit::Status(0) | Exit::Stopped);
        let is_as_hoped = self.watches_for_crash && unasked && is_clean && self.conditions.armed().next().is_none();
        let why_nothing = (with_layer && self.saved == 0 && !is_as_hoped).then(|| self.why_nothing(exit));
        let failed = why_nothing.is_some() && !(unasked && self.last_frame.is_some() && is_clean);
        let (saved, has_crash_dump) = (self.saved, self.has_crash_dump);
        let watched = self.watched.filter(|_| !has_crash_dump && is_clean);
        let (program, needs_gl) = (self.program.clone(), self.needs_gl());
        Ending { program, exit, saved, has_crash_dump, watched, why_nothing, failed, needs_gl }
    }

    pub fn needs_gl(&self) -> bool {
        self.gl.has_library && !self.used_vulkan && !self.is_on_zink && self.obstacles.is_empty()
    }

    fn why_nothing(&self, exit: Exit) -> String {
        let ended = format!("{} {exit}", self.program);
        if let (Some((why, false)), false) = (&self.unclear_gpu, self.made_device) {
            return format!("{ended}: {why}.");
        }
        let mut text = if let Some((frame, message)) = &self.failure {
            format!("{ended}, and frame {frame} could not be captured{}", closing_cause(message))
        } else if let Some(frame) = self.interrupted {
            format!("{ended} while frame {frame} was being captured and saved. Capture an earlier frame.")
        } else if self.has_discarded && self.wanted_frame.is_none() && !self.asked_by_hand {
            format!("{ended}, and each capture that it started was discarded or held no GPU work.")
        } else if let Some(last) = self.last_frame {
            match self.wanted_frame {
                Some(wanted) if wanted > last => {
                    format!("{ended} after frame {last}, before frame {wanted}. Ask for a frame from 0 to {last}.")
                }
                Some(wanted) => format!("{ended} after frame {last}, and the capture of frame {wanted} never began."),
                None if !self.asked_by_hand && self.conditions.armed().next().is_some() => {
                    self.why_no_condition_was_met(&ended, last)
                }
                None if self.asked_by_hand => {
                    format!("{ended} after frame {last}, before the frame that was asked for. Ask sooner.")
                }
                None if self.watched.is_some() => format!(
                    "{ended} after frame {last}, by its own choice: the device was not lost and no submit hung, \
                     so there is no crash dump."
                ),
                None => format!(
                    "{ended} after frame {last}, and no capture was asked for. \
                     Press the capture key while it runs, or name a frame."
                ),
            }
        } else if !self.refused.is_empty() {
            format!("{ended}: it needs what Framelight cannot replay and so hides: {}.", describe(&self.refused))
        } else if let (true, FrameEnd::Window(window)) = (self.made_device, &self.frame_end) {
            format!(
                "{ended} before it finished a frame, as window {window} never presented. \
                 Windows count from 0; choose another, or --frame-end auto."
            )
        } else if let (true, FrameEnd::Label(label)) = (self.made_device, &self.frame_end) {
            format!(
                "{ended} before it finished a frame, as no submit held the label {label:?}. \
                 Check its spelling in a capture taken with --frame-end auto."
            )
        } else if self.made_device {
            format!(
                "{ended} before it finished a frame. If it draws without presenting, \
                 have each submit end a frame (--frame-end submit)."
            )
        } else if self.used_vulkan && self.is_on_zink {
            format!(
                "{ended} before Zink had a Vulkan device. If its only one is lavapipe, set LIBGL_ALWAYS_SOFTWARE=1."
            )
        } else if self.used_vulkan {
            format!("{ended} after it started Vulkan, but before it created a device or drew a frame.")
        } else if let Some(obstacle) = self.obstacles.first() {
            format!("{ended}, and Framelight saw no use of Vulkan. {obstacle}")
        } else if self.needs_gl() {
            format!("{ended} and never used Vulkan, but it has OpenGL loaded. Launch it as an OpenGL program (--gl).")
        } else if self.is_on_zink {
            format!(
                "{ended}, and Zink never started. Install Mesa's OpenGL drivers (libgl1-mesa-dri, libglx-mesa0 and \
                 libegl-mesa0 on Debian), and see what the program prints with LIBGL_DEBUG=verbose."
            )
        } else if matches!(exit, Exit::Status(0) | Exit::Stopped) {
            format!(
                "{ended} and never used Vulkan. If it has several renderers, choose Vulkan; \
                 if it hands over to a copy that is already running, or to a sandbox, launch that instead."
            )
        } else {
            format!("{ended} and never used Vulkan. Its own output may say why, or else `framelight doctor`.")
        };
        let crashed = matches!(exit, Exit::Signal(_) | Exit::Status(1..));
        if matches!(exit, Exit::Signal(_)) && self.extremes.is_some() && self.conditions.armed().next().is_some() {
            text += " Its last few frames had not been judged yet.";
        }
        if crashed && self.used_vulkan && self.refused.is_empty() {
            text += " Run it without Framelight to see whether it fails there too.";
        }
        let gave_up = self.last_frame.is_none() && (crashed || !self.made_device);
        if gave_up && self.refused.is_empty() && !self.hidden.is_empty() {
            let names: Vec<&str> = self.hidden.iter().map(|extension| extension.name.as_str()).collect();
            text += &format!(" It may need an extension that Framelight hides: {}.", names.join(", "));
        }
        text
    }
}

pub(crate) fn describe(extensions: &[HiddenExtension]) -> String {
    let each: Vec<String> = extensions.iter().map(|hidden| format!("{} ({})", hidden.name, hidden.reason)).collect();
    each.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drew(last_frame: Option<u64>) -> Record {
        Record { program: "game".into(), used_vulkan: true, made_device: true, last_frame, ..Record::default() }
    }

    #[test]
    fn each_cause_is_named() {
        let hidden = vec![HiddenExtension { name: "VK_X".into(), reason: "no replay".into() }];
        let cases = [
            (Record::default(), Exit::Status(0), "never used Vulkan"),
            (Record { wanted_frame: Some(9), ..drew(Some(4)) }, Exit::Status(0), "after frame 4, before frame 9"),
            (Record { interrupted: Some(3), ..drew(Some(3)) }, Exit::Signal(9), "SIGKILL while frame 3 was being"),
            (Record { refused: hidden.clone(), ..drew(None) }, Exit::Status(1), "hides: VK_X (no replay)"),
            (Record { hidden, ..drew(None) }, Exit::Signal(11), "that Framelight hides: VK_X."),
            (Record { failure: Some((2, "disk full".into())), ..drew(Some(5)) }, Exit::Status(0), ": disk full."),
        ];
        for (record, exit, expected) in cases {
            let ending = record.ending(exit, true);
            assert!(ending.failed && ending.to_string().contains(expected), "{ending}");
        }
    }

    #[test]
    fn a_cause_that_was_told_is_not_repeated() {
        let ending = Record { failure: Some((2, "disk full.".into())), ..drew(Some(5)) }.ending(Exit::Status(0), true);
        let why = |told: &str| ending.why_nothing_beyond(&[told.into()]).unwrap();
        assert_eq!(why("disk full."), "game ended, and frame 2 could not be captured.");
        assert_eq!(why("another"), "game ended, and frame 2 could not be captured: disk full.");
    }

    #[test]
    fn a_condition_that_no_frame_met_gives_the_range_to_choose_from() {
        let conditions = Conditions { slower_than_ms: Some(50.0), ..Conditions::default() };
        let mut record = Record { conditions, ..drew(Some(3)) };
        [900.0, 7.0, 5.0, 9.0].into_iter().zip(0..).for_each(|(ms, frame)| record.note_duration(frame, ms));
        let ending = record.ending(Exit::Status(0), true);
        assert!(!ending.failed && ending.to_string().ends_with("5.00 ms (frame 2) to 9.00 ms (frame 3)."), "{ending}");
    }

    #[test]
    fn a_clean_run_with_no_request_is_no_failure() {
        assert!(!drew(Some(4)).ending(Exit::Status(0), true).failed);
        assert_eq!(Record { saved: 1, ..drew(Some(4)) }.ending(Exit::Status(7), true).why_nothing, None);
    }
}
