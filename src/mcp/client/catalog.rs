//! Lists the tools, resources and prompts of a server.

use std::collections::HashSet;

use rmcp::model::ErrorCode;

use super::{request::RequestOptions, session::Client};
use crate::{
    mcp::{
        error::{RequestError, ResponseError},
        param_headers::validate_header_annotations,
    },
    model::{CatalogEntry, Json, JsonKind, RequestKind, SharedJson},
};

const MAX_LIST_ENTRIES: usize = 100_000;
const MAX_LIST_PAGES: usize = 10_000;

/// A paginated list method of the protocol.
struct ListMethod {
    name: &'static str,
    /// The key of the array in each page.
    key: &'static str,
    kind: RequestKind,
}

const LIST_TOOLS: ListMethod = ListMethod {
    name: "tools/list",
    key: "tools",
    kind: RequestKind::Tool,
};
const LIST_PROMPTS: ListMethod = ListMethod {
    name: "prompts/list",
    key: "prompts",
    kind: RequestKind::Prompt,
};
const LIST_RESOURCES: ListMethod = ListMethod {
    name: "resources/list",
    key: "resources",
    kind: RequestKind::Resource,
};
const LIST_RESOURCE_TEMPLATES: ListMethod = ListMethod {
    name: "resources/templates/list",
    key: "resourceTemplates",
    kind: RequestKind::Resource,
};

impl ListMethod {
    fn parse_entries(&self, page: &SharedJson) -> Result<Vec<CatalogEntry>, ResponseError> {
        let is_object = page.as_json_ref().get_kind() == JsonKind::Object;
        // Some servers omit an empty list, or send `null`.
        match page
            .get(self.key)
            .filter(|list| !list.as_json_ref().is_null())
        {
            None if is_object => Ok(Vec::new()),
            Some(list) if list.as_json_ref().get_kind() == JsonKind::Array => Ok(list
                .iter_items()
                .map(|definition| CatalogEntry::from_definition(self.kind, definition))
                .collect()),
            _ => Err(ResponseError::MissingList {
                method: self.name,
                key: self.key,
            }),
        }
    }
}

impl Client {
    /// Returns the entries of every page, with credentials redacted.
    pub async fn list_entries(&self, kind: RequestKind) -> Result<Vec<CatalogEntry>, RequestError> {
        let mut entries = Vec::new();
        match kind {
            RequestKind::Tool => {
                self.collect_pages(&LIST_TOOLS, &mut entries).await?;
                self.remove_uncallable_tools(&mut entries);
            }
            RequestKind::Prompt => self.collect_pages(&LIST_PROMPTS, &mut entries).await?,
            RequestKind::Resource => {
                self.collect_pages(&LIST_RESOURCES, &mut entries).await?;
                match self
                    .collect_pages(&LIST_RESOURCE_TEMPLATES, &mut entries)
                    .await
                {
                    Err(error @ RequestError::Protocol { .. }) => self
                        .interceptor
                        .emit_warning(format!("resource templates are not listed: {error}")),
                    result => result?,
                }
            }
        }
        let redactor = &self.interceptor.context.wire_log.redactor;
        Ok(entries
            .into_iter()
            .map(|entry| entry.into_redacted(redactor))
            .collect())
    }

    /// A gateway may route on `Mcp-Param-*` headers, so the specification requires a client to omit
    /// a tool whose header annotations are invalid.
    fn remove_uncallable_tools(&self, tools: &mut Vec<CatalogEntry>) {
        if !self.interceptor.is_http() || !self.is_modern() {
            return;
        }
        tools.retain(|tool| {
            if let Some(schema) = &tool.input_schema
                && let Err(error) = validate_header_annotations(schema.as_json_ref())
            {
                self.interceptor
                    .emit_warning(format!("the tool {} is omitted: {error}", tool.name));
                return false;
            }
            true
        });
    }

    /// Appends the entries of every page to `entries`. An unimplemented `method` has no entries.
    async fn collect_pages(
        &self,
        method: &ListMethod,
        entries: &mut Vec<CatalogEntry>,
    ) -> Result<(), RequestError> {
        let options = RequestOptions::default();
        let mut params = Json::default();
        let mut visited_cursors = HashSet::new();
        loop {
            let page = match self
                .send_request(method.name, params.clone(), &options)
                .await
            {
                Err(error) if visited_cursors.is_empty() && is_method_not_found(&error) => {
                    return Ok(());
                }
                result => result?,
            };
            let page_entries = method.parse_entries(&page)?;
            let next_cursor = page.as_json_ref().get_string("nextCursor");
            if let Some(cursor) = &next_cursor
                && !visited_cursors.insert(cursor.clone())
            {
                append_new_entries(entries, page_entries);
                self.interceptor.emit_warning(format!(
                    "{} repeated a cursor, so the list may be incomplete",
                    method.name
                ));
                return Ok(());
            }
            entries.extend(page_entries);
            if entries.len() > MAX_LIST_ENTRIES || visited_cursors.len() > MAX_LIST_PAGES {
                return Err(RequestError::from(ResponseError::ListTooLong {
                    method: method.name,
                    max_entries: MAX_LIST_ENTRIES,
                    max_pages: MAX_LIST_PAGES,
                }));
            }
            let Some(cursor) = next_cursor else {
                return Ok(());
            };
            params.set("cursor", Json::String(cursor));
        }
    }
}

fn is_method_not_found(error: &RequestError) -> bool {
    let expected_code = i64::from(ErrorCode::METHOD_NOT_FOUND.0);
    matches!(error, RequestError::Protocol { code, .. } if *code == expected_code)
}

/// Appends those of `page_entries` whose name is not in `entries`.
fn append_new_entries(entries: &mut Vec<CatalogEntry>, mut page_entries: Vec<CatalogEntry>) {
    let existing_names: HashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    page_entries.retain(|entry| !existing_names.contains(entry.name.as_str()));
    entries.extend(page_entries);
}
