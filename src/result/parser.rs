//! Parses a result into a [`Page`]: chooses between its structured content and its text, runs
//! detection, and collects the fields beside the rows.

use std::{borrow::Cow, sync::Arc};

use super::{
    content::ContentBlock,
    detect::{self, Ancestor, Findings, Hints},
    options::{ContentKind, ParseNotice, ParseOptions, TextFormat},
    page::Page,
};
use crate::{
    model::{JsonKind, JsonRef, SharedJson},
    table::{RowSet, TableBuilder, TableSource},
};

/// The maximum number of fields that are taken from one object.
const MAX_FIELDS_PER_OBJECT: usize = 40;
const MAX_FIELDS: usize = 160;
const MAX_FIELD_DEPTH: usize = 2;
/// Keys under which an SDK repeats a tool's text as structured content.
const WRAPPER_KEYS: [&str; 4] = ["result", "content", "text", "output"];
/// A larger text beside structured rows is a rendering of those rows, and is not searched for
/// notes.
const MAX_NOTE_BYTES: usize = 1 << 20;

impl Page {
    /// Parses `result`, and detects its data and tables.
    pub fn parse(result: SharedJson, options: &ParseOptions<'_>) -> Self {
        let mut page = Self::new(result);
        if page.is_error || options.format == Some(TextFormat::Text) {
            return page;
        }
        let mut hints = Hints::new(options);
        if page.result.get("messages").is_some() {
            hints.expect_document();
        }
        let findings = page.detect_content(&hints, options.format);
        page.apply_findings(findings);
        if let Some(format) = options.format
            && !page.has_format(format)
        {
            page.notices.push(ParseNotice::FormatMismatch(format));
        }
        match options.content_kind {
            Some(kind) if kind != ContentKind::Table && options.format.is_none() => {
                page.content_kind = kind;
            }
            _ => {
                page.detect_markdown();
                page.add_link_table();
            }
        }
        page
    }

    fn has_format(&self, format: TextFormat) -> bool {
        let accepts_json = matches!(
            format,
            TextFormat::Json | TextFormat::JsonLines | TextFormat::Python | TextFormat::Yaml
        );
        self.format == Some(format) || accepts_json && self.content_kind != ContentKind::Text
    }

