//! Reuse of values between calls: which arguments a selection fits, and which earlier values fit an
//! argument. No I/O.

mod labels;
mod score;
mod selection;
mod targets;
mod values;

pub(crate) use self::{
    labels::{find_label, find_labels},
    selection::SelectedValues,
    targets::ArgumentTarget,
};

#[cfg(test)]
mod tests;
