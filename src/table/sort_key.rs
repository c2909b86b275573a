//! The ordering of cells: numbers, then timestamps, then text, then empty cells.

use std::{borrow::Cow, cmp::Ordering};

use crate::model::{
    JsonRef,
    json::{compare_numbers, is_number},
};

/// Returns the text of a cell, or `None` for null and for a missing cell.
pub(super) fn get_cell_text(cell: Option<JsonRef<'_>>) -> Option<Cow<'_, str>> {
    cell.filter(|cell| !cell.is_null()).map(JsonRef::to_text)
}

pub(super) enum SortKey<'a> {
    /// The nearest float, and the exact digits that break ties between large numbers.
    Number(f64, Cow<'a, str>),
    Time(jiff::Timestamp),
    /// Lowercase text.
    Text(Cow<'a, str>),
    Empty,
}

impl<'a> SortKey<'a> {
    pub(super) fn from_cell(cell: Option<JsonRef<'a>>) -> Self {
        get_cell_text(cell).map_or(Self::Empty, Self::from_text)
    }

    pub(super) fn from_text(text: Cow<'a, str>) -> Self {
        if text.is_empty() {
            Self::Empty
        } else if is_number(&text) {
            // Adding zero turns -0.0 into 0.0.
            Self::Number(text.parse::<f64>().unwrap_or_default() + 0.0, text)
        } else if let Some(time) = parse_timestamp(&text) {
            Self::Time(time)
        } else if text.contains(char::is_uppercase) {
            Self::Text(text.to_lowercase().into())
        } else {
            Self::Text(text)
        }
    }

    pub(super) fn get_type_rank(&self) -> u8 {
        match self {
            Self::Number(..) => 0,
            Self::Time(_) => 1,
            Self::Text(_) => 2,
            Self::Empty => 3,
        }
    }

    pub(super) fn as_text_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// Returns an integer whose order never contradicts [`Self::compare`] for keys of one type.
    pub(super) fn get_sort_prefix(&self, common_prefix_length: usize) -> u64 {
        const SIGN_BIT: u64 = 1 << 63;
        match self {
            Self::Number(number, _) if number.is_sign_negative() => !number.to_bits(),
            Self::Number(number, _) => number.to_bits() | SIGN_BIT,
            Self::Time(time) => time.as_microsecond().cast_unsigned() ^ SIGN_BIT,
            Self::Text(text) => {
                let suffix = &text.as_bytes()[common_prefix_length..];
                u64::from_be_bytes(std::array::from_fn(|index| {
                    suffix.get(index).copied().unwrap_or(0)
                }))
            }
            Self::Empty => 0,
        }
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        const MAX_EXACT_FLOAT: f64 = 9e15;
        match (self, other) {
            (Self::Number(left, left_digits), Self::Number(right, right_digits)) => {
                match left.total_cmp(right) {
                    Ordering::Equal if left.abs() > MAX_EXACT_FLOAT => {
                        compare_numbers(left_digits, right_digits)
                    }
                    ordering => ordering,
                }
            }
            (Self::Time(left), Self::Time(right)) => left.cmp(right),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            _ => self.get_type_rank().cmp(&other.get_type_rank()),
        }
    }
}

/// Parses an ISO 8601 or RFC 2822 date. One without a time zone is read as UTC.
fn parse_timestamp(text: &str) -> Option<jiff::Timestamp> {
    match text.as_bytes() {
        [_, _, _, b',', ..] => Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp()),
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', ..] => match text.parse() {
            Ok(timestamp) => Some(timestamp),
            Err(_) => jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok(),
        },
        _ => None,
    }
}
