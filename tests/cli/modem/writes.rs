//! The Modem profile's argument checks and write rules, against the mock server.

use serde_json::{Value, json};

use super::format_topic_ids;
use crate::{
    cli::fixture::{get_column_values, start_modem},
    support::mock_servers::InjectedFault,
};

#[test]

fn documented_rules_and_limits_are_checked_before_sending() {
    let fixture = start_modem();
    let topic_id = format_topic_ids([1]);
    let format_items = |count: usize, item: Value| format!("'{}'", json!(vec![item; count]));
    for (command, expected_message) in [
        ("search_modem".into(), "at least one of question, cursor"),
        ("search_modem question=q limit=101".into(), "limit"),
        (
            format!("search_modem question={}", "q".repeat(2001)),
            "question",
        ),
        (
            format!(
                "search_modem question=q columns:={}",
                format_items(25, json!({"name": "a", "type": "json"}))
            ),
            "columns",
        ),
        ("modem_docs".into(), "exactly one"),
        ("modem_docs query=a page=b".into(), "exactly one"),
        (
            format!("modem_agent_invoke prompt={}", "p".repeat(50_001)),
            "prompt",
        ),
        (format!("update_topic topicId={topic_id}"), "at least one"),
        (
            format!("update_topic topicId={topic_id} lifecycleState=unknown"),
            "lifecycleState",
        ),
        (
            format!(
                "update_topic topicId={topic_id} keywords:={}",
                format_items(21, json!("k"))
            ),
            "keywords",
        ),
        (
            format!("bulk_update_topics topicIds={topic_id}"),
            "at least one",
        ),
        (
            format!(
                "bulk_update_topics archived=true topicIds={}",
                format_topic_ids(1..=101)
            ),
            "topicIds",
        ),
        (
            format!(
                "merge_topics targetTopicId={topic_id} sourceTopicIds={}",
                format_topic_ids(2..=52)
            ),
            "sourceTopicIds",
        ),
        (
            format!(
                "merge_topics targetTopicId={topic_id} sourceTopicIds={}",
                format_topic_ids([2, 1])
            ),
            "must not be among",
        ),
        (
            "merge_companies targetCompanyId=1001 sourceCompanyIds=1001".into(),
            "must not be among",
        ),
        (
            "merge_people targetPersonId=2001 sourcePersonIds=2002,2001".into(),
            "must not be among",
        ),
        (
            format!(
                "create_companies companies:={}",
                format_items(51, json!({"name": "a", "domain": "a.io"}))
            ),
            "companies",
        ),
        (
            format!(
                "update_companies companies:={}",
                format_items(51, json!({"companyId": "1", "isVip": true}))
            ),
            "companies",
        ),
        (
            format!(
                "update_people people:={}",
                format_items(51, json!({"personId": "1", "isVip": true}))
            ),
            "people",
        ),
    ] {
        fixture
            .call_tool(&format!("{command} --yes"))
            .assert_exit_code(2)
            .assert_stderr_contains(expected_message);
    }
    assert_eq!(fixture.server.get_calls(), []);
}

