//! Converts one XML element to JSON.

use std::{borrow::Cow, ops::Range};

use quick_xml::{
    Reader,
    escape::{resolve_predefined_entity, unescape},
    events::{BytesRef, BytesStart, Event},
};

use crate::model::json::write_quoted_string;

pub(super) const MAX_DEPTH: usize = 32;

pub(super) fn create_reader(source: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    reader
}

pub(super) fn get_offset(reader: &Reader<&[u8]>) -> usize {
    usize::try_from(reader.buffer_position()).unwrap_or(usize::MAX)
}

/// The ranges of a member's quoted name and of its value, in the JSON that is being written.
struct Member {
    name: Range<usize>,
    value: Range<usize>,
}

pub(super) struct ElementConverter<'a> {
    pub(super) reader: Reader<&'a [u8]>,
    source: &'a str,
    json: Vec<u8>,
    /// The members of all open elements, outermost first.
    members: Vec<Member>,
}

impl<'a> ElementConverter<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            reader: create_reader(source),
            source,
            json: Vec::new(),
            members: Vec::new(),
        }
    }

    /// Converts the element that `tag` opens to an object. Mere text is keyed by the element's
    /// name.
    pub(super) fn convert_row(&mut self, tag: &BytesStart<'_>) -> Option<&str> {
        self.json.clear();
        self.convert_element(tag, 0)?;
        if self.json.starts_with(b"\"") {
            let text = std::mem::replace(&mut self.json, vec![b'{']);
            self.write_name(tag.name().as_ref());
            self.json.extend(text);
            self.json.push(b'}');
        }
        str::from_utf8(&self.json).ok()
    }

    fn write_name(&mut self, name: &str) -> Range<usize> {
        if self.json.last() != Some(&b'{') {
            self.json.push(b',');
        }
        let start = self.json.len();
        write_quoted_string(&mut self.json, name);
        self.json.push(b':');
        start..self.json.len()
    }

    fn add_member(&mut self, name: Range<usize>) {
        self.members.push(Member {
            value: name.end..self.json.len(),
            name,
        });
    }

    fn write_text_member(&mut self, name: &str, text: &str) {
        let name = self.write_name(name);
        write_quoted_string(&mut self.json, text);
        self.add_member(name);
    }

    /// Writes the element that `tag` opens: a string if it has only text, else an object.
    fn convert_element(&mut self, tag: &BytesStart<'_>, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        let start = self.json.len();
        let first_member_index = self.members.len();
        self.json.push(b'{');
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            let value = unescape(&attribute.value).unwrap_or(Cow::Borrowed(&attribute.value));
            self.write_text_member(attribute.key.as_ref(), &value);
        }
        let attributes_end = self.json.len();
        let first_child_index = self.members.len();
        let mut text = Cow::Borrowed("");
        let mut content = get_offset(&self.reader)..get_offset(&self.reader);
        loop {
            match self.reader.read_event().ok()? {
                Event::Start(child) => {
                    let name = self.write_name(child.name().as_ref());
                    self.convert_element(&child, depth + 1)?;
                    self.add_member(name);
                }
                Event::Text(chunk) if text.trim_ascii_start().is_empty() => {
                    text = chunk.into_inner();
                }
                Event::Text(chunk) => text.to_mut().push_str(&chunk),
                Event::CData(chunk) => text.to_mut().push_str(&chunk),
                Event::GeneralRef(reference) => append_reference(text.to_mut(), &reference),
                Event::End(_) => break,
                Event::Eof => return None,
                _ => {}
            }
            content.end = get_offset(&self.reader);
        }
        let mut text = text.trim_ascii();
        // Elements inside text are inline markup, whose order matters.
        if !text.is_empty() && self.members.len() > first_child_index {
            self.members.truncate(first_child_index);
            self.json.truncate(attributes_end);
            text = self.source.get(content)?.trim_ascii();
        }
        if self.members.len() == first_member_index {
            self.json.truncate(start);
            write_quoted_string(&mut self.json, text);
            return Some(());
        }
        if !text.is_empty() {
            self.write_text_member("text", text);
        }
        self.close_object(start, first_member_index);
        Some(())
    }

    /// Ends the object at `start`. The values of a repeated name become one array.
    fn close_object(&mut self, start: usize, first_member_index: usize) {
        let get_name = |member: &Member| &self.json[member.name.clone()];
        let members = &mut self.members[first_member_index..];
        members.sort_by(|left, right| get_name(left).cmp(get_name(right)));
        if members
            .array_windows()
            .any(|[left, right]| get_name(left) == get_name(right))
        {
            let mut groups: Vec<&[Member]> = members
                .chunk_by(|left, right| get_name(left) == get_name(right))
                .collect();
            groups.sort_by_key(|group| group[0].name.start);
            let mut entries = Vec::new();
            for group in groups {
                let values: Vec<&[u8]> = group
                    .iter()
                    .map(|member| &self.json[member.value.clone()])
                    .collect();
                let name = get_name(&group[0]);
                entries.push(match values[..] {
                    [value] => [name, value].concat(),
                    _ => [name, b"[", &values.join(&b','), b"]"].concat(),
                });
            }
            self.json.truncate(start + 1);
            self.json.extend(entries.join(&b','));
        }
        self.json.push(b'}');
        self.members.truncate(first_member_index);
    }
}

fn append_reference(text: &mut String, reference: &BytesRef<'_>) {
    if let Ok(Some(character)) = reference.resolve_char_ref() {
        text.push(character);
    } else if let Some(replacement) = resolve_predefined_entity(reference) {
        text.push_str(replacement);
    } else {
        text.extend(["&", reference, ";"]);
    }
}
