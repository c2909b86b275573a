//! A call's result: its pages, their content blocks, and the tables detected in them. No I/O.
//!
//! A [`Page`] is one response, verbatim, with an index of the rows found in it. A [`CallResult`]
//! joins the rows of a call's pages into tables.

mod call_result;
mod compare;
mod content;
mod detect;
mod export;
mod json_tree;
mod options;
mod page;
mod parser;

pub use self::{
    call_result::CallResult,
    compare::compare_results,
    content::{ContentBlock, ContentError, MediaContent},
    export::write_result,
    json_tree::{JsonTree, JsonTreeLine},
    options::{ContentKind, PageLayout, ParseNotice, ParseOptions, TextFormat},
    page::{Page, RemovedRows},
};

#[cfg(test)]
mod tests;
