//! Modem's write tools, which change the data and may partially succeed.

use serde_json::{Value, json};

use super::data::{PRIORITIES, RecordTable, build_company};
use super::tool::{JsonFields, MockToolResult, build_failure, build_json_result, require_rule};

const CREATED_COMPANY_ID_BASE: u64 = 5000;

pub(super) fn update_topic(topics: &mut RecordTable, arguments: &Value) -> MockToolResult {
    let changes = extract_changes(arguments, "topicId")?;
    apply_changes(
        topics.get_record_mut(arguments.get_string("topicId"))?,
        &changes,
    );
    Ok(build_json_result(
        json!({ "success": true, "topicId": arguments["topicId"] }),
    ))
}

pub(super) fn bulk_update_topics(topics: &mut RecordTable, arguments: &Value) -> MockToolResult {
    let changes = extract_changes(arguments, "topicIds")?;
    let mut updated_ids = Vec::new();
    for id in arguments.get_strings("topicIds") {
        if !updated_ids.contains(&id)
            && let Ok(topic) = topics.get_record_mut(id)
        {
            apply_changes(topic, &changes);
            updated_ids.push(id);
        }
    }
    Ok(build_json_result(
        json!({ "updatedCount": updated_ids.len(), "updatedTopicIds": updated_ids }),
    ))
}

pub(super) fn merge_topics(topics: &mut RecordTable, arguments: &Value) -> MockToolResult {
    let target = arguments.get_string("targetTopicId");
    let sources = arguments.get_strings("sourceTopicIds");
    let source_ids = find_merge_sources(topics, target, sources)?;
    if let Some(id) = source_ids.iter().find(|id| {
        topics
            .get_record_mut(id)
            .is_ok_and(|topic| topic.is_flag_set("archived"))
    }) {
        return Err(build_failure(format!(
            "Topic {id} is archived, so nothing was merged."
        )));
    }
    let mut feedback_count = topics
        .get_record_mut(target)?
        .get_count("feedback_count")
        .unwrap_or_default();
    for id in &source_ids {
        let source = topics.get_record_mut(id)?;
        feedback_count += source.get_count("feedback_count").unwrap_or_default();
        apply_changes(
            source,
            &json!({ "archived": true, "mergedInto": target, "feedbackCount": 0 }),
        );
    }
    topics.get_record_mut(target)?["feedback_count"] = json!(feedback_count);
    Ok(build_json_result(
        json!({ "mergedCount": source_ids.len(), "targetTopicId": target }),
    ))
}

pub(super) fn create_companies(
    companies: &mut RecordTable,
    created_count: &mut u64,
    arguments: &Value,
) -> Value {
    write_and_report_items(
        arguments.get_list("companies"),
        &["name", "domain"],
        |item| {
            let domain = item.get_string("domain");
            if companies
                .records
                .iter()
                .any(|company| company.get_string("domain").eq_ignore_ascii_case(domain))
            {
                return Err(format!("Another company already has the domain {domain}."));
            }
            *created_count += 1;
            let id = CREATED_COMPANY_ID_BASE + *created_count;
            companies
                .records
                .push(build_company(id, item.get_string("name"), domain));
            Ok(json!({ "id": id.to_string() }))
        },
    )
}

pub(super) fn update_records(table: &mut RecordTable, items: &[Value], id_field: &str) -> Value {
    write_and_report_items(items, &[id_field], |item| {
        let id = item.get_string(id_field);
        let Ok(record) = table.get_record_mut(id) else {
            return Err(table.format_not_found(id));
        };
        apply_changes(record, &item.omit_fields(&[id_field]));
        Ok(json!({ "id": id }))
    })
}

pub(super) fn merge_companies(
    companies: &mut RecordTable,
    people: &mut RecordTable,
    arguments: &Value,
) -> MockToolResult {
    let target = arguments.get_string("targetCompanyId");
    let merged_ids =
        find_merge_sources(companies, target, arguments.get_strings("sourceCompanyIds"))?;
    for id in &merged_ids {
        companies.remove_record(id)?;
        for person in &mut people.records {
            if remove_from_company(person, id) {
                add_to_company(person, target);
            }
        }
    }
    Ok(build_json_result(
        json!({ "mergedCount": merged_ids.len() }),
    ))
}

