//! The order in which a frame's journal can run on one queue.
//!
//! It is the program's own, except that a submit may wait on a timeline value that something later signals. Such a
//! submit, and whatever waits for it, moves to just after the signal.

use framelight_schema::{Call, Command, Struct, Value, f};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A semaphore and a value, which means nothing for a binary one.
type Point = (Id, u64);

#[derive(Default)]
pub(crate) struct Operation {
    queue: Option<Id>,
    pub waits: Vec<Point>,
    pub signals: Vec<Point>,
}

impl Operation {
    pub fn of(call: Call<'_>) -> Self {
        let mut this = Self { queue: call.get(f::queue).present().map(Value::handle), ..Self::default() };
        let point = |info: Value<'_>| (info.get(f::semaphore).handle(), info.get(f::value).u64());
        if call.command() == Command::vkSignalSemaphore {
            this.signals.push(point(call.get(f::pSignalInfo)));
        }
        for batch in call.get(f::pSubmits).or(call.get(f::pBindInfo)).or(call.get(f::pPresentInfo)).iter() {
            let values = batch.next(Struct::VkTimelineSemaphoreSubmitInfo);
            let points = |semaphores, list| {
                let semaphores = batch.get(semaphores).iter().enumerate();
                semaphores.map(move |(index, semaphore)| (semaphore.handle(), values.get(list).at(index).u64()))
            };
            this.waits.extend(points(f::pWaitSemaphores, f::pWaitSemaphoreValues));
            this.waits.extend(batch.get(f::pWaitSemaphoreInfos).iter().map(point));
            this.signals.extend(points(f::pSignalSemaphores, f::pSignalSemaphoreValues));
            this.signals.extend(batch.get(f::pSignalSemaphoreInfos).iter().map(point));
        }
        this
    }
}

/// The positions of the operations, in the order to run them.
pub(crate) fn order(operations: &[Operation], is_timeline: impl Fn(Id) -> bool) -> Vec<usize> {
    let needs = dependencies(operations, is_timeline);
    let mut followers = vec![Vec::new(); needs.len()];
    for (position, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|need| followers[*need].push(position));
    }
    let mut unmet: Vec<_> = needs.iter().map(Vec::len).collect();
    let mut ready: BinaryHeap<_> = (0..needs.len()).filter(|position| unmet[*position] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(position)) = ready.pop() {
        order.push(position);
        for &follower in &followers[position] {
            unmet[follower] -= 1;
            ready.extend((unmet[follower] == 0).then_some(Reverse(follower)));
        }
    }
    // What is left waits in a circle, as the batches of two submits may.
    order.extend((0..needs.len()).filter(|position| unmet[*position] > 0));
    order
}

fn dependencies(operations: &[Operation], is_timeline: impl Fn(Id) -> bool) -> Vec<Vec<usize>> {
    let mut signals = FxHashMap::<Id, Vec<(usize, u64)>>::default();
    for (position, operation) in operations.iter().enumerate() {
        for &(semaphore, value) in &operation.signals {
            signals.entry(semaphore).or_default().push((position, value));
        }
    }
    for (_, signals) in signals.iter_mut().filter(|(semaphore, _)| is_timeline(**semaphore)) {
        signals.sort_by_key(|(_, value)| *value);
    }
    let signaller = |waiter: usize, (semaphore, wanted): Point| {
        let signals = signals.get(&semaphore)?;
        if !is_timeline(semaphore) {
            return Some(signals[signals.partition_point(|(position, _)| *position < waiter).checked_sub(1)?].0);
        }
        let lower = signals.partition_point(|(_, value)| *value < wanted);
        let &(position, value) = signals.get(lower)?;
        // A larger value alone proves nothing: the wanted one may have been reached before the frame.
        let is_unreached = value == wanted || lower > 0;
        (is_unreached && position != waiter).then_some(position)
    };
    let mut last_on_queue = FxHashMap::default();
    let needs = operations.iter().enumerate().map(|(position, operation)| {
        let previous = operation.queue.and_then(|queue| last_on_queue.insert(queue, position));
        operation.waits.iter().filter_map(|wait| signaller(position, *wait)).chain(previous).collect()
    });
    needs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMELINE: Id = 1;
    const BINARY: Id = 2;

    fn on(queue: Id, waits: &[Point], signals: &[Point]) -> Operation {
        Operation { queue: Some(queue), waits: waits.into(), signals: signals.into() }
    }

    fn run(operations: &[Operation]) -> Vec<usize> {
        order(operations, |semaphore| semaphore == TIMELINE)
    }

    #[test]
    fn a_wait_and_its_followers_move_after_the_signal() {
        let waiter = on(10, &[(TIMELINE, 5)], &[(BINARY, 0)]);
        let (same_queue, present) = (on(10, &[], &[]), on(12, &[(BINARY, 0)], &[]));
        let signaller = on(11, &[], &[(TIMELINE, 5)]);
        assert_eq!(run(&[waiter, same_queue, present, Operation::default(), signaller]), [3, 4, 0, 1, 2]);
    }

    #[test]
    fn a_value_reached_before_the_frame_moves_nothing() {
        assert_eq!(run(&[on(10, &[(TIMELINE, 4)], &[]), on(11, &[], &[(TIMELINE, 5)])]), [0, 1]);
    }

    #[test]
    fn a_circle_keeps_the_programs_order() {
        let (first, second) = (&[(TIMELINE, 1)], &[(TIMELINE, 2)]);
        assert_eq!(run(&[on(10, second, first), on(11, first, second)]), [0, 1]);
    }
}
