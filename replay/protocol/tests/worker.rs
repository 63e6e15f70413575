//! A client against a stand-in worker, which is this same program run with the argument `worker`.

use framelight_protocol::*;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);

/// Answers `FindBuffer` as its name tells it to, and holds a first `Verify` until something interrupts it.
fn worker() {
    let (mut opened, mut interrupted) = (None, 0);
    let wait_until_cancelled = |job: &dyn Job| loop {
        job.progress("waiting", 0.0);
        job.check_cancelled()?;
        std::thread::yield_now();
    };
    serve(|request, job| match request {
        Request::Open { path } => {
            opened = path.to_str().map(String::from);
            Ok(Info::default().into())
        }
        Request::FindBuffer { name } if name == "die" => {
            eprintln!("a made-up driver fault");
            std::process::exit(9)
        }
        Request::FindBuffer { name } if name == "wait" => wait_until_cancelled(job),
        Request::FindBuffer { name } if name == "hang" => loop {
            std::thread::park();
        },
        Request::FindBuffer { name } => {
            let started = Instant::now();
            while started.elapsed() < PATIENCE * 3 / 2 {
                match name.as_str() {
                    // As for a GPU, between the steps of a replay.
                    "sleep" => job.check_cancelled().map(|()| std::thread::sleep(PATIENCE / 20))?,
                    "compute" => std::hint::spin_loop(),
                    _ => break,
                }
            }
            println!("a stray line, as drivers print");
            Ok(Link { id: 1, kind: name.clone(), name: opened.clone() }.into())
        }
        Request::Verify if interrupted == 0 => {
            interrupted += 1;
            wait_until_cancelled(job)
        }
        Request::Verify => Ok(Verification { compared_images: interrupted, ..Default::default() }.into()),
        _ => Err(Error::NothingOpen),
    })
    .unwrap();
}

fn find(name: &str) -> Request {
    Request::FindBuffer { name: name.into() }
}

/// A client with a file open, and what it wakes.
struct Rig(Client, mpsc::Receiver<()>);

impl Rig {
    fn new() -> Self {
        Self::with_patience(Duration::ZERO)
    }

    fn with_patience(patience: Duration) -> Self {
        let (wake, woken) = mpsc::channel();
        let mut client =
            Client::new(std::env::current_exe().unwrap()).with_patience(patience).with_wake(move || _ = wake.send(()));
        client.call::<Info>(Request::Open { path: "a.flcap".into() }, drop).unwrap();
        Self(client, woken)
    }

    fn wait_for_progress(&mut self) {
        while !self.0.poll().iter().any(|update| matches!(update, Update::Progress(..))) {
            self.1.recv().unwrap();
        }
    }

    fn answers(&mut self) -> Vec<(Ticket, Result<Response, Error>)> {
        let mut answers = Vec::new();
        loop {
            for update in self.0.poll() {
                if let Update::Done(ticket, result) = update {
                    answers.push((ticket, result));
                }
            }
            if self.0.is_idle() {
                return answers;
            }
            self.1.recv().unwrap();
        }
    }
}

fn found(kind: &str) -> Result<Response, Error> {
    Ok(Link { id: 1, kind: kind.into(), name: Some("a.flcap".into()) }.into())
}

fn a_dead_worker_costs_one_answer() {
    let mut rig = Rig::new();
    let (fatal, next) = (rig.0.enqueue(find("die")), rig.0.enqueue(find("next")));
    let answers = rig.answers();
    let (ticket, Err(Error::WorkerDied { how, last_words })) = &answers[0] else { panic!("{answers:?}") };
    assert_eq!((*ticket, how.as_str(), last_words.as_str()), (fatal, "exit status: 9", "a made-up driver fault"));
    assert_eq!(answers[1..], [(next, found("next"))]);
}

fn a_worker_that_hangs_costs_one_answer_and_long_work_is_no_hang() {
    let mut rig = Rig::with_patience(PATIENCE);
    let [sleep, compute, hang, next] = ["sleep", "compute", "hang", "next"].map(|name| rig.0.enqueue(find(name)));
    let mut answers = rig.answers();
    assert!(matches!(answers.remove(2), (ticket, Err(Error::WorkerHung { .. })) if ticket == hang), "{answers:?}");
    assert_eq!(answers, [(sleep, found("sleep")), (compute, found("compute")), (next, found("next"))]);
}

fn a_worker_that_never_answers_is_not_started_again_and_again() {
    let mut command = std::process::Command::new("sleep");
    command.arg("1000");
    let answer = Client::with_command(command).with_patience(PATIENCE / 4).call::<Info>(Request::Info, drop);
    assert!(matches!(answer, Err(Error::WorkerHung { .. })), "{answer:?}");
}

fn a_newer_request_replaces_a_running_one() {
    let mut rig = Rig::new();
    rig.0.send(find("wait"));
    rig.wait_for_progress();
    let newer = rig.0.send(find("newer"));
    assert_eq!(rig.answers(), [(newer, found("newer"))]);
}

fn a_background_request_gives_way_and_starts_again() {
    let mut rig = Rig::new();
    let verify = rig.0.send(Request::Verify);
    rig.wait_for_progress();
    let urgent = rig.0.send(find("urgent"));
    let verified = Verification { compared_images: 1, ..Default::default() };
    assert_eq!(rig.answers(), [(urgent, found("urgent")), (verify, Ok(verified.into()))]);
}

fn a_worker_that_cannot_run_is_reported() {
    let ask = |program: &str| Client::new(program).call::<Info>(Request::Info, drop);
    assert!(matches!(ask("./no such program"), Err(Error::WorkerNotStarted { .. })));
    assert!(matches!(ask("false"), Err(Error::WorkerDied { .. })));
}

fn main() {
    if std::env::args().nth(1).as_deref() == Some("worker") {
        return worker();
    }
    a_dead_worker_costs_one_answer();
    a_worker_that_hangs_costs_one_answer_and_long_work_is_no_hang();
    a_worker_that_never_answers_is_not_started_again_and_again();
    a_newer_request_replaces_a_running_one();
    a_background_request_gives_way_and_starts_again();
    a_worker_that_cannot_run_is_reported();
    println!("the client and the worker agree");
}
