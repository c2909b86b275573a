//! The deterministic sample data of the demo server.

use serde::Serialize;

const TICKET_COUNT: u64 = 1200;
const AREAS: [&str; 8] = [
    "Billing page",
    "Billing export",
    "Search",
    "Sign-in",
    "Dashboard",
    "Mobile app",
    "Webhook",
    "Import",
];
const SYMPTOMS: [&str; 7] = [
    "is slow",
    "times out",
    "shows wrong totals",
    "ignores time zones",
    "drops accents",
    "fails on retry",
    "needs dark mode",
];
const COMPANIES: [&str; 6] = [
    "Quillfern",
    "Tinwhistle",
    "Mossgate",
    "Larkspur Labs",
    "Oxbow",
    "Pennywort",
];

/// Repeated values are generated more often.
const PRIORITIES: [&str; 5] = ["low", "normal", "normal", "high", "urgent"];
const STATES: [&str; 3] = ["open", "open", "done"];
/// 2^64 divided by the golden ratio, the multiplier of Fibonacci hashing.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// An odd number, so that multiplication modulo 2^16 gives each ticket a distinct id.
const ID_MULTIPLIER: u64 = 40_503;

#[derive(Clone, Serialize)]
pub(super) struct Ticket {
    #[serde(rename = "id")]
    pub id: String,
    #[serde(rename = "title")]
    pub title: String,
    #[serde(rename = "priority")]
    pub priority: String,
    #[serde(rename = "state")]
    pub state: String,
    #[serde(rename = "votes")]
    pub votes: u64,
    #[serde(rename = "company")]
    pub company: String,
    #[serde(rename = "opened")]
    pub opened: String,
}

impl Ticket {
    /// Generates a ticket, taking each field from different bits of the hash of `index`.
    pub(super) fn from_index(index: u64) -> Self {
        let number = index + 1;
        let hash = number.wrapping_mul(HASH_MULTIPLIER);
        let area = select_option(&AREAS, hash >> 40);
        let symptom = select_option(&SYMPTOMS, hash >> 24);
        let month = (hash >> 36) % 12 + 1;
        let day = (hash >> 44) % 28 + 1;
        Self {
            id: format!("t-{:04x}", number * ID_MULTIPLIER % (1 << 16)),
            title: format!("{area} {symptom}"),
            priority: select_option(&PRIORITIES, hash >> 32).into(),
            state: select_option(&STATES, hash >> 48).into(),
            votes: (hash >> 20) % 19 * ((hash >> 28) % 13),
            company: select_option(&COMPANIES, hash >> 52).into(),
            opened: format!("2026-{month:02}-{day:02}"),
        }
    }
}

fn select_option(options: &[&'static str], hash: u64) -> &'static str {
    let index = usize::try_from(hash % options.len() as u64).expect("it is less than a length");
    options[index]
}

pub(super) fn generate_tickets() -> Vec<Ticket> {
    (0..TICKET_COUNT).map(Ticket::from_index).collect()
}
