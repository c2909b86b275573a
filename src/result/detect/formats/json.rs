//! One JSON value inside other text: after an introduction, in a code fence, or between tags.

use super::literals::{collect_json_literals, copy_json, parse_main_literal};
use crate::result::detect::input::{Detection, Input};

pub(super) fn detect_json(input: Input<'_>) -> Option<Detection> {
    parse_main_literal(input, &collect_json_literals(input), copy_json)
}
