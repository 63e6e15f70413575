//! The settings that a program has chosen for itself. They lie over the launcher's.

use crate::link;
use crate::os::PerProcess;
use framelight_link::{Conditions, FromProgram, Reason, Settings};
use parking_lot::Mutex;

/// Its lock comes after the link's.
static WISHES: PerProcess<Mutex<Wishes>> = PerProcess::new();

#[derive(Clone, Copy, Default, PartialEq)]
struct Wishes {
    conditions: Conditions,
    arming: u32,
    keep_last_seconds: Option<f64>,
}

/// Returns whether anything changed. A program may say the same in every frame.
fn change(edit: impl FnOnce(&mut Wishes)) -> bool {
    let mut wishes = WISHES.get().lock();
    let before = *wishes;
    edit(&mut wishes);
    let has_changed = *wishes != before;
    drop(wishes);
    if has_changed {
        link::apply_wishes();
    }
    has_changed
}

pub fn keep_last(seconds: Option<f64>) {
    change(|wishes| wishes.keep_last_seconds = seconds);
}

pub fn arm(edit: impl FnOnce(&mut Conditions)) {
    let has_changed = change(|wishes| {
        let before = wishes.conditions;
        edit(&mut wishes.conditions);
        wishes.arming = wishes.arming.wrapping_add((wishes.conditions != before).into());
    });
    if let Some(settings) = has_changed.then(link::settings).flatten() {
        link::send(FromProgram::Armed(settings.conditions));
    }
}

/// These have been met.
pub fn spend(reasons: &[Reason]) {
    change(|wishes| reasons.iter().for_each(|reason| wishes.conditions.spend(*reason)));
}

pub fn laid_over(launchers: &Settings) -> Settings {
    let (wishes, theirs) = (*WISHES.get().lock(), launchers.conditions);
    let conditions = Conditions {
        slower_than_ms: wishes.conditions.slower_than_ms.or(theirs.slower_than_ms),
        faster_than_ms: wishes.conditions.faster_than_ms.or(theirs.faster_than_ms),
        times_median: wishes.conditions.times_median.or(theirs.times_median),
        ..theirs
    };
    Settings {
        conditions,
        arming: launchers.arming.wrapping_add(wishes.arming),
        keep_last_seconds: [wishes.keep_last_seconds, launchers.keep_last_seconds]
            .into_iter()
            .flatten()
            .reduce(f64::max),
        ..launchers.clone()
    }
}
