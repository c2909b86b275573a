//! The topics, companies and people of the fictional organization.

use serde_json::{Value, json};

use super::tool::{MockToolResult, build_failure};

pub(super) const PRIORITIES: [(&str, i64); 5] = [
    ("very_low", -100),
    ("low", -50),
    ("default", 0),
    ("high", 50),
    ("very_high", 100),
];

const SUBJECTS: [&str; 5] = [
    "Slow exports",
    "Single sign-on",
    "Invoice layout",
    "Dark theme",
    "Webhook retries",
];

const COMPANIES: [(u64, &str); 6] = [
    (1001, "Quillfern"),
    (1002, "Quillfern Labs"),
    (1003, "Brambleworth"),
    (1004, "Velmora Kites"),
    (1005, "Tinwhistle Freight"),
    // 2^53 + 1, which a conversion to f64 would change.
    (9_007_199_254_740_993, "Longnumber Mills"),
];

pub(super) fn format_topic_id(number: usize) -> String {
    format!("70b1c000-0000-4000-8000-{number:012}")
}

pub(super) struct RecordTable {
    pub noun: &'static str,
    /// The default columns of a search. The first is the ID.
    pub columns: &'static [&'static str],
    pub records: Vec<Value>,
}

impl RecordTable {
    pub(super) fn find_index(&self, id: &str) -> MockToolResult<usize> {
        let has_id = |record: &Value| record[self.columns[0]].to_string().trim_matches('"') == id;
        self.records
            .iter()
            .position(has_id)
            .ok_or_else(|| build_failure(self.format_not_found(id)))
    }

    pub(super) fn get_record_mut(&mut self, id: &str) -> MockToolResult<&mut Value> {
        self.find_index(id)
            .map(|position| &mut self.records[position])
    }

    pub(super) fn remove_record(&mut self, id: &str) -> MockToolResult {
        self.find_index(id)
            .map(|position| self.records.remove(position))
    }

    pub(super) fn format_not_found(&self, id: &str) -> String {
        format!("Not found: no {} has the ID {id}.", self.noun)
    }
}

pub(super) struct ModemData {
    pub topics: RecordTable,
    pub companies: RecordTable,
    pub people: RecordTable,
    pub created_company_count: u64,
}

impl ModemData {
    pub(super) fn find_record(&self, id: &str) -> Option<Value> {
        let tables = [&self.topics, &self.companies, &self.people];
        tables
            .into_iter()
            .find_map(|table| Some(table.records[table.find_index(id).ok()?].clone()))
    }
}

impl Default for ModemData {
    fn default() -> Self {
        let companies = COMPANIES.iter().map(|(id, name)| {
            build_company(
                *id,
                name,
                &format!("{}.example.com", name.to_lowercase().replace(' ', "-")),
            )
        });
        Self {
            topics: RecordTable {
                noun: "topic",
                columns: &["topic_id", "title", "priority", "feedback_count"],
                records: (1..=250).map(build_topic).collect(),
            },
            companies: RecordTable {
                noun: "company",
                columns: &["company_id", "name", "domain"],
                records: companies.collect(),
            },
            people: RecordTable {
                noun: "person",
                columns: &["person_id", "display_name", "email"],
                records: (1..=60).map(build_person).collect(),
            },
            created_company_count: 0,
        }
    }
}

fn build_topic(number: usize) -> Value {
    json!({
        "topic_id": format_topic_id(number),
        "title": format!("Topic {number:03}: {}", SUBJECTS[(number - 1) % SUBJECTS.len()]),
        "priority": PRIORITIES[(number - 1) % PRIORITIES.len()].1,
        "feedback_count": 251 - number,
        "lifecycle_state": "open",
        "archived": false,
    })
}

pub(super) fn build_company(id: u64, name: &str, domain: &str) -> Value {
    json!({ "company_id": id, "name": name, "domain": domain, "is_vip": false })
}

fn build_person(number: usize) -> Value {
    let company_ids = if number == 1 {
        vec![COMPANIES[0].0.to_string()]
    } else {
        Vec::new()
    };
    json!({
        "person_id": (2000 + number).to_string(),
        "display_name": format!("Person {number:02}"),
        "email": format!("person{number:02}@example.com"),
        "is_vip": false,
        "company_ids": company_ids,
    })
}
