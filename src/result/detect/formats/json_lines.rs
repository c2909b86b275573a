//! A sequence of JSON objects: one per line, per content block, or per numbered paragraph.

use super::literals::{collect_json_literals, copy_json, parse_object_sequence};
use crate::result::detect::input::{Detection, Input};

pub(super) fn detect_json_lines(input: Input<'_>) -> Option<Detection> {
    parse_object_sequence(input, &collect_json_literals(input), copy_json)
}
