//! Moving through a shader's recorded run, for the command line and the GUI alike.

mod breakpoints;
mod expression;
mod motion;
mod state;
#[cfg(test)]
mod tests;
pub mod text;

pub use breakpoints::{Breakpoint, breakable_from, moved};
pub use expression::{Expression, ExpressionError};
pub use motion::{Direction, Motion, Stop};
pub use state::{Frame, Stepper, Visible};
