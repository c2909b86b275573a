//! Takes the next page's arguments from a link. The link itself is never fetched.

use super::{
    arguments::{Argument, ToolArguments},
    plan::Assignment,
    role::ArgumentRole,
    words::Words,
};
use crate::model::Json;

/// Whether `text` is an absolute URL, or a relative one with a query.
pub(super) fn is_link(text: &str) -> bool {
    let has_query = text
        .split_once('?')
        .is_some_and(|(_, query)| query.contains('='));
    text.starts_with("https://") || text.starts_with("http://") || has_query
}

/// Returns the target of `rel="next"` in the value of an HTTP `Link` header.
pub(super) fn parse_link_header(header: &str) -> Option<&str> {
    header.split('<').skip(1).find_map(|link| {
        let (target, parameters) = link.split_once('>')?;
        Words::from_text(parameters)
            .has_any_phrase(&["rel next"])
            .then_some(target)
    })
}

/// Returns the arguments that request the page at `link`. Empty if the tool has none.
pub(super) fn map_link<'a>(link: &str, arguments: &'a ToolArguments) -> Vec<Assignment<'a>> {
    let query = link.split_once('?').map_or("", |(_, query)| query);
    let query = query.split('#').next().unwrap_or(query);
    let parameters: Vec<(Words, Json)> = url::form_urlencoded::parse(query.as_bytes())
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (Words::from_name(&name), Json::from(&*value)))
        .collect();

    let mut assignments = Vec::new();
    for (name, value) in &parameters {
        if let Some(argument) = arguments.find_by_name(name)
            && argument.role != Some(ArgumentRole::PageSize)
            && is_new_value(argument, value)
        {
            assignments.push((argument, value.clone()));
        }
    }
    if assignments
        .iter()
        .any(|(argument, _)| argument.is_page_selector())
    {
        assignments.retain(|(argument, _)| argument.is_page_selector());
        return assignments;
    }
    let takes_link = |argument: &&Argument| {
        argument.is_link()
            || argument.role == Some(ArgumentRole::Cursor)
                && argument.description.has_any("url link")
    };
    if let Some(argument) = arguments.iter().find(takes_link) {
        return vec![(argument, link.into())];
    }
    if let Some(assignment) = find_assignment_by_role(&parameters, arguments) {
        return vec![assignment];
    }
    // Without a paging argument, only a range bound can advance the listing.
    assignments.retain(|(argument, _)| {
        argument
            .name
            .has_any("since until before after from start oldest latest min max")
    });
    assignments
}

fn is_new_value(argument: &Argument, value: &Json) -> bool {
    let sent_value = argument.sent_value.as_ref();
    sent_value.is_none_or(|sent_value| sent_value.to_text() != value.to_text())
}

/// Matches a parameter to an argument that has another name, as `$skiptoken` to `cursor`.
fn find_assignment_by_role<'a>(
    parameters: &[(Words, Json)],
    arguments: &'a ToolArguments,
) -> Option<Assignment<'a>> {
    parameters.iter().find_map(|(name, value)| {
        let argument = match ArgumentRole::from_name(name)? {
            ArgumentRole::Cursor | ArgumentRole::AfterKey => arguments
                .find_by_role(ArgumentRole::Cursor)
                .or_else(|| arguments.find_by_role(ArgumentRole::AfterKey))?,
            role @ (ArgumentRole::PageNumber | ArgumentRole::Offset) => {
                arguments.find_by_role(role)?
            }
            ArgumentRole::BeforeKey | ArgumentRole::PageSize => return None,
        };
        is_new_value(argument, value).then(|| (argument, value.clone()))
    })
}
