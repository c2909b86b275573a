//! Routes actions, effects and messages to the features that implement them.

use super::{
    state::{App, TerminalRequest},
    visible_panes::finish_reload,
};
use crate::config::ServerOverrides;
use crate::tui::{
    action::{Action, KeyContext},
    effect::Effect,
    features::{
        add_server, cancel, clipboard, connection, conversation, describe, edit_call, export,
        filter, forms, frequencies, help, history, interaction, navigation, open_server, paging,
        palette, pins, resources, send, suggestions, text_format, use_value,
    },
    layout::{Focus, Tab},
    message::{CallMessage, FormMessage, Message, ServerMessage, ValueMessage},
    overlays::{Overlay, ResultOverlay},
    panes::form::FormPane,
    widgets::Direction,
};

/// Sends `action` to the focused component, and to a feature if the component ignores it.
pub(super) fn handle_action(app: &mut App, action: Action) {
    match app.update_focused_component(|component, shared| component.handle_action(action, shared))
    {
        Effect::Ignored => handle_common_action(app, action),
        effect => apply_effect(app, effect),
    }
}

/// Handles the actions that work in overlays as well as in panes.
fn handle_common_action(app: &mut App, action: Action) {
    match action {
        Action::Interrupt => cancel::interrupt_call_or_quit(app),
        Action::Suspend => app.terminal_requests.push(TerminalRequest::Suspend),
        Action::ShowKeys | Action::Help => help::show_help(app),
        Action::Filter => {
            let effect = filter::open_filter_editor(app);
            apply_effect(app, effect);
        }
        Action::Paste => {
            let effect = clipboard::paste_copied_text(app);
            apply_effect(app, effect);
        }
        Action::UseValue => use_value::show_use_targets(app),
        Action::Pin => pins::show_pin_targets(app),
        Action::Export => export::show_export_picker(app),
        Action::Frequencies => frequencies::count_column_values(app),
        _ if app.overlays.is_empty() => handle_workbench_action(app, action),
        Action::Back | Action::Quit | Action::Open => app.overlays.close_top(),
        _ => {}
    }
}

/// Handles the actions that work only while no overlay is open.
fn handle_workbench_action(app: &mut App, action: Action) {
    let focus = app.navigation.focus;
    let is_history_tab = app.navigation.tab.is_history();
    match action {
        _ if let Some(tab) = Tab::from_action(action) => navigation::show_tab(app, tab),
        Action::FocusNext => navigation::cycle_focus(app, Direction::Forward),
        Action::FocusPrevious => navigation::cycle_focus(app, Direction::Backward),
        Action::Back => {
            let effect = navigation::navigate_back(app);
            apply_effect(app, effect);
        }
        Action::Zoom => app.navigation.is_zoomed = !app.navigation.is_zoomed,
        Action::Quit => cancel::request_quit(app),
        Action::Palette | Action::Command => palette::show_palette(app),

        Action::Open if focus == Focus::Calls => app.navigation.focus = Focus::Result,
        Action::Open if focus != Focus::List => {}
        Action::Open | Action::SubmitForm if is_history_tab => history::handle_action(app, action),
        Action::Open => send::open_selected_entry(app),
        Action::SubmitForm => send::submit_form(app),
        Action::Reset => forms::reset_selected_form(app),
        Action::SuggestValues => suggestions::show_suggestions(app),
        Action::Describe => describe::describe_selected_entry(app),
        Action::Subscribe => resources::toggle_subscription(app),

        Action::NextPage => paging::request_pages(app, 1),
        Action::AllPages => paging::request_pages(app, usize::MAX),
        Action::Cancel => cancel::cancel_selected_call(app),
        Action::FollowUp => edit_call::open_follow_up(app),
        Action::EditArguments => edit_call::edit_selected_call(app),
        Action::CopyCommand => clipboard::copy_call_command(app),
        Action::ParseAs => text_format::show_format_picker(app),
        Action::Details => describe::describe_selected_call(app),
        Action::PreviousCall => navigation::select_adjacent_call(app, Action::Down),
        Action::NextCall => navigation::select_adjacent_call(app, Action::Up),

        Action::Servers => open_server::show_server_picker(app, &ServerOverrides::default()),
        Action::AboutServer => describe::describe_active_server(app),
        Action::Refresh => connection::refresh_catalog(app),
        Action::Reconnect => connection::restart_connection(app),
        Action::SignIn => connection::sign_in(app),
        Action::SignOut => connection::sign_out(app),
        Action::LogLevel => connection::show_log_level_picker(app),

        Action::NameSession => history::prompt_for_session_name(app, None),
        _ if action.get_binding().context == KeyContext::History => {
            history::handle_action(app, action);
        }
        _ => {}
    }
}

