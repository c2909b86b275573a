//! Formats counts, sizes, times and errors for display.

use std::{error::Error, iter, time::Duration};

/// Formats `1234567` as `1,234,567`.
pub fn format_number(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// Formats a count with a noun that has a regular plural: `1 row`, `2,000 rows`.
pub fn format_count(count: usize, noun: &str) -> String {
    let plural_suffix = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural_suffix}", format_number(count))
}

pub fn format_bytes(byte_count: usize) -> String {
    indicatif::DecimalBytes(byte_count as u64).to_string()
}

pub fn format_duration(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        1..10 => format!("{:.1} s", duration.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Formats `timestamp` in the local time zone, with a resolution of one second.
pub fn format_local_time(timestamp: jiff::Timestamp) -> String {
    jiff::tz::TimeZone::system()
        .to_datetime(timestamp)
        .strftime("%F %T")
        .to_string()
}

/// Joins the messages of `error` and its sources, omitting those that an outer message includes.
pub fn format_error_chain(error: &(dyn Error + 'static)) -> String {
    let mut messages: Vec<String> = iter::successors(Some(error), |&error| error.source())
        .map(ToString::to_string)
        .collect();
    messages.dedup_by(|source, outer| outer.contains(source.as_str()));
    messages.join(": ")
}
