//! The table of all actions. Key dispatch, the footer, the help, the palette and `docs/keys.md` are
//! derived from it.

/// The part of the UI in which a key binding applies. The most specific context takes precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KeyContext {
    Global,
    Navigation,
    List,
    Form,
    Interaction,
    Call,
    Result,
    Table,
    Tree,
    History,
    Wire,
}

impl KeyContext {
    /// Returns the heading of this context in the help and the key reference.
    pub(super) fn get_title(self) -> &'static str {
        match self {
            Self::Global => "Global",
            Self::Navigation => "Outside forms and filters",
            Self::List => "Tools, resources and prompts",
            Self::Form => "Form",
            Self::Interaction => "Server request",
            Self::Call => "Call",
            Self::Result => "Result",
            Self::Table => "Table",
            Self::Tree => "Tree",
            Self::History => "History",
            Self::Wire => "Wire",
        }
    }
}

/// One row of the action table.
pub(super) struct ActionBinding {
    pub action: Action,
    /// The action's name under `[keys]` in the config. It must not change.
    pub name: &'static str,
    pub context: KeyContext,
    pub default_keys: &'static [&'static str],
    /// The label in the footer.
    pub hint: &'static str,
    /// The text that the palette searches, so it includes the common synonyms.
    pub description: &'static str,
}

