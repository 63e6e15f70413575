//! `framelight serve`: the other machine's end of a link. It replays through a worker of its own, so that a driver's
//! fault costs one answer there too.

mod files;
mod run;

use super::wire::{self, Order, Reply};
use super::{Error, transfer};
use crate::doctor::{self, Probe};
use framelight_launch::trust;
use framelight_protocol::{Client, Request, Ticket, Update};
use run::Run;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, SyncSender};

/// Beyond this many unread orders, the other end waits.
const UNREAD: usize = 16;

enum Input {
    Order(Order),
    /// The worker or the program has news.
    Wake,
    Closed,
}

struct Server {
    executable: PathBuf,
    inputs: Receiver<Input>,
    wakes: SyncSender<Input>,
    is_closed: bool,
    client: Option<Client>,
    asked: Option<(u64, Ticket)>,
    /// Where `WriteBuffer` writes.
    scratch: Option<tempfile::TempDir>,
    run: Option<Run>,
}

/// Takes orders until its input closes and the program, if it started one, has ended.
pub fn serve() -> io::Result<()> {
    wire::greet(&mut io::stdout())?;
    let (wakes, inputs) = mpsc::sync_channel(UNREAD);
    let orders = wakes.clone();
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while wire::receive(&mut stdin).is_ok_and(|order| orders.send(Input::Order(order)).is_ok()) {}
        _ = orders.send(Input::Closed);
    });
    let (client, asked, scratch, run) = Default::default();
    let executable = std::env::current_exe()?;
    let mut server = Server { executable, inputs, wakes, is_closed: false, client, asked, scratch, run };
    while !server.is_closed || server.run.is_some() {
        if let Some(order) = server.next()
            && let Err(error) = server.obey(order)
        {
            reply(&Reply::Failed(error.to_string()));
        }
        server.pass_on_answers();
        server.run.take_if(|run| !run.pass_on_events(server.is_closed));
    }
    Ok(())
}

/// A link that is lost shows on the input.
fn reply(reply: &Reply) {
    // The other end would wait for ever for a reply that cannot be encoded.
    if try_reply(reply).is_err_and(|error| error.kind() == io::ErrorKind::Other) {
        _ = try_reply(&Reply::Failed("a path is not UTF-8, and so cannot be sent; rename it".into()));
    }
}

fn try_reply(reply: &Reply) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    wire::send(&mut stdout, reply).and_then(|()| stdout.flush())
}

/// The file is remembered, so that its copy finds it again.
fn send_capture(path: &Path) {
    _ = transfer::send(path, |piece, _| {
        if let transfer::Piece::End(hash) = piece {
            files::remember(hash, path);
        }
        try_reply(&Reply::Piece(piece)).map_err(|_| Error::Cancelled)
    });
}

impl Server {
    fn next(&mut self) -> Option<Order> {
        match self.inputs.recv() {
            Ok(Input::Order(order)) => return Some(order),
            Ok(Input::Wake) => {}
            Ok(Input::Closed) | Err(_) => self.is_closed = true,
        }
        None
    }

    /// When the queue is full, another input will do as well.
    fn waker(&self) -> impl Fn() + Send + Sync + 'static {
        let wakes = self.wakes.clone();
        move || _ = wakes.try_send(Input::Wake)
    }

    fn obey(&mut self, order: Order) -> anyhow::Result<()> {
        let probe = |limit| Probe { executable: self.executable.clone(), limit };
        match order {
            Order::Replay(variables) => {
                let mut command = Command::new(&self.executable);
                let patience = variables.iter().find(|(name, _)| name == framelight_protocol::PATIENCE_VARIABLE);
                let patience = framelight_protocol::patience(patience.map(|(_, value)| value.as_str()));
                command.arg("worker").envs(variables);
                self.client = Some(Client::with_command(command).with_patience(patience).with_wake(self.waker()));
            }
            Order::Ask(number, mut request) => {
                if let Request::WriteBuffer { path, .. } = &mut *request {
                    *path = self.scratch.insert(framelight_launch::folders::temporary()?).path().join("buffer").into();
                }
                self.asked = self.client.as_mut().map(|client| (number, client.enqueue(*request)));
            }
            Order::Cancel => {
                self.client.iter_mut().zip(self.asked.take()).for_each(|(client, (_, ticket))| client.cancel(ticket));
            }
            Order::SendWritten => {
                let folder = self.scratch.take().ok_or_else(|| anyhow::anyhow!("no buffer was written"))?;
                let put = |piece, _| try_reply(&Reply::Piece(piece)).map_err(|_| Error::Cancelled);
                transfer::send(&folder.path().join("buffer"), put)?;
            }
            Order::Launch { plan, with_layer, sends_files } => {
                self.run = Some(Run::start(*plan, with_layer, sends_files, self.waker())?);
            }
            Order::Steer(order) => self.run.iter_mut().for_each(|run| run.steer(order.clone())),
            Order::Find(path) => reply(&Reply::File(files::find(&path)?)),
            Order::Trust(path) => {
                let file = files::find(&path)?;
                trust::remember(&file.path);
                reply(&Reply::File(file));
            }
            Order::Receive(target) => {
                let copied = transfer::receive(&files::at_home(target), |_| self.next_piece())?;
                transfer::hash_of(&copied.path).into_iter().for_each(|hash| files::remember(hash, &copied.path));
                reply(&Reply::File(files::find(&copied.path)?));
            }
            Order::FindCopy(hash) => reply(&Reply::Copy(files::find_copy(hash))),
            Order::Send(path) => send_capture(&files::find(&path)?.path),
            Order::Piece(_) => {}
            Order::List => reply(&Reply::Files(files::list())),
            Order::Examine(subject, limit) => {
                reply(&Reply::Report(Box::new(doctor::examine(&probe(limit), &subject).written())));
            }
            Order::NameGpus(environment) => reply(&Reply::Gpus(probe(doctor::TIME_LIMIT).gpu_names(&environment))),
        }
        Ok(())
    }

    fn next_piece(&mut self) -> Result<transfer::Piece, Error> {
        while !self.is_closed {
            if let Some(Order::Piece(piece)) = self.next() {
                return Ok(piece);
            }
        }
        Err(Error::Cancelled)
    }

    fn pass_on_answers(&mut self) {
        for update in self.client.iter_mut().flat_map(Client::poll) {
            let number_of = |ticket| self.asked.filter(|asked| asked.1 == ticket).map_or(0, |asked| asked.0);
            reply(&match update {
                Update::Progress(ticket, progress) => Reply::Progress(number_of(ticket), progress),
                Update::Notice(text) => Reply::Notice(text),
                Update::Done(ticket, answer) => Reply::Answer(number_of(ticket), answer),
            });
        }
    }
}
