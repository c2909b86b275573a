//! A YAML list of mappings, alone or under a key.

mod simple;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use saphyr_parser::{Event, Parser, ScalarStyle};

use self::simple::parse_simple_yaml;
use crate::{
    model::{
        SharedJson,
        json::{is_number, write_quoted_string},
    },
    result::detect::input::{Coverage, Detection, Input, Line, Lines},
};

const MAX_DEPTH: usize = 64;
/// Aliases may expand a document to this many times its size, plus [`MIN_EXPANSION_BYTES`].
const MAX_EXPANSION_FACTOR: usize = 4;
const MIN_EXPANSION_BYTES: usize = 64 << 10;

pub(super) fn detect_yaml(input: Input<'_>) -> Option<Detection> {
    if !input.is_expected() && !has_list_of_mappings(input) {
        return None;
    }
    let range = find_document(input)?;
    let source = &input.text[range.clone()];
    let json = convert_with_fast_path(source)
        .or_else(|| convert_with_parser(source, input.is_forced()))?;
    let value = SharedJson::parse(json).ok()?;
    // Comments are in no row, so they stay in the surrounding text.
    let mut coverage = Coverage::default();
    let mut start = range.start;
    for offset in memchr::memmem::find_iter(source.as_bytes(), b"\n#") {
        let comment = Lines::new(input.text, range.start + offset + 1).next()?;
        coverage.add_range(input.text, start..comment.start);
        start = comment.end;
    }
    coverage.add_range(input.text, start..range.end);
    Some(Detection::from_value(value, coverage))
}

fn convert_with_fast_path(source: &str) -> Option<String> {
    let mut converter = YamlConverter::new(source);
    parse_simple_yaml(source, |event| converter.handle_event(event))?;
    converter.into_json()
}

fn convert_with_parser(source: &str, allows_comments: bool) -> Option<String> {
    let comment_positions = if allows_comments {
        HashSet::new()
    } else {
        find_comment_positions(source)
    };
    let mut converter = YamlConverter::new(source);
    for event in Parser::new_from_str(source) {
        let (event, span) = event.ok()?;
        // In text that only resembles YAML, `Fix #12` would lose its number as a comment.
        if matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..))
            && comment_positions.contains(&(span.end.line(), span.end.col()))
        {
            return None;
        }
        converter.handle_event(event)?;
    }
    converter.into_json()
}

/// Returns the one-based line and the column at which the text before each ` #` ends.
fn find_comment_positions(source: &str) -> HashSet<(usize, usize)> {
    let mut positions = HashSet::new();
    for (index, line) in source.lines().enumerate() {
        if let Some((before, _)) = line.split_once(" #") {
            positions.insert((index + 1, before.trim_ascii_end().chars().count()));
        }
    }
    positions
}

/// Returns whether `text` starts with `key:`, where the key is one word.
fn starts_with_key(text: &str) -> bool {
    let key_length = text
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-./\"".contains(byte))
        .count();
    let rest = &text[key_length..];
    key_length > 0 && (rest == ":" || rest.starts_with(": "))
}

fn is_mapping_item(line: Line<'_>) -> bool {
    let content = line.text.trim_ascii_start();
    content == "-"
        || content
            .strip_prefix("- ")
            .is_some_and(|item| starts_with_key(item) || item.starts_with('&'))
}

/// Returns whether an item has a second line. A list of single `- Label: value` lines is not YAML
/// data.
fn has_list_of_mappings(input: Input<'_>) -> bool {
    let lines = input.iter_head_lines();
    lines.clone().zip(lines.skip(1)).any(|(line, next)| {
        is_mapping_item(line)
            && next.get_indent() > line.get_indent()
            && starts_with_key(next.text.trim_ascii_start())
    })
}

