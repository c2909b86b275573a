//! A fast path for the YAML that serializers write: block collections of one-line scalars.
//!
//! It emits the same events as the full parser, and gives up at any other syntax.

use saphyr_parser::{Event, ScalarStyle};

use crate::result::detect::input::Lines;

/// A block collection that is open.
struct Block {
    indent: usize,
    is_mapping: bool,
}

struct SimpleParser<Handler> {
    handle_event: Handler,
    blocks: Vec<Block>,
    /// Whether the last line was a key whose value is on the next lines, or else null.
    is_value_pending: bool,
}

pub(super) fn parse_simple_yaml<'a>(
    source: &'a str,
    handle_event: impl FnMut(Event<'a>) -> Option<()>,
) -> Option<()> {
    let mut parser = SimpleParser {
        handle_event,
        blocks: Vec::new(),
        is_value_pending: false,
    };
    for line in Lines::new(source, 0).filter(|line| !line.is_blank()) {
        let mut content = line.text.trim_start_matches(' ');
        let mut indent = line.text.len() - content.len();
        if let Some(item) = content.strip_prefix("- ") {
            parser.enter_block(Block {
                indent,
                is_mapping: false,
            })?;
            if split_key(item).is_none() {
                parser.emit_value(item)?;
                continue;
            }
            parser.is_value_pending = true;
            content = item;
            indent += 2;
        }
        let (key, value) = split_key(content)?;
        parser.enter_block(Block {
            indent,
            is_mapping: true,
        })?;
        parser.emit_scalar(key, ScalarStyle::Plain)?;
        if value.is_empty() {
            parser.is_value_pending = true;
        } else {
            parser.emit_value(value)?;
        }
    }
    if parser.is_value_pending {
        parser.emit_scalar("", ScalarStyle::Plain)?;
    }
    while !parser.blocks.is_empty() {
        parser.close_block()?;
    }
    Some(())
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let mut length = 0;
    while let Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'/') =
        bytes.get(length)
    {
        length += 1;
    }
    match bytes[length..] {
        [b':'] | [b':', b' ', ..] if length > 0 => {
            Some((&text[..length], text[length + 1..].trim_ascii()))
        }
        _ => None,
    }
}

impl<'a, Handler: FnMut(Event<'a>) -> Option<()>> SimpleParser<Handler> {
    /// Continues the open collection at `block`, or opens it as the pending value.
    fn enter_block(&mut self, block: Block) -> Option<()> {
        let is_value_pending = std::mem::take(&mut self.is_value_pending);
        // A sequence may have the indentation of its key.
        let is_nested = self.blocks.last().is_none_or(|parent| {
            is_value_pending
                && (block.indent > parent.indent
                    || block.indent == parent.indent && !block.is_mapping)
        });
        if is_nested {
            let event = if block.is_mapping {
                Event::MappingStart(0, None)
            } else {
                Event::SequenceStart(0, None)
            };
            self.blocks.push(block);
            return (self.handle_event)(event);
        }
        if is_value_pending {
            self.emit_scalar("", ScalarStyle::Plain)?;
        }
        loop {
            let open = self
                .blocks
                .last()
                .filter(|open| open.indent >= block.indent)?;
            if open.indent == block.indent && open.is_mapping == block.is_mapping {
                return Some(());
            }
            if open.indent == block.indent && open.is_mapping {
                return None;
            }
            self.close_block()?;
        }
    }

    fn close_block(&mut self) -> Option<()> {
        let block = self.blocks.pop()?;
        (self.handle_event)(if block.is_mapping {
            Event::MappingEnd
        } else {
            Event::SequenceEnd
        })
    }

    fn emit_scalar(&mut self, text: &'a str, style: ScalarStyle) -> Option<()> {
        (self.handle_event)(Event::Scalar(text.into(), style, 0, None))
    }

    fn emit_value(&mut self, value: &'a str) -> Option<()> {
        let value = value.trim_ascii();
        match value.as_bytes() {
            b"[]" => {
                (self.handle_event)(Event::SequenceStart(0, None))?;
                (self.handle_event)(Event::SequenceEnd)
            }
            b"{}" => {
                (self.handle_event)(Event::MappingStart(0, None))?;
                (self.handle_event)(Event::MappingEnd)
            }
            [quote @ (b'"' | b'\''), inner @ .., last]
                if last == quote && memchr::memchr3(*quote, b'\\', b'\r', inner).is_none() =>
            {
                self.emit_scalar(&value[1..value.len() - 1], ScalarStyle::DoubleQuoted)
            }
            bytes if is_plain_scalar(bytes) => self.emit_scalar(value, ScalarStyle::Plain),
            _ => None,
        }
    }
}

fn is_plain_scalar(bytes: &[u8]) -> bool {
    let has_plain_start = match bytes {
        [b'-', second, ..] => second.is_ascii_digit(),
        [first, ..] => {
            first.is_ascii_alphanumeric() || matches!(first, b'/' | b'_' | b'(' | b'<' | 0x80..)
        }
        [] => false,
    };
    let is_key_end = |offset: usize| matches!(bytes.get(offset + 1), None | Some(b' '));
    has_plain_start
        && memchr::memchr3(b'#', b'\t', b'\r', bytes).is_none()
        && !memchr::memchr_iter(b':', bytes).any(is_key_end)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::super::{convert_with_fast_path, convert_with_parser};

    const LINE_PATTERN: &str =
        "(|  |    )(- )?([ab]:)?(| x| 1| -2| 'q'| \"a: b\"| \\[\\]| é: y| x#y)";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn fast_path_agrees_with_the_parser(lines in prop::collection::vec(LINE_PATTERN, 0..4)) {
            let source = format!("- a: 1\n  b:\n{}", lines.join("\n"));
            if let Some(json) = convert_with_fast_path(&source) {
                prop_assert_eq!(Some(json), convert_with_parser(&source, true));
            }
        }
    }
}
