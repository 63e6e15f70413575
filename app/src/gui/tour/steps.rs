//! What each step of the tour says, and how it knows that it has been done.

use crate::gui::command::Command;
use crate::gui::document::{Document, Navigation, extent};
use crate::gui::words;
use framelight_protocol::{Cause, Data, Flag, Frame, Line, Trace, VariableClass, event_title, milliseconds};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Step {
    #[default]
    Pick,
    Follow,
    Debug,
    FindZero,
    GoToSlowFrame,
    Explain,
    FindDraw,
    End,
}

pub struct Advice {
    /// What the last step brought to light.
    pub finding: String,
    pub task: String,
    /// Does the task as the user would.
    pub show_me: Option<Command>,
}

fn advice(
    step: Step,
    finding: impl Into<String>,
    task: impl Into<String>,
    show_me: Option<Command>,
) -> Option<(Step, Advice)> {
    Some((step, Advice { finding: finding.into(), task: task.into(), show_me }))
}

impl Step {
    /// The first step that is still to do. `None` while an answer is awaited, or there is nothing new to say.
    pub fn advance(self, document: &Document, last_finding: &str) -> Option<(Self, Advice)> {
        match self {
            Self::Pick | Self::Follow | Self::Debug | Self::FindZero => find_wrong_object(document),
            Self::GoToSlowFrame | Self::Explain | Self::FindDraw => find_slow_draw(document, last_finding),
            Self::End => None,
        }
    }
}

fn find_wrong_object(document: &Document) -> Option<(Step, Advice)> {
    let Some(pick) = &document.selection.pick else {
        document.image.latest()?;
        return pick_orb(document, "The orb in the middle should be gold, but it is black.");
    };
    if let Some(error) = document.history.error().or(document.trace.of_last_write.error()) {
        return pick_orb(document, &format!("That pixel has no history. {error}"));
    }
    let is_black = document.history.current()?.actual.color.is_some_and(|it| it.to_f32()[..3] == [0.0; 3]);
    let Some(write) = document.last_write().filter(|write| is_black && write.shader.is_some()) else {
        return pick_orb(
            document,
            &format!("Pixel {},{} is not one of the black orb's.", pick.pixel[0], pick.pixel[1]),
        );
    };
    let writer = write.labels.last().cloned().unwrap_or_else(|| event_title(&[], &write.call));
    let reads = &document.trace.of_last_write.current()?.reads;
    if let Some(texel) = reads.iter().filter(|read| read.flag == Some(Flag::Zero)).find_map(|read| read.main_texel()) {
        let (name, pixel) = (words::link(&texel.image.image), [texel.x, texel.y]);
        let follow = Navigation::InputPixel { event: write.event, image: texel.image.clone(), pixel };
        return advice(
            Step::Follow,
            format!("{writer} wrote this pixel last, but what it read from {name} was zero already."),
            format!("In Pixel history, click {name} after \"Which read\", to go back to that image."),
            Some(Command::Navigate(follow)),
        );
    }
    let shader = document.shader(write.shader?)?;
    let is_of_write =
        |trace: &&std::sync::Arc<Trace>| (trace.at.event, trace.source.shader) == (write.event, shader.id);
    let Some((trace, zero)) =
        document.debugging.trace.current().filter(is_of_write).and_then(|it| Some((it, first_zero(it)?)))
    else {
        return advice(
            Step::Debug,
            format!(
                "The draw {writer} (event {}) put out black, with the shader {}.",
                write.event,
                words::shader(shader)
            ),
            "In Pixel history, press Debug beside the shader, to run it for this very pixel.",
            document.debug_last_write().map(Command::Navigate),
        );
    };
    let Zero { name, line, step } = zero;
    if document.debugging.position.get() < step {
        let after = trace.recording.steps.get(step).map(|step| step.line);
        return advice(
            Step::FindZero,
            "The debugger runs that shader line by line, forwards or backwards.",
            "Press F10 to step over each line, and watch for the value that comes out as zero.",
            after.map(|line| Command::DebugLine(shader.id, line)),
        );
    }
    let code = trace.source.files.get(line.file as usize)?.text.lines().nth(line.line.checked_sub(1)? as usize)?.trim();
    let cause = format!("Found: {name} becomes 0 at line {}:  {code}", line.line);
    go_to_slow_frame(document, cause)
}