/// Returns the range of the first block sequence, or of the block mapping that contains it.
fn find_document(input: Input<'_>) -> Option<Range<usize>> {
    let is_item = |line: Line<'_>| line.text == "-" || line.text.starts_with("- ");
    let mut mapping_start = None;
    let mut is_after_parent_key = false;
    let mut list_start = None;
    for line in input.iter_head_lines().filter(|line| !line.is_blank()) {
        if is_mapping_item(line) || input.is_expected() && is_item(line) {
            list_start = Some(line.start);
            mapping_start = mapping_start.filter(|_| is_after_parent_key);
            break;
        }
        if starts_with_key(line.text) {
            mapping_start.get_or_insert(line.start);
        } else if line.get_indent() == 0 && !is_item(line) {
            mapping_start = None;
        }
        is_after_parent_key = line.text.trim_ascii_end().ends_with(':');
    }
    let start = mapping_start.or(list_start)?;
    let is_outside = |line: &Line<'_>| {
        let is_entry = is_item(*line) || mapping_start.is_some() && starts_with_key(line.text);
        !(is_entry || line.is_blank() || line.text.starts_with([' ', '#']))
    };
    let mut end = start;
    for line in Lines::new(input.text, start).take_while(|line| !is_outside(line)) {
        // A markdown heading after the list is not a comment, and neither is what follows it YAML.
        if line.text.starts_with("##") {
            break;
        }
        if !line.is_blank() && !line.text.starts_with('#') {
            end = line.end;
        }
    }
    Some(start..end)
}

/// A collection that is being written.
struct Frame {
    is_mapping: bool,
    child_count: usize,
    anchor_id: usize,
    start_offset: usize,
}

struct YamlConverter {
    json: Vec<u8>,
    frames: Vec<Frame>,
    /// The JSON of each anchored node, as a range of `json`.
    anchors: HashMap<usize, Range<usize>>,
    max_json_bytes: usize,
}

impl YamlConverter {
    fn new(source: &str) -> Self {
        Self {
            json: Vec::with_capacity(source.len() * 3 / 2),
            frames: Vec::new(),
            anchors: HashMap::new(),
            max_json_bytes: source.len() * MAX_EXPANSION_FACTOR + MIN_EXPANSION_BYTES,
        }
    }

    fn into_json(mut self) -> Option<String> {
        self.json.shrink_to_fit();
        String::from_utf8(self.json).ok()
    }

    fn handle_event(&mut self, event: Event<'_>) -> Option<()> {
        match event {
            Event::Scalar(text, style, anchor_id, _) => {
                let is_plain = style == ScalarStyle::Plain;
                let is_key = self.begin_node();
                let start_offset = self.json.len();
                let json = if is_plain && !is_key {
                    convert_plain_scalar(&text)
                } else {
                    None
                };
                match json {
                    Some(json) => self.json.extend_from_slice(json.as_bytes()),
                    None => write_quoted_string(&mut self.json, &text),
                }
                self.add_anchor(anchor_id, start_offset);
            }
            Event::SequenceStart(anchor_id, _) => self.begin_collection(b'[', anchor_id)?,
            Event::MappingStart(anchor_id, _) => self.begin_collection(b'{', anchor_id)?,
            Event::SequenceEnd | Event::MappingEnd => {
                let frame = self.frames.pop()?;
                self.json.push(if frame.is_mapping { b'}' } else { b']' });
                self.add_anchor(frame.anchor_id, frame.start_offset);
            }
            Event::Alias(anchor_id) => {
                self.begin_node();
                self.json
                    .extend_from_within(self.anchors.get(&anchor_id)?.clone());
                if self.json.len() > self.max_json_bytes {
                    return None;
                }
            }
            Event::Nothing
            | Event::StreamStart
            | Event::StreamEnd
            | Event::DocumentStart(_)
            | Event::DocumentEnd => {}
        }
        Some(())
    }

    /// Writes the separator before a node, and returns whether the node is a key.
    fn begin_node(&mut self) -> bool {
        let Some(frame) = self.frames.last_mut() else {
            return false;
        };
        let is_value = frame.is_mapping && frame.child_count % 2 == 1;
        if frame.child_count > 0 {
            self.json.push(if is_value { b':' } else { b',' });
        }
        frame.child_count += 1;
        frame.is_mapping && !is_value
    }

    fn begin_collection(&mut self, opening: u8, anchor_id: usize) -> Option<()> {
        if self.begin_node() || self.frames.len() == MAX_DEPTH {
            return None;
        }
        self.frames.push(Frame {
            is_mapping: opening == b'{',
            child_count: 0,
            anchor_id,
            start_offset: self.json.len(),
        });
        self.json.push(opening);
        Some(())
    }

    fn add_anchor(&mut self, anchor_id: usize, start_offset: usize) {
        if anchor_id != 0 {
            self.anchors
                .insert(anchor_id, start_offset..self.json.len());
        }
    }
}

/// Returns the JSON of an unquoted scalar that is not a string. `007` and `no` stay strings.
fn convert_plain_scalar(text: &str) -> Option<&str> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some("null"),
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        _ => is_number(text).then_some(text),
    }
}
