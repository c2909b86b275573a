//! Converts the constructor calls of Python's `datetime` module to ISO 8601.

use std::fmt::Write;

/// Formats the arguments of `date`, `time` or `datetime` in ISO 8601, if the time zone is known.
pub(super) fn format_date_time(type_name: &str, arguments: &str) -> Option<String> {
    if !matches!(type_name, "date" | "time" | "datetime") {
        return None;
    }
    let (numbers, zone) = match arguments.split_once(", tzinfo=") {
        Some((numbers, zone)) => (numbers, format_offset(zone)?),
        None => (arguments, String::new()),
    };
    let numbers: Vec<u32> = numbers
        .split(',')
        .map(|number| number.trim_ascii().parse().ok())
        .collect::<Option<_>>()?;
    let mut text = String::new();
    let mut time = &numbers[..];
    if type_name != "time" {
        let ([year, month, day], rest) = numbers.split_first_chunk()?;
        write!(text, "{year:04}-{month:02}-{day:02}").ok()?;
        if type_name == "date" {
            return Some(text);
        }
        text.push('T');
        time = rest;
    }
    let [hour, minute, second, microsecond] =
        std::array::from_fn(|index| time.get(index).copied().unwrap_or(0));
    write!(text, "{hour:02}:{minute:02}:{second:02}").ok()?;
    if microsecond > 0 {
        write!(text, ".{microsecond:06}").ok()?;
    }
    Some(text + &zone)
}

fn format_offset(zone: &str) -> Option<String> {
    if zone.to_ascii_lowercase().contains("utc")
        && !zone.contains(|character: char| character.is_ascii_digit())
    {
        return Some("+00:00".into());
    }
    let get_argument = |keyword: &str| -> Option<i64> {
        let (_, value) = zone.split_once(keyword)?;
        value
            .split([',', ')'])
            .next()?
            .parse::<i32>()
            .ok()
            .map(i64::from)
    };
    let minutes = get_argument("days=").unwrap_or(0) * 24 * 60 + get_argument("seconds=")? / 60;
    let sign = if minutes < 0 { '-' } else { '+' };
    Some(format!(
        "{sign}{:02}:{:02}",
        minutes.abs() / 60,
        minutes.abs() % 60
    ))
}