pub(super) fn apply_effect(app: &mut App, effect: Effect) {
    match effect {
        Effect::Handled | Effect::Ignored => {}
        Effect::Emit(message) => handle_message(app, message),
        Effect::Submit(message) => {
            app.overlays.close_top();
            handle_message(app, message);
        }
        Effect::Deferred(build_effect) => app.tasks.spawn_modal_blocking(build_effect),
        Effect::ShowWarning(warning) => app.status.show_warning(warning),
        Effect::Copy {
            text,
            description,
            paths,
        } => clipboard::copy_text(app, text, &description, paths),
        Effect::Inspect(title, result) => {
            app.open_overlay(Overlay::new(title, ResultOverlay::new(result)));
        }
        Effect::ReadResource(uri) => resources::read_linked_resource(app, uri),
        Effect::ReachedEnd => paging::prefetch_next_page(app),
        Effect::OpenChoicePicker(labels) => forms::show_choice_picker(app, labels),
        Effect::PromptMapKey {
            initial_text,
            is_new,
        } => {
            let to_message = if is_new {
                FormMessage::AddMapKey
            } else {
                FormMessage::RenameMapKey
            };
            forms::prompt_for_map_key(app, &initial_text, to_message);
        }
        Effect::Edit { text, extension } => app
            .terminal_requests
            .push(TerminalRequest::Edit { text, extension }),
    }
}

fn handle_message(app: &mut App, message: Message) {
    match message {
        Message::None => {}
        Message::RunAction(action) => handle_action(app, action),
        Message::ShowInfo(info) => app.status.show_info(info),
        Message::ShowWarning(warning) => app.status.show_warning(warning),
        Message::CopyText(text) => app.terminal_requests.push(TerminalRequest::Copy(text)),
        Message::Quit => app.terminal_requests.push(TerminalRequest::Quit),
        Message::AddServer(message) => add_server::handle_message(app, *message),
        Message::Call(message) => handle_call_message(app, *message),
        Message::Export(message) => export::handle_message(app, *message),
        Message::Form(message) => handle_form_message(app, *message),
        Message::Frequency(message) => frequencies::handle_message(app, *message),
        Message::History(message) => history::handle_message(app, *message),
        Message::Interaction(message) => interaction::handle_message(app, *message),
        Message::Send(message) => send::handle_message(app, *message),
        Message::Server(message) => handle_server_message(app, *message),
        Message::Value(message) => match *message {
            ValueMessage::Use(value_use) => use_value::fill_target_form(app, &value_use),
            ValueMessage::SetPin {
                server_id,
                argument,
                pin,
            } => pins::set_pin(app, server_id, &argument, pin),
        },
    }
}

fn handle_call_message(app: &mut App, message: CallMessage) {
    match message {
        CallMessage::SelectionChanged => forms::load_selected_call_into_form(app),
        CallMessage::LoadConfirmedPages(call_id, page_count) => {
            paging::load_confirmed_pages(app, call_id, page_count);
        }
        CallMessage::CancelRun(call_id) => cancel::cancel_run(app, call_id),
        CallMessage::SetTextFormat(call_id, format) => {
            text_format::set_text_format(app, call_id, format);
        }
        CallMessage::ResultReparsed(call_id, reparsed) => {
            text_format::finish_reparse(app, call_id, reparsed);
        }
        CallMessage::ResultReloaded(call_id, output) => finish_reload(app, call_id, output),
    }
}

fn handle_form_message(app: &mut App, message: FormMessage) {
    match message {
        FormMessage::OpenEntry(request) => {
            if forms::open_form(app, &request) {
                send::open_selected_entry(app);
            }
        }
        FormMessage::SelectChoice(index) => forms::select_choice(app, index),
        FormMessage::AddMapKey(key) => forms::set_map_key(app, &key, FormPane::add_map_key),
        FormMessage::RenameMapKey(key) => forms::set_map_key(app, &key, FormPane::rename_map_key),
        FormMessage::SetFieldValue(value, origin) => {
            suggestions::set_field_value(app, &value, origin);
        }
        FormMessage::CompletionsLoaded {
            server_id,
            argument,
            values,
        } => {
            suggestions::set_completions(app, server_id, argument, values);
        }
    }
}

fn handle_server_message(app: &mut App, message: ServerMessage) {
    match message {
        ServerMessage::Open(entry, overrides) => open_server::open_server(app, entry, overrides),
        ServerMessage::SetLogLevel(server_id, level) => {
            connection::set_log_level(app, server_id, level);
        }
        ServerMessage::EntriesListed(entries, errors) => {
            palette::add_servers(app, entries, &errors);
        }
        ServerMessage::PreferencesLoaded(server_id, preferences) => {
            if let Some(server) = app.servers.get_mut(server_id) {
                server.merge_preferences(preferences);
            }
        }
        ServerMessage::RecentCallsLoaded(server_id, calls) => {
            if let Some(server) = app.servers.get_mut(server_id) {
                server.recent_calls = Some(calls);
            }
            suggestions::refresh_suggestions(app);
            if let Some(call_id) = app.get_selected_call_id() {
                conversation::update_transcript(app, call_id);
            }
        }
        ServerMessage::SignedOut(server_id, outcome) => {
            connection::finish_sign_out(app, server_id, &outcome);
        }
    }
}