    fn iter_text_blocks(&self) -> impl Iterator<Item = JsonRef<'_>> {
        self.blocks.iter().filter_map(|block| match block {
            ContentBlock::Text { text, .. } => Some(text.as_json_ref()),
            _ => None,
        })
    }

    fn detect_content(&mut self, hints: &Hints<'_>, format: Option<TextFormat>) -> Findings {
        let has_text = self.iter_text_blocks().next().is_some();
        let structured = match self
            .data
            .as_ref()
            .map(|data| classify_structured_content(data, has_text))
        {
            Some(StructuredContent::Data(data)) => data,
            Some(StructuredContent::RepeatedBlocks) => {
                self.data = None;
                return detect::detect_in_text(join_texts(self.iter_text_blocks()), hints);
            }
            Some(StructuredContent::RepeatedText) | None => {
                return detect::detect_in_text(join_texts(self.iter_text_blocks()), hints);
            }
        };
        let structured_size = structured.as_json_ref().get_source().len();
        let mut findings = detect::detect_in_value(structured, hints);
        let has_rows = findings.get_primary_table().is_some();
        // A block that is JSON repeats the structured content, unless that is only a summary of it.
        let is_repeated = |text: JsonRef<'_>| {
            is_json_text(text) && (has_rows || text.get_source().len() < structured_size * 3)
        };
        let notes = || self.iter_text_blocks().filter(|text| !is_repeated(*text));
        let note_size: usize = notes().map(|text| text.get_source().len()).sum();
        if note_size == 0 || has_rows && format.is_none() && note_size > MAX_NOTE_BYTES {
            return findings;
        }
        let text = join_texts(notes());
        let mut text_findings = detect::detect_in_text(text.as_ref().into(), hints);
        let has_text_rows = text_findings.get_primary_table().is_some();
        let prefers_text = match format {
            Some(format) => format != TextFormat::Json,
            None => !has_rows && text_findings.format != Some(TextFormat::Lines),
        };
        if has_text_rows && prefers_text {
            let data = findings.data.take();
            text_findings.tables[0].ancestors.splice(
                ..0,
                data.clone().map(|object| Ancestor {
                    path: String::new(),
                    object,
                }),
            );
            text_findings.tables.append(&mut findings.tables);
            text_findings.data = data;
            return text_findings;
        }
        if has_rows && has_text_rows || text_findings.data.is_some() {
            findings.surrounding_text = text_findings.surrounding_text;
        } else if findings.format.is_none() {
            text.trim().clone_into(&mut findings.surrounding_text);
        }
        if !has_rows && findings.tables.is_empty() {
            findings.tables = text_findings.tables;
            for table in &mut findings.tables {
                table.is_primary = false;
            }
        }
        findings
    }

    fn apply_findings(&mut self, findings: Findings) {
        let root = findings.data.clone().map(|object| Ancestor {
            path: String::new(),
            object,
        });
        let ancestors = match findings.get_primary_table() {
            Some(table) => &table.ancestors[..],
            None => root.as_slice(),
        };
        self.fields = collect_fields(ancestors, &findings);
        self.ancestors = ancestors
            .iter()
            .map(|ancestor| ancestor.object.clone())
            .collect();
        if findings.get_primary_table().is_some() {
            self.content_kind = ContentKind::Table;
        } else if findings.data.is_some() {
            self.content_kind = ContentKind::Data;
        }
        for (index, table) in findings.tables.into_iter().enumerate() {
            let mut rows = table.rows;
            // A table that is only offered needs a name to be selected by.
            if rows.name.is_empty() && (index > 0 || !table.is_primary) {
                rows.name = if index == 0 {
                    "table".into()
                } else {
                    format!("table_{}", index + 1)
                };
            }
            self.tables.push(Arc::new(rows));
        }
        self.data = findings.data.or(self.data.take());
        self.format = findings.format;
        self.surrounding_text = findings.surrounding_text;
        self.notices = findings.notices;
    }

    fn detect_markdown(&mut self) {
        const PREVIEW_BYTES: usize = 16 << 10;
        if self.content_kind != ContentKind::Text {
            return;
        }
        let is_declared = self.blocks.iter().any(|block| {
            matches!(
                block,
                ContentBlock::Text {
                    is_markdown: true,
                    ..
                }
            )
        });
        if is_declared
            || self
                .iter_text_blocks()
                .any(|text| detect::is_likely_markdown(&text.get_preview(PREVIEW_BYTES)))
        {
            self.content_kind = ContentKind::Markdown;
        }
    }

    /// Adds the resource links as a table, which is the result if there is only plain text beside
    /// it.
    fn add_link_table(&mut self) {
        let mut builder =
            TableBuilder::new("links", TableSource::ResourceLinks).with_columns(["name", "uri"]);
        for block in &self.blocks {
            if let ContentBlock::Link { uri, name } = block {
                builder.push_text_row([name, uri]);
            }
        }
        if builder.get_row_count() == 0 {
            return;
        }
        let Ok(links) = builder.build() else {
            return;
        };
        if self.tables.is_empty() && self.content_kind == ContentKind::Text {
            self.content_kind = ContentKind::Table;
            self.surrounding_text = join_texts(self.iter_text_blocks()).into_owned();
        }
        self.tables.push(Arc::new(links));
    }
}

enum StructuredContent {
    Data(SharedJson),
    /// One string, which the text blocks have too.
    RepeatedText,
    /// The content blocks themselves.
    RepeatedBlocks,
}

