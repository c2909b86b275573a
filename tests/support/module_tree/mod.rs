//! Static analysis of the paths that a crate's source files use, for the architecture tests.

mod parser;
mod tree;

pub(crate) use self::{parser::Module, tree::ModuleTree};
