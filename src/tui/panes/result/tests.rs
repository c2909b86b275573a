use std::sync::Arc;

use serde_json::{Value, json};

use super::{ResultView, ViewMode};
use crate::{
    model::Json,
    result::{CallResult, Page, ParseOptions},
    tui::{action::Action, effect::Effect},
};

fn parse_page(result: Value) -> Arc<Page> {
    Arc::new(Page::parse(
        Json::from(result).to_shared(),
        &ParseOptions::default(),
    ))
}

fn build_table_page(ids: &[u32]) -> Arc<Page> {
    let rows: Vec<Value> = ids
        .iter()
        .map(|id| json!({"id": id, "name": format!("n{id}")}))
        .collect();
    parse_page(json!({"structuredContent": {"items": rows}}))
}

fn build_table_result(ids: &[u32]) -> CallResult {
    CallResult::from_iter([build_table_page(ids)])
}

fn run_jobs(view: &mut ResultView, result: &CallResult) {
    while let Some(job) = view.take_job(result) {
        view.apply_job_output(job.run(), result);
    }
}

fn apply_actions(view: &mut ResultView, actions: &[Action], result: &CallResult) {
    run_jobs(view, result);
    for action in actions {
        view.handle_action(*action, result);
        run_jobs(view, result);
    }
}

fn build_view(actions: &[Action], result: &CallResult) -> ResultView {
    let mut view = ResultView::new(Arc::default());
    apply_actions(&mut view, actions, result);
    view
}

fn get_selected_values(view: &ResultView, result: &CallResult) -> String {
    Json::Array(view.get_selection(result).unwrap().values).to_string()
}

#[test]
fn release_drops_every_reference_to_the_pages() {
    let result = build_table_result(&[3, 1, 2]);
    let actions = [
        Action::Sort,
        Action::MarkRow,
        Action::CycleView,
        Action::CycleView,
    ];
    let mut view = build_view(&actions, &result);
    let page = Arc::downgrade(&result.pages[0]);
    let rows = Arc::downgrade(&result.pages[0].tables[0]);
    view.release_result();
    drop(result);
    assert!(page.upgrade().is_none() && rows.upgrade().is_none());
    assert!(view.cache.content_views.is_empty());
}

#[test]
fn reload_restores_cursor_marks_sort_and_filter() {
    let ids = [30, 10, 5, 40, 20];
    let result = build_table_result(&ids);
    let mut view = build_view(&[], &result);
    view.set_filter("id>5", &result);
    apply_actions(
        &mut view,
        &[Action::Sort, Action::MarkRow, Action::Down],
        &result,
    );
    let position = view.format_position(&result);
    view.release_result();

    let reloaded = build_table_result(&ids);
    run_jobs(&mut view, &reloaded);
    assert_eq!(view.format_position(&reloaded), position);
    assert_eq!(get_selected_values(&view, &reloaded), "[10]");
    apply_actions(&mut view, &[Action::MarkAll], &reloaded);
    assert_eq!(get_selected_values(&view, &reloaded), "[30]");
}

#[test]
fn reload_of_different_rows_clears_the_marks() {
    for reloaded_ids in [&[7, 8, 9][..], &[1]] {
        let mut view = build_view(
            &[Action::Bottom, Action::MarkRow],
            &build_table_result(&[1, 2, 3]),
        );
        view.release_result();
        let reloaded = build_table_result(reloaded_ids);
        run_jobs(&mut view, &reloaded);
        assert_eq!(view.table_views[0].get_marked_count(), 0);
    }
}

#[test]
fn reload_restores_the_mode_and_the_tree_cursor() {
    let result = build_table_result(&[1, 2]);
    let mut view = build_view(&[Action::CycleView, Action::Bottom], &result);
    assert_eq!(view.format_position(&result), "tree .items[1].name");
    view.release_result();

    let reloaded = build_table_result(&[1, 2]);
    run_jobs(&mut view, &reloaded);
    assert_eq!(view.get_mode(), ViewMode::Tree);
    assert_eq!(view.format_position(&reloaded), "tree .items[1].name");
}

#[test]
fn appended_page_leaves_the_cursor_on_its_row() {
    let mut result = build_table_result(&[20, 40]);
    let mut view = build_view(&[Action::Sort, Action::Down], &result);
    result.push_page(build_table_page(&[10, 30]));
    run_jobs(&mut view, &result);
    assert_eq!(get_selected_values(&view, &result), "[40]");
    assert_eq!(view.format_position(&result), "row 4/4 · column 1/2");
}

#[test]
fn replaced_page_retains_only_the_marks_of_unchanged_rows() {
    let mut view = build_view(&[Action::MarkAll], &build_table_result(&[1, 2, 3]));
    let result = build_table_result(&[1, 9]);
    assert!(view.get_table_view(&result).is_none());
    view.sync_result(&result);
    assert_eq!(get_selected_values(&view, &result), "[1]");
}

#[test]
fn obsolete_job_output_is_discarded() {
    let result = build_table_result(&[3, 1, 2]);
    let mut view = build_view(&[], &result);
    view.handle_action(Action::Sort, &result);
    let output = view.take_job(&result).unwrap().run();
    assert!(view.should_defer_action(Action::MarkRow));

    let replacement = build_table_result(&[5, 4]);
    view.sync_result(&replacement);
    assert!(!view.is_waiting_for(&output));
    view.apply_job_output(output, &replacement);
    apply_actions(&mut view, &[Action::MarkAll], &replacement);
    assert_eq!(get_selected_values(&view, &replacement), "[4,5]");
}

#[test]
fn open_reads_a_resource_only_in_a_table_of_resource_links() {
    let open_first_row = |page: Value| {
        let result = CallResult::from_iter([parse_page(page)]);
        let mut view = build_view(&[], &result);
        assert_eq!(view.get_mode(), ViewMode::Table);
        view.handle_action(Action::Open, &result)
    };
    let links = json!([
        {"type": "resource_link", "uri": "demo://a", "name": "a"},
        {"type": "resource_link", "uri": "demo://b", "name": "b"},
    ]);
    let effect = open_first_row(json!({"content": links}));
    assert!(matches!(effect, Effect::ReadResource(uri) if uri == "demo://a"));
    let effect = open_first_row(json!({"structuredContent": {"links": links}}));
    assert!(matches!(effect, Effect::Inspect(..)));
}

#[test]
fn next_table_action_returns_to_the_table_from_another_mode() {
    let result = build_table_result(&[1, 2]);
    let mut view = build_view(&[Action::CycleView], &result);
    assert!(view.get_hints(&result).contains(&Action::NextTable));
    view.handle_action(Action::NextTable, &result);
    assert_eq!(view.get_mode(), ViewMode::Table);
    assert!(!view.get_hints(&result).contains(&Action::NextTable));
}
