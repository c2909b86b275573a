//! Recognizes the role of an argument in paging from its name or its description.

use super::words::{ROW_NOUNS, Vocabulary, Words};
use crate::schema::{FieldSpec, FieldType};

const BACKWARD_WORDS: Vocabulary = "prev previous before ending backward backwards";
const PAGING_WORDS: Vocabulary = "pagination paging paginate paginated paginating";
const PREVIOUS_RESPONSE_PHRASES: &[&str] = &[
    "next page",
    "previous page",
    "previous call",
    "previous response",
    "previous request",
    "previous result",
    "last response",
    "last call",
    "prior call",
    "prior response",
    "next batch",
    "more results",
];

/// What an argument does in paging.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ArgumentRole {
    /// Takes an opaque value from the previous result.
    Cursor,
    /// Takes the key of a row, and lists the rows after it.
    AfterKey,
    /// Takes the key of a row, and lists the rows with smaller keys.
    BeforeKey,
    PageNumber,
    Offset,
    PageSize,
}

impl ArgumentRole {
    /// Classifies an argument, or a query parameter of a link, by its name alone.
    pub(super) fn from_name(name: &Words) -> Option<Self> {
        const SIZE_WORDS: Vocabulary = "limit size per top take first count max maximum num rows";
        const KEY_WORDS: Vocabulary = "start starting id key exclusive";
        if name.has_any(BACKWARD_WORDS) {
            return name.has_only(&["before id"]).then_some(Self::BeforeKey);
        }
        if is_cursor_name(name) {
            Some(Self::Cursor)
        } else if name.has_any_phrase(&["max id", "until id"]) {
            Some(Self::BeforeKey)
        } else if name.has_any("after") && name.has_only(&["after page", KEY_WORDS])
            || name.has_any_phrase(&["since id", "last id", "last seen id", "start id"])
        {
            Some(Self::AfterKey)
        } else if name.has_any("page")
            && name.has_only(&["page number num no nr index idx current start result results"])
        {
            Some(Self::PageNumber)
        } else if name.ends_with_any("offset skip")
            || name.has_any("start from skip offset")
                && name.has_only(&[
                    "start from skip offset at index idx position count",
                    ROW_NOUNS,
                ])
            || name.has_any_phrase(&["first result"])
        {
            Some(Self::Offset)
        } else if name.has_any(SIZE_WORDS) && name.has_only(&[SIZE_WORDS, "page batch", ROW_NOUNS])
            || name.ends_with_any("limit") && !name.has_any("rate time token depth char line")
        {
            Some(Self::PageSize)
        } else {
            None
        }
    }

    /// The name takes priority, except that a description can say what a `cursor` or `after` takes.
    pub(super) fn combine_roles(
        name: &Words,
        named_role: Option<Self>,
        described_role: Option<Self>,
    ) -> Option<Self> {
        let is_refinement = matches!(
            (named_role, described_role),
            (Some(Self::Cursor), Some(Self::Offset | Self::AfterKey))
                | (Some(Self::AfterKey), Some(Self::Cursor))
        );
        if is_refinement && !name.has_any("id") {
            described_role
        } else {
            named_role.or(described_role)
        }
    }

    /// Classifies an argument by the first sentence of its description.
    pub(super) fn from_description(description: &Words, spec: &FieldSpec) -> Option<Self> {
        if !matches!(spec.field_type, FieldType::Number { .. }) {
            if description.has_any("id key") && description.has_any_phrase(&["of the last"]) {
                return Some(Self::AfterKey);
            }
            let is_opaque = description
                .has_any("cursor token continuation marker bookmark value handle opaque");
            let is_cursor = is_opaque && is_about_paging(description);
            return is_cursor.then_some(Self::Cursor);
        }
        if description.has_any_phrase(&["per page", "page size", "results to return"]) {
            Some(Self::PageSize)
        } else if description.has_any_phrase(&[
            "page number",
            "page index",
            "which page",
            "page to",
            "page of",
        ]) {
            Some(Self::PageNumber)
        } else if description.has_any_phrase(&["to skip", "of the first", "offset"])
            && (description.has_any(ROW_NOUNS) || is_about_paging(description))
        {
            Some(Self::Offset)
        } else {
            None
        }
    }
}

fn is_cursor_name(name: &Words) -> bool {
    const QUALIFIERS: Vocabulary =
        "page next continuation pagination paging skip start starting resume scroll";
    name.has_any("cursor continuation")
        || name.has_any("token marker bookmark") && name.has_any(QUALIFIERS)
        || name.is_one_of("marker bookmark continue cont next")
        || name.has_any("next") && name.has_any("page link url uri key id")
        || name.has_any_phrase(&[
            "scroll id",
            "start key",
            "search after",
            "page info",
            "page state",
            "paging state",
        ])
}

pub(super) fn is_about_paging(description: &Words) -> bool {
    description.has_any(PAGING_WORDS) || description.has_any_phrase(PREVIOUS_RESPONSE_PHRASES)
}