/// Defines [`Action`] and [`BINDINGS`] from one table, so that they cannot diverge.
macro_rules! actions {
    ($($context:ident { $($action:ident $name:literal [$($key:literal),*] $hint:literal $description:literal;)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Action { $($($action,)*)* }

        /// Indexed by the discriminant of [`Action`].
        pub(crate) const BINDINGS: &[ActionBinding] = &[$($(
            ActionBinding {
                action: Action::$action,
                name: $name,
                context: KeyContext::$context,
                default_keys: &[$($key),*],
                hint: $hint,
                description: $description,
            },
        )*)*];
    };
}

// Columns: variant, config name, default keys, footer hint, description.
actions! {
    Global {
        SubmitForm "run" ["ctrl-r", "f5", "ctrl-enter"] "run" "Send the form: run the tool, read the resource or get the prompt";
        Palette "palette" ["ctrl-p"] "palette" "Open the command palette: search actions, tools and servers";
        FocusNext "next" ["tab"] "next" "Focus the next field or pane";
        FocusPrevious "previous" ["backtab"] "previous" "Focus the previous field or pane";
        Back "back" ["esc"] "back" "Close the overlay, or go back to the list";
        Interrupt "interrupt" ["ctrl-c"] "cancel" "Cancel the selected call, or quit if it is not running";
        ShowKeys "keys" ["f1"] "help" "Show help: key bindings and the focused field";
        Suspend "suspend" ["ctrl-z"] "suspend" "Suspend to the shell";
        Servers "servers" ["ctrl-s"] "servers" "Switch server, or add a server";
        Reconnect "reconnect" [] "reconnect" "Reconnect to the server, or restart its process";
        AboutServer "about_server" [] "server" "Show server info: instructions, capabilities and scopes";
        SignIn "sign_in" [] "sign in" "Sign in (log in) again, or re-enter the server's inputs";
        SignOut "sign_out" [] "sign out" "Sign out (log out): revoke tokens and delete stored credentials";
        LogLevel "log_level" [] "log level" "Set the log level of the server's log messages";
        NameSession "name_session" [] "name" "Rename the current session";
    }
    Navigation {
        Tools "tools" ["1"] "tools" "Tools tab";
        Resources "resources" ["2"] "resources" "Resources tab";
        Prompts "prompts" ["3"] "prompts" "Prompts tab";
        History "history" ["4"] "history" "History tab";
        Wire "wire" ["5"] "wire" "Wire tab: the JSON-RPC log";
        Up "up" ["up", "k"] "up" "Move up";
        Down "down" ["down", "j"] "down" "Move down";
        Left "left" ["left", "h"] "left" "Move left, or collapse";
        Right "right" ["right", "l"] "right" "Move right, or expand";
        Top "top" ["g", "home"] "top" "Go to the top";
        Bottom "bottom" ["G", "end"] "bottom" "Go to the bottom";
        PageUp "page_up" ["pageup", "ctrl-b"] "page up" "Page up";
        PageDown "page_down" ["pagedown", "ctrl-f"] "page down" "Page down";
        Open "open" ["enter"] "open" "Open the selected item";
        Filter "filter" ["/"] "filter" "Filter or search; a table also takes column=value";
        Command "command" [":"] "palette" "Open the command palette: search actions, tools and servers";
        Help "help" ["?"] "help" "Show help: key bindings";
        Zoom "zoom" ["z"] "zoom" "Zoom: maximize or restore the pane";
        Quit "quit" ["q"] "quit" "Quit (exit)";
    }
    List {
        Describe "describe" ["i"] "describe" "Show the full description and schema";
        Subscribe "subscribe" ["w"] "subscribe" "Subscribe to the resource, or unsubscribe";
        Refresh "refresh" ["R"] "refresh" "Refresh (reload) the list, or reconnect";
    }
    Form {
        NextField "advance" ["enter"] "next" "Go to the next field without sending";
        NewLine "new_line" ["ctrl-j"] "new line" "Insert a line break";
        SuggestValues "offer" ["ctrl-o"] "values" "Suggest values from results and server completions";
        Unset "unset" ["ctrl-d"] "unset" "Unset the field, or remove the item";
        SetNull "null" ["ctrl-l"] "null" "Set the field to null";
        SetEmpty "empty" ["ctrl-b"] "empty" "Set the field to its empty value";
        AddItem "add_item" ["ctrl-n"] "add" "Add an item to the list, or a key to the map";
        Duplicate "duplicate" ["alt-d"] "duplicate" "Duplicate the item";
        MoveUp "move_up" ["alt-up"] "move up" "Move the item up";
        MoveDown "move_down" ["alt-down"] "move down" "Move the item down";
        Rename "rename" ["f2"] "rename" "Rename the map key";
        Paste "paste" ["ctrl-v"] "paste" "Paste the last value copied in mcpdesk";
        Undo "undo" ["ctrl-u"] "undo" "Undo";
        Redo "redo" ["ctrl-y"] "redo" "Redo";
        Reset "reset" ["ctrl-x"] "reset" "Reset (clear) the form";
        OpenEditor "editor" ["ctrl-g"] "editor" "Open the field, or all arguments as JSON, in $EDITOR";
        ToggleJson "flip_json" ["ctrl-t"] "JSON" "Toggle between the form and the JSON editor";
        RegenerateIdempotencyKey "fresh_key" ["alt-k"] "new key" "Generate a new idempotency key, even for a retry";
    }
    Interaction {
        Decline "decline" ["f4"] "decline" "Decline the server's request";
    }
    Call {
        NextPage "next_page" ["n"] "next page" "Load the next page, retry a failed page, or resume polling";
        AllPages "all_pages" ["A"] "all pages" "Load all pages";
        Cancel "cancel" ["x"] "cancel" "Cancel (stop) the call, its run or page loading";
        FollowUp "follow_up" ["f"] "follow up" "Open the follow-up call, or the failed items";
        EditArguments "edit_again" ["r"] "edit" "Edit the call's arguments, to retry or rerun it";
        CopyCommand "copy_command" ["c"] "command" "Copy the call as a shell command";
        Details "details" ["i"] "details" "Show call details: arguments, timeline, notices and fields";
        ParseAs "parse_as" [] "parse as" "Parse the result as another text format, overriding detection";
        PreviousCall "older" ["["] "older" "Show the previous call";
        NextCall "newer" ["]"] "newer" "Show the next call";
    }
    Result {
        UseValue "use" ["u"] "use in…" "Use the value, or the marked rows, in a call";
        Copy "copy" ["y"] "copy" "Copy the value, or the marked rows' column";
        Pin "pin" ["p"] "pin" "Pin the value to an argument name";
        CycleView "view" ["v"] "view" "Switch view: table, tree, text, raw";
        Export "export" ["e"] "export" "Export to a file or the clipboard, or save an attachment";
        NextMatch "next_match" ["."] "next match" "Find the next search match";
        NextTable "next_table" ["t"] "table" "Show the result's table, or its next table";
    }
    Table {
        MarkRow "mark" ["space"] "mark" "Mark (select) the row and move down";
        MarkAll "mark_all" ["a"] "mark all" "Mark (select) all visible rows, or clear the marks";
        CopyRow "copy_row" ["Y"] "copy row" "Copy the row, or the marked rows, as JSON";
        Sort "sort" ["s"] "sort" "Sort by the column: ascending, descending, unsorted";
        Frequencies "frequencies" ["F"] "frequencies" "Count value frequencies in the column, and filter by one";
        FilterByValue "only_this" ["="] "filter by" "Filter rows by the cell's value";
        ClearFilters "clear_filters" ["backspace"] "clear filters" "Clear the filters";
        HideColumn "hide" ["-"] "hide" "Hide the column";
        ShowAllColumns "unhide" ["+"] "unhide" "Show (unhide) all columns";
        NarrowColumn "narrower" ["<"] "narrower" "Decrease the column width";
        WidenColumn "wider" [">"] "wider" "Increase the column width";
        FirstColumn "first_column" ["0"] "first" "Go to the first column";
        LastColumn "last_column" ["$"] "last" "Go to the last column";
    }
    Tree {
        ToggleFold "fold" ["space"] "fold" "Collapse or expand the node";
        CopyPath "copy_path" ["Y"] "copy path" "Copy the value's path";
    }
    History {
        MarkCall "select" ["space"] "mark" "Mark (select) the call and move down";
        Compare "compare" ["="] "compare" "Compare (diff) two marked calls, or the marked and the selected call";
        SaveFlow "save_flow" ["S"] "save flow" "Save the marked calls, or the session, as a flow";
        EditHistoryCall "edit" ["r"] "edit" "Edit the call's arguments; the run key replays it";
        Star "star" ["*"] "star" "Star (bookmark) the call under a name, or unstar it";
        Delete "delete" ["d"] "delete" "Delete the call, or the marked calls";
        ExportSession "export_session" ["e"] "export" "Export the call's session";
        RenameSession "rename_session" ["N"] "name" "Rename the call's session";
        CycleHistoryScope "scope" ["s"] "scope" "Switch scope: this server, all servers, starred calls";
    }
    Wire {
        CopyEntry "copy_entry" ["y"] "copy" "Copy the entry";
        ExportWire "export_wire" ["e"] "export" "Export the visible entries";
        GoToPairedEntry "pair" ["p"] "pair" "Go from a request to its response, or back";
    }
}

impl Action {
    pub(super) fn get_binding(self) -> &'static ActionBinding {
        &BINDINGS[self as usize]
    }

    pub(super) fn is_cursor_movement(self) -> bool {
        matches!(
            self,
            Self::Up
                | Self::Down
                | Self::Left
                | Self::Right
                | Self::Top
                | Self::Bottom
                | Self::PageUp
                | Self::PageDown
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_contain_the_usual_search_terms() {
        for (term, action) in [
            ("restart", Action::Reconnect),
            ("reconnect", Action::Reconnect),
            ("log in", Action::SignIn),
            ("log out", Action::SignOut),
            ("reload", Action::Refresh),
            ("export", Action::Export),
            ("copy", Action::Copy),
            ("retry", Action::EditArguments),
            ("diff", Action::Compare),
            ("help", Action::Help),
            ("exit", Action::Quit),
        ] {
            let description = action.get_binding().description.to_lowercase();
            assert!(
                description.contains(term),
                "{term} is not in {description:?}"
            );
        }
    }
}
