//! Decides whether a result is complete, and which request loads its next page.
//!
//! 1. `role` and `arguments` classify the tool's arguments by name, type and description.
//! 2. `fields` and `labels` collect the values around the rows, and `signals`, `totals` and
//!    `prose` interpret them.
//! 3. `continuation` and `link` find a value that the server provided for the next page, unless a
//!    profile's `rule` does. Failing that, `position` computes one.
//! 4. `comparison` checks the page against the previous ones for repeats, overlap and gaps.
//! 5. `outcome` weighs the evidence, and `decision` applies it under the `repeat_policy`, which
//!    guards tools that may write.

mod arguments;
mod comparison;
mod context;
mod continuation;
mod decision;
mod fields;
mod labels;
mod link;
mod outcome;
mod plan;
mod position;
mod prose;
mod repeat_policy;
mod role;
mod rule;
mod signals;
mod tokens;
mod totals;
mod words;

pub(super) use self::decision::{analyze_page, analyze_page_error};
pub use self::prose::is_page_specific_line;
