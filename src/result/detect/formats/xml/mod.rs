//! Repeated XML elements. Their attributes and child elements are the columns.

mod converter;

use std::{cmp::Reverse, collections::HashMap};

use quick_xml::events::Event;

use self::converter::{ElementConverter, MAX_DEPTH, create_reader, get_offset};
use crate::{
    model::identifier,
    result::detect::input::{Body, Coverage, Detection, Input},
    table::{TableBuilder, TableSource},
};

/// A one-byte character that neither XML nor JSON escapes, and that text does not have.
const MASK: &str = "\u{7f}";
/// The number of elements that are read to choose the row element.
const SAMPLE_ELEMENT_COUNT: usize = 5000;
/// The depth below which repeated elements are a detail of a document.
const MAX_ROW_DEPTH: usize = 4;
/// Elements of web pages and drawings, whose repetition is layout.
const LAYOUT_ELEMENTS: [&str; 16] = [
    "html", "body", "div", "p", "span", "a", "ul", "ol", "li", "tr", "td", "br", "svg", "script",
    "h1", "h2",
];

pub(super) fn detect_xml(input: Input<'_>) -> Option<Detection> {
    let is_markup = |text: &str| {
        text.strip_prefix('<').is_some_and(|rest| {
            rest.starts_with(|character: char| character.is_alphabetic() || character == '?')
        })
    };
    let start = input
        .iter_head_lines()
        .find(|line| is_markup(line.text.trim_ascii_start()))?
        .start;
    let source = &input.text[start..];
    parse_rows(input, start, source)
        .or_else(|| parse_rows(input, start, &mask_text_brackets(source)?))
}

/// Replaces each `<` in the text of an element, which many tools do not escape, with [`MASK`].
fn mask_text_brackets(source: &str) -> Option<String> {
    if source.contains(MASK) {
        return None;
    }
    let mut masked = String::with_capacity(source.len());
    let mut rest = source;
    while let Some((before, after)) = rest.split_once('>') {
        masked.extend([before, ">"]);
        rest = after;
        let tag = before.rsplit('<').next().unwrap_or_default();
        let has_text = !rest.trim_ascii_start().starts_with('<');
        if has_text && tag.starts_with(char::is_alphabetic) && !tag.ends_with('/') {
            let name = tag.split_ascii_whitespace().next()?;
            let (text, after_text) = rest.split_at(rest.find(&format!("</{name}>"))?);
            masked.push_str(&text.replace('<', MASK));
            rest = after_text;
        }
    }
    Some(masked + rest).filter(|masked| masked != source)
}

/// `source` is the text from `start` on, with the same byte offsets.
fn parse_rows(input: Input<'_>, start: usize, source: &str) -> Option<Detection> {
    let is_masked = source.contains(MASK) && !input.text.contains(MASK);
    let row_path = choose_row_path(input, &survey_elements(source)?)?;
    let mut builder = TableBuilder::new(row_path.last()?, TableSource::Content);
    let mut coverage = Coverage::default();
    let mut converter = ElementConverter::new(source);
    // The number of open elements, and how many of them match `row_path`.
    let mut depth = 0_usize;
    let mut matched_depth = 0;
    loop {
        let element_start = get_offset(&converter.reader);
        match converter.reader.read_event() {
            Ok(Event::Start(tag)) => {
                let is_match = matched_depth == depth && row_path[depth] == tag.name().as_ref();
                if is_match && depth + 1 == row_path.len() {
                    let row = converter.convert_row(&tag)?;
                    if is_masked {
                        builder.push_json_value(&row.replace(MASK, "<"));
                    } else {
                        builder.push_json_value(row);
                    }
                    coverage.add_range(
                        input.text,
                        start + element_start..start + get_offset(&converter.reader),
                    );
                } else {
                    depth += 1;
                    matched_depth += usize::from(is_match);
                }
            }
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                matched_depth = matched_depth.min(depth);
            }
            Ok(Event::Eof) => break,
            Ok(_) => {}
            // Prose after the document need not be well-formed.
            Err(_) if depth == 0 => break,
            Err(_) => return None,
        }
    }
    // In a document with much else, such as a build file, the repeated element is a detail.
    let other_bytes = source.len() - coverage.get_byte_count();
    if !input.is_expected() && row_path.len() > 2 && other_bytes > coverage.get_byte_count() {
        return None;
    }
    let body = Body::Tables(vec![builder.build().ok()?]);
    Some(Detection {
        body,
        coverage,
        notices: Vec::new(),
    })
}

/// What the sample shows of the elements at one path.
#[derive(Default)]
struct ElementStatistics {
    count: usize,
    byte_count: usize,
}

fn survey_elements(source: &str) -> Option<HashMap<Vec<String>, ElementStatistics>> {
    let mut statistics: HashMap<Vec<String>, ElementStatistics> = HashMap::new();
    let mut reader = create_reader(source);
    let mut path = Vec::new();
    let mut start_offsets = Vec::new();
    let mut element_count = 0;
    while element_count < SAMPLE_ELEMENT_COUNT {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                if path.len() == MAX_DEPTH
                    || path.len() < 2 && LAYOUT_ELEMENTS.contains(&tag.name().as_ref())
                {
                    return None;
                }
                element_count += 1;
                path.push(tag.name().as_ref().to_owned());
                start_offsets.push(get_offset(&reader).saturating_sub(tag.len()));
            }
            Ok(Event::End(_)) => {
                let start_offset = start_offsets.pop()?;
                if path.len() <= MAX_ROW_DEPTH {
                    let entry = statistics.entry(path.clone()).or_default();
                    entry.count += 1;
                    entry.byte_count += get_offset(&reader) - start_offset;
                }
                path.pop();
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    Some(statistics)
}

/// Chooses the element that repeats, or that its parent is the plural of, and has the most content.
fn choose_row_path(
    input: Input<'_>,
    statistics: &HashMap<Vec<String>, ElementStatistics>,
) -> Option<Vec<String>> {
    let previous_name = input
        .hints
        .layout
        .and_then(|layout| layout.table_name.rsplit('.').next());
    let is_row = |path: &[String], count: usize| {
        let Some((name, parent_path)) = path.split_last() else {
            return false;
        };
        let is_plural_parent = parent_path.last().is_some_and(|parent| {
            parent != name
                && identifier::split_singular_words(parent).last()
                    == identifier::split_words(name).last()
        });
        let is_listed = count > 1 || is_plural_parent || previous_name == Some(name);
        is_listed && !LAYOUT_ELEMENTS.contains(&name.as_str())
    };
    let candidates = statistics
        .iter()
        .filter(|(path, entry)| is_row(path, entry.count));
    let (path, _) =
        candidates.max_by_key(|(path, entry)| (entry.byte_count, Reverse(path.len()), *path))?;
    Some(path.clone())
}
