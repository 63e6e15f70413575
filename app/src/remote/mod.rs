//! Another machine, over the user's own ssh. There, `framelight serve` ([`far`]) takes orders on its standard input.
//! Here, a relayed session ([`run`]) and a relaying worker ([`replay`]) stand in for the usual ones, so the command
//! line and the panels work as they do for this machine.

mod errands;
mod error;
pub mod far;
mod host;
mod link;
mod os;
pub mod replay;
pub mod run;
mod transfer;
mod wire;

pub use error::Error;
pub use host::{Address, Host, Ssh};
pub use link::{Link, Watch};
pub use transfer::{Copied, Target};
pub use wire::{FarFile, Plan};
