//! Paging and completeness on servers that have no profile.

mod comparison;
mod completeness;
mod cursors;
mod listing;
mod positions;
mod side_effects;
mod text;
