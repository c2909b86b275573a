//! The environment variables of this process.

use std::collections::HashMap;

/// Returns the variables whose name and value are valid Unicode.
pub fn read_environment_variables() -> HashMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// Returns whether a graphical display is available. `is_set` tests an environment variable.
pub fn has_display(is_set: impl Fn(&str) -> bool) -> bool {
    cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