fn pick_orb(document: &Document, finding: &str) -> Option<(Step, Advice)> {
    let frame = document.info.contents.iter().find(|it| it.number == document.selection.frame)?;
    let window = frame.presented.first()?;
    // The demo's camera looks at the orb.
    let middle = extent(&window.image).map(|side| side / 2);
    let clicks =
        [Navigation::Presented { event: window.event, image: window.image.clone() }, Navigation::Pixel(middle)];
    let task = "Click the orb in Image. Pixel history, at the right, then lists all that touched that pixel.";
    advice(Step::Pick, finding, task, Some(Command::All(clicks.map(Command::Navigate).into())))
}

struct Zero<'a> {
    name: &'a str,
    line: Line,
    /// The first at which it has its value.
    step: usize,
}

/// The first local variable that is set to zero.
fn first_zero(trace: &Trace) -> Option<Zero<'_>> {
    let recording = &trace.recording;
    recording.changes.iter().enumerate().find_map(|(index, change)| {
        let variable = recording.variables.get(change.variable as usize)?;
        let step = recording.steps.partition_point(|step| step.changes as usize <= index);
        let line = recording.steps.get(step.checked_sub(1)?)?.line;
        let is_zero = matches!(variable.class, VariableClass::Local { .. }) && change.value == Data::Float(0.0);
        is_zero.then_some(Zero { name: &variable.name, line, step })
    })
}

/// By GPU time where there is one, as a busy machine may hold up any frame.
fn slowest(document: &Document) -> Option<&Frame> {
    let time = |frame: &Frame| frame.gpu_ms.unwrap_or(frame.duration_ms);
    document.info.summary.frames.iter().max_by(|a, b| time(a).total_cmp(&time(b)))
}

fn go_to_slow_frame(document: &Document, cause: String) -> Option<(Step, Advice)> {
    let slow = slowest(document)?.number;
    if document.selection.frame == slow {
        let task = "Now the slow frame, which is this one. Open the Explain tab, beside Image.";
        return advice(Step::GoToSlowFrame, cause, task, Some(Command::explain(slow)));
    }
    let task = format!("Now the slow frame. The top bar has a bar for each frame: click the tall one, frame {slow}.");
    advice(Step::GoToSlowFrame, cause, task, Some(Command::Navigate(Navigation::Frame(slow))))
}

fn find_slow_draw(document: &Document, last_finding: &str) -> Option<(Step, Advice)> {
    let slow = slowest(document)?;
    // One who found the cause in the slow frame itself is left to read it.
    let was_there = document.debugging.trace.current().is_some_and(|trace| trace.at.frame == slow.number);
    if document.selection.frame != slow.number || (was_there && document.explained.is_none()) {
        return go_to_slow_frame(document, last_finding.into());
    }
    let explanation = document.explanation.current().filter(|it| it.frame.number == slow.number);
    let Some(explanation) = explanation else {
        let task = match &document.explained {
            None => "Open the Explain tab, beside Image. It compares a frame with the one before.".into(),
            Some(it) if it.frame == slow.number && document.explanation.is_pending() => "Explain is at work…".into(),
            Some(_) => format!("Open the Explain tab, and press \"Explain frame {}\" there.", slow.number),
        };
        let finding = format!("Frame {} took {}. What made it slow?", slow.number, milliseconds(slow.duration_ms));
        return advice(Step::Explain, finding, task, Some(Command::explain(slow.number)));
    };
    let dearest = document.costs.as_ref()?.dearest.as_ref()?;
    let is_of_dearest = |cause: &Cause| cause.at.is_some_and(|at| (at.frame, at.event) == (slow.number, dearest.event));
    let task = match explanation.causes.iter().any(is_of_dearest) {
        true => format!("Explain lists the causes, largest first. Click \"Go to event {}\" beside GPU.", dearest.event),
        // A busy machine may have held the frame up for longer than its draw did.
        false => "Explain lists the causes. For the draw, click the link after \"dearest\" in the timeline.".into(),
    };
    let (title, time) = (document.events.current()?.title(dearest.event)?, words::duration(dearest.time.median_us));
    if document.selection.event != Some(dearest.event) {
        return advice(
            Step::FindDraw,
            format!("{}.", explanation.headline()),
            task,
            Some(Command::Navigate(Navigation::Event(dearest.event))),
        );
    }
    advice(
        Step::End,
        format!("That is the tour. The slow draw is {title} (event {}), which takes {time} alone.", dearest.event),
        "Ctrl+B bookmarks it, Ctrl+K finds anything, and F1 lists the keys. Capture your own program from Launch.",
        None,
    )
}
