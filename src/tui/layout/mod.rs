//! The tabs, and how each divides the screen among its panes.

mod split;
mod tabs;

pub(super) use self::{
    split::{CatalogLayout, split_history_tab},
    tabs::{Focus, Navigation, TABS, Tab, TabContent},
};