fn classify_structured_content(data: &SharedJson, has_text: bool) -> StructuredContent {
    let mut members = data.as_json_ref().iter_members();
    let (Some((key, value)), None) = (members.next(), members.next()) else {
        return StructuredContent::Data(data.clone());
    };
    if let Some(inner) = detect::parse_embedded_json(value) {
        return StructuredContent::Data(inner);
    }
    if has_text && WRAPPER_KEYS.contains(&&*key) {
        if value.get_kind() == JsonKind::String {
            return StructuredContent::RepeatedText;
        }
        if value.iter_items().next().is_some() && value.iter_items().all(is_content_block) {
            return StructuredContent::RepeatedBlocks;
        }
    }
    StructuredContent::Data(data.clone())
}

fn is_content_block(value: JsonRef<'_>) -> bool {
    const BLOCK_KEYS: [&str; 8] = [
        "type",
        "text",
        "data",
        "mimeType",
        "resource",
        "annotations",
        "_meta",
        "meta",
    ];
    value
        .iter_members()
        .all(|(key, _)| BLOCK_KEYS.contains(&&*key))
        && matches!(
            value.get_string("type").as_deref(),
            Some("text" | "image" | "audio" | "resource")
        )
}

fn is_json_text(string: JsonRef<'_>) -> bool {
    let preview = string.get_preview(16);
    let preview = preview.trim_start();
    let is_array = preview
        .strip_prefix('[')
        .is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    is_array || preview.starts_with('{')
}

/// Joins the text of several blocks as paragraphs.
fn join_texts<'a>(strings: impl Iterator<Item = JsonRef<'a>>) -> Cow<'a, str> {
    let mut texts = strings.map(JsonRef::to_text);
    let mut joined = texts.next().unwrap_or_default();
    for text in texts {
        joined.to_mut().extend(["\n\n", &text]);
    }
    joined
}

/// Returns the members of `ancestors` that are not tables. Nested objects get dotted names.
fn collect_fields(ancestors: &[Ancestor], findings: &Findings) -> Vec<(String, SharedJson)> {
    let table_paths: Vec<&str> = findings
        .tables
        .iter()
        .filter(|table| {
            table.is_primary
                || table.source_paths.is_empty() && !is_derived_table(&table.rows, ancestors)
        })
        .flat_map(|table| table.source_paths.iter().chain([&table.rows.name]))
        .map(String::as_str)
        .collect();
    let contains_table = |path: &str| {
        table_paths.iter().any(|table_path| {
            table_path
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    };
    let mut fields = Vec::new();
    for ancestor in ancestors {
        let members = ancestor.object.as_json_ref().iter_members();
        let other_members =
            members.filter(|(key, _)| !contains_table(&ancestor.get_member_path(key)));
        for (key, value) in other_members.take(MAX_FIELDS_PER_OBJECT) {
            add_field(
                key.into_owned(),
                &ancestor.object.share_value(value),
                &mut fields,
            );
        }
    }
    fields
}

/// Returns whether `rows` were derived from a string or an object, which is still a field itself.
fn is_derived_table(rows: &RowSet, ancestors: &[Ancestor]) -> bool {
    let source = ancestors
        .first()
        .and_then(|root| root.object.as_json_ref().get_path(&rows.name));
    source.is_some_and(|value| value.get_kind() != JsonKind::Array)
}

fn add_field(name: String, value: &SharedJson, fields: &mut Vec<(String, SharedJson)>) {
    if value.as_json_ref().get_kind() == JsonKind::Object
        && name.matches('.').count() < MAX_FIELD_DEPTH
    {
        for (key, member) in value
            .as_json_ref()
            .iter_members()
            .take(MAX_FIELDS_PER_OBJECT)
        {
            add_field(format!("{name}.{key}"), &value.share_value(member), fields);
        }
    } else if fields.len() < MAX_FIELDS {
        fields.push((name, value.clone()));
    }
}
