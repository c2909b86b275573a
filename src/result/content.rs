//! The content blocks of a tool result, a resource or a prompt.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

use crate::model::{JsonKind, SharedJson, text};

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("its data is not base64: {0}")]
    InvalidBase64(#[from] base64::DecodeError),
}

#[derive(Debug, Clone)]
pub enum ContentBlock {
    Text {
        /// A JSON string, which is decoded only when it is read.
        text: SharedJson,
        /// The role of a prompt message, or the URI of an embedded resource.
        label: Option<String>,
        is_markdown: bool,
    },
    Media(MediaContent),
    Link {
        uri: String,
        name: String,
    },
    /// The type of a block that this client does not support. The block stays in the raw result.
    Unknown(String),
}

/// An image, audio or another binary file.
#[derive(Debug, Clone)]
pub struct MediaContent {
    pub mime_type: String,
    base64: SharedJson,
}

impl MediaContent {
    /// Decodes the data. Whitespace and padding are optional.
    pub fn decode_bytes(&self) -> Result<Vec<u8>, ContentError> {
        let mut encoded = self.base64.as_json_ref().to_text().into_owned();
        encoded.retain(|character| !character.is_whitespace() && character != '=');
        Ok(STANDARD_NO_PAD.decode(encoded)?)
    }

    pub fn is_image(&self) -> bool {
        self.mime_type.starts_with("image/")
    }

    /// Returns a file extension for the MIME type. It is always alphanumeric.
    pub fn get_extension(&self) -> &str {
        let subtype = self
            .mime_type
            .split(['/', ';', '+'])
            .nth(1)
            .unwrap_or_default();
        match subtype.trim_start_matches("x-") {
            "plain" => "txt",
            "mpeg" => "mp3",
            "" => "bin",
            subtype if subtype.bytes().all(|byte| byte.is_ascii_alphanumeric()) => subtype,
            _ => "bin",
        }
    }

    /// Formats the MIME type and the approximate size.
    pub fn format_description(&self) -> String {
        let byte_count = self.base64.as_json_ref().get_source().len() / 4 * 3;
        format!("{}, {}", self.mime_type, text::format_bytes(byte_count))
    }
}

impl ContentBlock {
    /// Parses the blocks of a `tools/call`, `resources/read` or `prompts/get` result.
    pub(super) fn parse_all(result: &SharedJson) -> Vec<Self> {
        let mut blocks = Vec::new();
        for list in ["content", "contents"]
            .into_iter()
            .filter_map(|key| result.get(key))
        {
            blocks.extend(list.iter_items().map(|block| Self::parse(&block, None)));
        }
        if let Some(messages) = result.get("messages") {
            for message in messages.iter_items() {
                if let Some(block) = message.get("content") {
                    blocks.push(Self::parse(
                        &block,
                        message.as_json_ref().get_string("role"),
                    ));
                }
            }
        }
        blocks
    }

    fn parse(block: &SharedJson, label: Option<String>) -> Self {
        let object = block.as_json_ref();
        let share_string = |key| {
            block
                .get(key)
                .filter(|value| value.as_json_ref().get_kind() == JsonKind::String)
        };
        let mime_type = object
            .get_string("mimeType")
            .unwrap_or_else(|| "application/octet-stream".into());
        match object.get_string("type").as_deref() {
            Some("resource") if let Some(resource) = block.get("resource") => Self::parse(
                &resource,
                label.or(resource.as_json_ref().get_string("uri")),
            ),
            Some("resource_link") if let Some(uri) = object.get_string("uri") => Self::Link {
                name: object.get_string("name").unwrap_or_default(),
                uri,
            },
            Some("text") | None if let Some(text) = share_string("text") => Self::Text {
                text,
                label,
                is_markdown: mime_type == "text/markdown",
            },
            Some("image" | "audio") | None
                if let Some(base64) = share_string("data").or(share_string("blob")) =>
            {
                Self::Media(MediaContent { mime_type, base64 })
            }
            block_type => Self::Unknown(block_type.unwrap_or("untyped").to_owned()),
        }
    }

    /// Returns the block's text, or a placeholder line if it has none.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text {
                text, label: None, ..
            } => text.as_json_ref().to_text(),
            Self::Text {
                text,
                label: Some(label),
                ..
            } => format!("[{label}]\n{}", text.as_json_ref().to_text()).into(),
            Self::Media(media)
                if media.mime_type.starts_with("text/")
                    && let Ok(bytes) = media.decode_bytes() =>
            {
                let text = String::from_utf8_lossy(&bytes);
                format!("[{}]\n{text}", media.format_description()).into()
            }
            Self::Media(media) => format!("[{}]", media.format_description()).into(),
            Self::Link { uri, name } => format!("[link] {name} <{uri}>").into(),
            Self::Unknown(block_type) => {
                format!("[a block of type {block_type}; see the raw result]").into()
            }
        }
    }
}
