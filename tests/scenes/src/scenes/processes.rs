//! Programs with more than one process or device. Each fills `color` with the frame's colour.

use super::{SIZE, stack};
use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame};
use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Calls `after` at the end of each frame, on an instance and a device of its own.
fn draw(options: &Options, blue: u8, after: impl FnMut(u64)) {
    draw_on(&Gpu::new(options, Needs::default()), options, blue, after);
}

fn draw_on(gpu: &Gpu, options: &Options, blue: u8, mut after: impl FnMut(u64)) {
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let pipeline = gpu.graphics_pipeline("flat", &target, Graphics::default());
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let [red, green, _, alpha] = color_of_frame(frame.number);
        let quad = Quad::covering(&color, [red, green, blue, alpha]);
        target.pass(frame.commands, || frame.commands.draw_quad(&pipeline, None, quad));
        stage.end(&frame);
        gpu.wait_idle();
        after(frame.number);
    }
}

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Ends a child's `exit` after the handlers that a capture adds and before the driver's, which join threads that the
/// child does not have.
extern "C" fn end_child() {
    if IS_CHILD.load(Relaxed) {
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(0) };
    }
}

/// Runs `work` in a forked child, which then calls `exit`, and waits for that to succeed.
fn in_child(work: impl FnOnce()) {
    // SAFETY: the C library keeps its allocator usable in the child, which touches nothing of its parent's device.
    let child = unsafe { libc::fork() };
    if child == 0 {
        IS_CHILD.store(true, Relaxed);
        work();
        std::process::exit(0);
    }
    let mut status = -1;
    // SAFETY: there is room for the status.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
}

/// Forks after each frame. The child after frame `--at` draws the scene `stack`, and the others only exit.
pub fn forks(options: &Options) {
    draw(options, 200, |frame| {
        if frame == 0 {
            // SAFETY: the handler is a plain function.
            unsafe { libc::atexit(end_child) };
        }
        in_child(|| {
            if frame == options.at {
                stack::run(options);
            }
        });
    });
}

/// Becomes the scene `stack` after frame 1.
pub fn execs(options: &Options) {
    draw(options, 200, |frame| {
        if frame == 1 {
            panic!("{}", std::process::Command::new(std::env::current_exe().unwrap()).arg("stack").exec());
        }
    });
}

/// A probe that draws nothing, and then two instances that draw at once, with a blue of 1 and of 2.
pub fn devices(options: &Options) {
    drop(Gpu::new(options, Needs::default()));
    let (ready, is_ready) = std::sync::mpsc::channel();
    let turn = std::sync::Barrier::new(2);
    // The loader's and the validation layer's set-up and tear-down are kept apart.
    std::thread::scope(|scope| {
        let (turn, ready) = (&turn, &ready);
        let first = move |frame: u64| {
            if frame == 0 {
                ready.send(()).unwrap();
            }
            turn.wait();
            if frame + 1 == options.frames {
                turn.wait();
            }
        };
        scope.spawn(move || draw(options, 1, first));
        is_ready.recv().unwrap();
        draw(options, 2, |_| _ = turn.wait());
        turn.wait();
    });
}

/// Two devices of one instance, with a blue of 1 and of 2. After frame `--at` of the first, the second is made, draws
/// all its frames and is destroyed.
pub fn sibling_devices(options: &Options) {
    let first = Gpu::new(options, Needs::default());
    draw_on(&first, options, 1, |frame| {
        if frame == options.at {
            draw_on(&first.sibling(options), options, 2, |_| {});
        }
    });
}
