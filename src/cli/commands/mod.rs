//! One file for each subcommand, with its arguments. `catalog` is shared by the three that list a
//! server's entries.

mod call;
mod catalog;
mod completions;
mod history;
mod login;
mod logout;
mod prompts;
mod resources;
mod servers;
mod test;
mod tools;
mod watch;

pub(super) use self::{
    call::CallArgs, completions::CompletionsArgs, history::HistoryArgs, login::LoginArgs,
    logout::LogoutArgs, prompts::PromptsArgs, resources::ResourcesArgs, servers::ServersArgs,
    test::TestArgs, tools::ToolsArgs, watch::WatchArgs,
};