#[test]
fn updates_and_merges_need_confirmation_and_print_a_warning() {
    let fixture = start_modem();
    let topic_id = format_topic_ids([1]);
    let merge = fixture
        .call_tool("merge_companies targetCompanyId=1001 sourceCompanyIds=1002")
        .assert_exit_code(2);
    merge
        .assert_stderr_contains("Company 1001 is kept")
        .assert_stderr_contains("cannot be undone")
        .assert_stderr_contains("--yes");
    fixture
        .call_tool(&format!("update_topic topicId={topic_id} keywords=a,b"))
        .assert_exit_code(2)
        .assert_stderr_contains("keyword list is replaced");
    assert_eq!(fixture.server.get_calls(), []);
    let tool_list = fixture
        .run_command("tools s -f csv")
        .assert_exit_code(0)
        .stdout;
    let destructive_tools = tool_list
        .lines()
        .filter_map(|command| Some(command.split_once(",destructive,")?.0));
    let expected = "update_topic bulk_update_topics merge_topics update_companies merge_companies update_people merge_people";
    assert_eq!(destructive_tools.collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn search_ids_are_accepted_by_a_bulk_update() {
    let fixture = start_modem();
    let ids = get_column_values(
        &fixture
            .call_tool("search_modem question=topics limit=3 -f json")
            .parse_json(),
        "topic_id",
    );
    fixture
        .call_tool(&format!(
            "bulk_update_topics 'topicIds:={ids}' archived=true archivedReason=old -y"
        ))
        .assert_exit_code(0);
    assert_eq!(
        fixture.server.find_record(&format_topic_ids([3])).unwrap()["archived_reason"],
        "old"
    );
    fixture
        .call_tool(&format!(
            "merge_topics targetTopicId={} sourceTopicIds={} -y",
            format_topic_ids([9]),
            format_topic_ids([3])
        ))
        .assert_exit_code(1);
}

#[test]
fn long_numeric_id_keeps_its_digits_from_search_to_merge() {
    let fixture = start_modem();
    let search_csv = fixture
        .call_tool("search_modem question=companies -f csv")
        .stdout;
    let id = search_csv
        .lines()
        .last()
        .unwrap()
        .split(',')
        .next()
        .unwrap();
    fixture
        .call_tool(&format!(
            "merge_companies targetCompanyId=1001 sourceCompanyIds={id} -y"
        ))
        .assert_exit_code(0);
    assert_eq!(
        fixture.server.get_calls_to("merge_companies")[0]["sourceCompanyIds"],
        json!(["9007199254740993"])
    );
}

#[test]
fn partial_write_offers_to_resend_the_failed_items() {
    let fixture = start_modem();
    let missing_topic_id = format_topic_ids([999]);
    let duplicate_company = json!({"name": "Q", "domain": "quillfern.example.com"});
    let new_company = json!({"name": "N", "domain": "n.io"});
    let missing_company = json!({"companyId": "7", "isVip": true});
    let missing_person = json!({"personId": "7", "isVip": true});
    for (tool, mut arguments, list_argument, sent_items, expected_message) in [
        (
            "bulk_update_topics",
            json!({"priority": "high"}),
            "topicIds",
            json!([format_topic_ids([1]), missing_topic_id]),
            "1, of 2",
        ),
        (
            "merge_companies",
            json!({"targetCompanyId": "1001"}),
            "sourceCompanyIds",
            json!(["1002", "7"]),
            "1, of 2",
        ),
        (
            "merge_people",
            json!({"targetPersonId": "2001"}),
            "sourcePersonIds",
            json!(["2002", "7"]),
            "1, of 2",
        ),
        (
            "create_companies",
            json!({}),
            "companies",
            json!([new_company, duplicate_company]),
            "1 of 2 items failed",
        ),
        (
            "update_companies",
            json!({}),
            "companies",
            json!([{"companyId": "1003", "isVip": true}, missing_company]),
            "1 of 2 items failed",
        ),
        (
            "update_people",
            json!({}),
            "people",
            json!([{"personId": "2003", "isVip": true}, missing_person]),
            "1 of 2 items failed",
        ),
    ] {
        arguments[list_argument] = sent_items.clone();
        let output = fixture
            .call_tool(&format!("{tool} --args '{arguments}' -y"))
            .assert_exit_code(4)
            .assert_stderr_contains(expected_message);
        assert_eq!(fixture.server.get_calls_to(tool).len(), 1);
        fixture.run_suggested_command(&output, "send 1 item again", "-y");
        arguments[list_argument] = json!([sent_items[1]]);
        assert_eq!(fixture.server.get_calls_to(tool)[1], arguments);
    }
    let merge = format!(
        "merge_topics targetTopicId={} sourceTopicIds={} -y",
        format_topic_ids([1]),
        format_topic_ids([2, 999])
    );
    fixture
        .call_tool(&merge)
        .assert_exit_code(4)
        .assert_stderr_contains("does not say which");
}

#[test]
fn write_is_partial_for_uncounted_items_but_not_for_skipped_ones() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("add_people_to_company companyId=1001 personIds=2001,2002 -f json")
        .assert_exit_code(0);
    assert_eq!(
        output.parse_json(),
        json!({"addedCount": 1, "skippedCount": 1})
    );
    fixture
        .call_tool("add_people_to_company companyId=1001 personIds=2001,7")
        .assert_exit_code(4)
        .assert_stderr_contains("0 with 1 skipped, of 2");
}

#[test]
fn write_with_a_lost_response_is_not_resent() {
    let fixture = start_modem();
    fixture
        .server
        .inject_fault("merge_people", InjectedFault::DisconnectAfter);
    fixture
        .call_tool("merge_people targetPersonId=2001 sourcePersonIds=2002 -y")
        .assert_exit_code(3)
        .assert_stderr_contains("outcome unknown");
    assert_eq!(fixture.server.get_calls().len(), 1);
    assert_eq!(fixture.get_history()[0]["status"], "unknown");
}

#[test]
fn update_that_changes_nothing_is_rejected_before_sending() {
    let fixture = start_modem();
    let topic_id = format_topic_ids([1]);
    for command in [
        format!("update_topic topicId={topic_id} archivedReason=old"),
        format!("bulk_update_topics topicIds={topic_id} archivedReason=old"),
        r#"update_people 'people:=[{"personId":"2001"}]'"#.into(),
        r#"update_companies 'companies:=[{"companyId":"1001"}]'"#.into(),
    ] {
        fixture
            .call_tool(&format!("{command} --yes"))
            .assert_exit_code(2)
            .assert_stderr_contains("at least one");
    }
    assert_eq!(fixture.server.get_calls(), []);
}

#[test]
fn repeated_topic_id_is_not_a_partial_write() {
    let fixture = start_modem();
    for (numbers, exit_code) in [([1, 1, 2], 0), ([1, 1, 999], 4)] {
        let topic_ids = format_topic_ids(numbers);
        fixture
            .call_tool(&format!(
                "bulk_update_topics topicIds={topic_ids} priority=low -y"
            ))
            .assert_exit_code(exit_code);
    }
}