pub(super) fn merge_people(people: &mut RecordTable, arguments: &Value) -> MockToolResult {
    let target = arguments.get_string("targetPersonId");
    let merged_ids = find_merge_sources(people, target, arguments.get_strings("sourcePersonIds"))?;
    for id in &merged_ids {
        for company in people.remove_record(id)?.get_strings("company_ids") {
            add_to_company(people.get_record_mut(target)?, company);
        }
    }
    Ok(build_json_result(
        json!({ "mergedCount": merged_ids.len() }),
    ))
}

pub(super) fn add_people_to_company(
    companies: &RecordTable,
    people: &mut RecordTable,
    arguments: &Value,
) -> MockToolResult {
    let company = arguments.get_string("companyId");
    companies.find_index(company)?;
    let mut added_count = 0;
    let mut skipped_count = 0;
    for id in arguments.get_strings("personIds") {
        match people
            .get_record_mut(id)
            .map(|person| add_to_company(person, company))
        {
            Ok(true) => added_count += 1,
            Ok(false) => skipped_count += 1,
            Err(_) => {}
        }
    }
    Ok(build_json_result(
        json!({ "addedCount": added_count, "skippedCount": skipped_count }),
    ))
}

/// Returns the distinct sources that exist, or an error if there are none.
fn find_merge_sources<'a>(
    table: &RecordTable,
    target: &str,
    mut sources: Vec<&'a str>,
) -> MockToolResult<Vec<&'a str>> {
    require_rule(
        !sources.contains(&target),
        "Invalid arguments: the target is among the sources.",
    )?;
    table.find_index(target)?;
    sources.sort_unstable();
    sources.dedup();
    sources.retain(|id| table.find_index(id).is_ok());
    if sources.is_empty() {
        Err(build_failure("Not found: none of the sources exists."))
    } else {
        Ok(sources)
    }
}

/// Returns whether the person is new to the company.
fn add_to_company(person: &mut Value, company: &str) -> bool {
    let was_member = remove_from_company(person, company);
    get_company_ids_mut(person).push(json!(company));
    !was_member
}

/// Returns whether the person was in the company.
fn remove_from_company(person: &mut Value, company: &str) -> bool {
    get_company_ids_mut(person)
        .extract_if(.., |id| id == company)
        .count()
        > 0
}

fn get_company_ids_mut(person: &mut Value) -> &mut Vec<Value> {
    person["company_ids"]
        .as_array_mut()
        .expect("every person has a list of companies")
}

fn write_and_report_items(
    items: &[Value],
    echoed_fields: &[&str],
    mut write: impl FnMut(&Value) -> Result<Value, String>,
) -> Value {
    let results = items.iter().map(|item| {
        let mut item_result = item.select_fields(echoed_fields);
        let outcome = write(item);
        item_result["success"] = json!(outcome.is_ok());
        match outcome {
            Ok(data) => item_result["data"] = data,
            Err(error) => item_result["error"] = json!(error),
        }
        item_result
    });
    build_json_result(json!({ "results": results.collect::<Value>() }))
}

fn extract_changes(arguments: &Value, id_field: &str) -> MockToolResult {
    let changes = arguments.omit_fields(&[id_field]);
    require_rule(
        !changes.get_field_names().is_empty(),
        "Invalid arguments: name at least one field to change.",
    )?;
    Ok(changes)
}

fn apply_changes(record: &mut Value, changes: &Value) {
    for name in changes.get_field_names() {
        let value = &changes[name];
        match name {
            "priority" => {
                let priority = PRIORITIES
                    .iter()
                    .find(|(priority_name, _)| value == priority_name);
                record[name] = json!(priority.map(|(_, number)| number));
            }
            "archivedReason" if !changes.is_flag_set("archived") => {}
            "primaryDomain" => record["domain"] = value.clone(),
            "primaryEmail" => record["email"] = value.clone(),
            "connections" => apply_changes(&mut record[name], value),
            _ => record[to_snake_case(name)] = value.clone(),
        }
    }
}

fn to_snake_case(name: &str) -> String {
    let mut snake_case_name = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() {
            snake_case_name.push('_');
        }
        snake_case_name.push(character.to_ascii_lowercase());
    }
    snake_case_name
}
