//! One detector per text format. Each runs in linear time, and gives up within the head of a text
//! that is not in its format.

mod boxed;
mod columns;
mod delimited;
mod json;
mod json_lines;
mod lines;
mod literals;
mod markdown;
mod python;
mod records;
mod row_writer;
mod toon;
mod xml;
mod yaml;

use super::input::{Detection, Input};
use crate::result::options::TextFormat;

pub(super) type Detector = fn(Input<'_>) -> Option<Detection>;

/// The detectors, from the most to the least distinctive syntax.
pub(super) const DETECTORS: [(TextFormat, Detector); 13] = [
    (TextFormat::JsonLines, json_lines::detect_json_lines),
    (TextFormat::Json, json::detect_json),
    (TextFormat::Python, python::detect_python),
    (TextFormat::Toon, toon::detect_toon),
    (TextFormat::Xml, xml::detect_xml),
    (TextFormat::Box, boxed::detect_boxed_table),
    (TextFormat::Markdown, markdown::detect_markdown_table),
    (TextFormat::Yaml, yaml::detect_yaml),
    (TextFormat::Csv, delimited::detect_csv),
    (TextFormat::Tsv, delimited::detect_tsv),
    (TextFormat::Columns, columns::detect_aligned_columns),
    (TextFormat::Records, records::detect_records),
    (TextFormat::Lines, lines::detect_item_lines),
];
