//! Redaction hides credentials in output and in history, and changes nothing that is sent.

mod history;
mod output;
mod requests;

const SECRET: &str = "CANARY-71c0ffee";
/// The part of each test secret that no escaping or case folding changes.
const SECRET_SUFFIX: &str = "71c0ffee";
