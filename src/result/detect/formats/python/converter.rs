//! Converts one Python literal to JSON.

use std::borrow::Cow;

use super::date_time::format_date_time;
use crate::{
    model::json::{is_number, quote_string},
    result::detect::formats::literals::find_balanced_end,
};

const MAX_DEPTH: usize = 64;

pub(super) fn convert_literal(source: &str, json: &mut String) -> Option<()> {
    let mut converter = LiteralConverter { rest: source, json };
    converter.convert_value(0)?;
    converter.rest.is_empty().then_some(())
}

struct LiteralConverter<'a> {
    rest: &'a str,
    json: &'a mut String,
}

impl<'a> LiteralConverter<'a> {
    /// Skips whitespace, and then `token` if it is next.
    fn accept_token(&mut self, token: char) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn take_prefix(&mut self, length: usize) -> &'a str {
        let (prefix, rest) = self.rest.split_at(length);
        self.rest = rest;
        prefix
    }

    fn take_word(&mut self) -> &'a str {
        let length = self
            .rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-$".contains(byte))
            .count();
        self.take_prefix(length)
    }

    fn write_string(&mut self, text: &str) {
        if text
            .bytes()
            .any(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
        {
            self.json.push_str(&quote_string(text));
        } else {
            self.json.extend(["\"", text, "\""]);
        }
    }

    fn convert_value(&mut self, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        self.rest = self.rest.trim_ascii_start();
        match self.rest.bytes().next()? {
            b'[' => self.convert_items(']', depth),
            b'(' => self.convert_items(')', depth),
            b'{' if self.is_set() => self.convert_items('}', depth),
            b'{' => self.convert_members(':', '}', depth),
            b'\'' | b'"' => {
                let text = self.parse_string()?;
                self.write_string(&text);
                Some(())
            }
            // The default representation of an object, such as `<Color.RED: 1>`.
            b'<' => {
                let text = self.take_prefix(self.rest.find('>')? + 1);
                self.write_string(text);
                Some(())
            }
            _ => self.convert_word(depth),
        }
    }

    /// Returns whether the braces that come next hold values without keys.
    fn is_set(&mut self) -> bool {
        let start = self.rest;
        self.rest = start[1..].trim_ascii_start();
        let has_item = self.parse_key().is_some();
        let is_set = has_item && !self.accept_token(':');
        self.rest = start;
        is_set
    }

    fn convert_items(&mut self, closing: char, depth: usize) -> Option<()> {
        self.take_prefix(1);
        self.json.push('[');
        let mut is_first = true;
        while !self.accept_token(closing) {
            if !is_first {
                self.json.push(',');
            }
            is_first = false;
            self.convert_value(depth + 1)?;
            self.accept_separator(closing)?;
        }
        self.json.push(']');
        Some(())
    }

    fn convert_members(&mut self, assignment: char, closing: char, depth: usize) -> Option<()> {
        self.take_prefix(1);
        self.json.push('{');
        let mut is_first = true;
        while !self.accept_token(closing) {
            if !is_first {
                self.json.push(',');
            }
            is_first = false;
            let key = self.parse_key()?;
            self.write_string(&key);
            self.accept_token(assignment).then_some(())?;
            self.json.push(':');
            self.convert_value(depth + 1)?;
            self.accept_separator(closing)?;
        }
        self.json.push('}');
        Some(())
    }

    fn accept_separator(&mut self, closing: char) -> Option<()> {
        (self.accept_token(',') || self.rest.starts_with(closing)).then_some(())
    }

    fn parse_key(&mut self) -> Option<Cow<'a, str>> {
        if self.rest.starts_with(['\'', '"']) {
            return self.parse_string();
        }
        Some(self.take_word())
            .filter(|word| !word.is_empty())
            .map(Cow::from)
    }

    fn parse_string(&mut self) -> Option<Cow<'a, str>> {
        let quote = self.take_prefix(1).as_bytes()[0];
        let mut text = Cow::Borrowed("");
        loop {
            let chunk = self.take_prefix(memchr::memchr2(quote, b'\\', self.rest.as_bytes())?);
            if text.is_empty() {
                text = chunk.into();
            } else {
                text.to_mut().push_str(chunk);
            }
            if self.take_prefix(1) != "\\" {
                return Some(text);
            }
            self.parse_escape(text.to_mut())?;
        }
    }

    fn parse_escape(&mut self, text: &mut String) -> Option<()> {
        let character = self.rest.chars().next()?;
        self.take_prefix(character.len_utf8());
        match character {
            'n' => text.push('\n'),
            't' => text.push('\t'),
            'r' => text.push('\r'),
            'b' => text.push('\u{8}'),
            'f' => text.push('\u{c}'),
            '\\' | '\'' | '"' | '/' => text.push(character),
            'x' => text.push(char::from_u32(self.parse_hex(2)?)?),
            'U' => text.push(char::from_u32(self.parse_hex(8)?)?),
            'u' => {
                let mut units = vec![u16::try_from(self.parse_hex(4)?).ok()?];
                while let Some(rest) = self.rest.strip_prefix("\\u") {
                    self.rest = rest;
                    units.push(u16::try_from(self.parse_hex(4)?).ok()?);
                }
                text.push_str(&String::from_utf16_lossy(&units));
            }
            _ => text.extend(['\\', character]),
        }
        Some(())
    }

    fn parse_hex(&mut self, digit_count: usize) -> Option<u32> {
        let code = u32::from_str_radix(self.rest.get(..digit_count)?, 16).ok()?;
        self.take_prefix(digit_count);
        Some(code)
    }

    fn convert_word(&mut self, depth: usize) -> Option<()> {
        let start = self.rest;
        let word = self.take_word();
        match word {
            "" => return None,
            _ if self.rest.starts_with('(') => return self.convert_call(word, start, depth),
            "u" if self.rest.starts_with(['\'', '"']) => return self.convert_value(depth),
            // Bytes need not be text, so they keep their notation.
            "b" if self.rest.starts_with(['\'', '"']) => {
                self.parse_string()?;
                self.write_string(&start[..start.len() - self.rest.len()]);
            }
            "None" | "null" | "undefined" => self.json.push_str("null"),
            "True" | "true" => self.json.push_str("true"),
            "False" | "false" => self.json.push_str("false"),
            "nan" | "inf" | "-inf" | "NaN" | "Infinity" | "-Infinity" | "NaT" => {
                self.write_string(word);
            }
            _ if is_number(word) => self.json.push_str(word),
            _ => return None,
        }
        Some(())
    }

    /// Converts `name(…)`. `start` is the text from `name` on.
    fn convert_call(&mut self, name: &str, start: &'a str, depth: usize) -> Option<()> {
        let length = find_balanced_end(self.rest.as_bytes())?;
        let arguments = self.rest[1..length - 1].trim_ascii();
        let type_name = name.rsplit('.').next().unwrap_or(name);
        let keyword_length = arguments
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            .count();
        if keyword_length > 0
            && arguments[keyword_length..].starts_with('=')
            && type_name != "timedelta"
        {
            return self.convert_members('=', ')', depth);
        }
        self.take_prefix(length);
        if let Some(text) = format_date_time(type_name, arguments) {
            self.write_string(&text);
            return Some(());
        }
        let digits = arguments.trim_matches(['\'', '"']);
        if type_name == "Decimal" && is_number(digits) {
            self.json.push_str(digits);
            return Some(());
        }
        // A wrapper around one value, such as `UUID('…')`, stands for that value.
        let json_length = self.json.len();
        let mut inner = LiteralConverter {
            rest: arguments,
            json: self.json,
        };
        if inner.convert_value(depth + 1).is_none() || !inner.rest.is_empty() {
            self.json.truncate(json_length);
            self.write_string(&start[..start.len() - self.rest.len()]);
        }
        Some(())
    }
}
