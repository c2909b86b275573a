//! Shared test infrastructure: an isolated environment, a virtual clock, mocks and drivers.

pub(crate) mod browser;
pub(crate) mod clock;
pub(crate) mod engine_harness;
pub(crate) mod files;
pub(crate) mod listener;
pub(crate) mod mock_program;
pub(crate) mod mock_servers;
pub(crate) mod module_tree;
pub(crate) mod proxy;
pub(crate) mod pty;
pub(crate) mod test_env;
pub(crate) mod wait;
