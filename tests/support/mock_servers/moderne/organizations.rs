//! Moderne's organization tree, and the tools that list it and manage user organizations.

use serde_json::{Value, json};

use super::code::{REPOSITORIES, Repository};
use super::tool::{
    JsonFields, MockToolResult, build_failure, build_json_result, build_structured_result,
    require_rule,
};

const ROOT_ID: &str = "ALL";
const SHARED_IDS: [&str; 3] = [ROOT_ID, "ALL/Default", "ALL/Open Source/Sample Estate"];
const OWNER_ID: &str = "Users/dev@example.com";
const GROUPING_IDS: [&str; 2] = ["Users", OWNER_ID];
const DEFAULT_LIMIT: usize = 25;

#[derive(Clone)]
pub(super) struct Organization {
    pub id: String,
    pub repositories: Vec<Repository>,
}

impl Organization {
    /// Stricter than the `runnable` field, which is true for the root although it rejects runs.
    pub(super) fn can_run_recipes(&self) -> bool {
        self.id != ROOT_ID && !self.is_grouping()
    }

    fn is_grouping(&self) -> bool {
        GROUPING_IDS.contains(&self.id.as_str())
    }

    fn get_user_defined_name(&self) -> Option<&str> {
        self.id.strip_prefix(OWNER_ID)?.strip_prefix('/')
    }

    fn get_name(&self) -> &str {
        self.get_user_defined_name()
            .or_else(|| self.id.rsplit('/').next())
            .unwrap_or_default()
    }

    fn build_summary(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.get_name(),
            "repositoryCount": self.repositories.len(),
            "userOrganization": self.get_user_defined_name().is_some(),
            "runnable": !self.is_grouping(),
        })
    }
}

#[derive(Default)]
pub(super) struct Organizations {
    user_organizations: Vec<Organization>,
}

impl Organizations {
    /// Finds an organization by its ID, its path from the root, or its name.
    pub(super) fn find_organization(&self, identifier: &str) -> MockToolResult<Organization> {
        let is_match = |organization: &Organization| {
            [
                &organization.id,
                &format!("{ROOT_ID}/{}", organization.id),
                organization.get_name(),
            ]
            .contains(&identifier)
        };
        self.build_tree()
            .into_iter()
            .find(is_match)
            .ok_or_else(|| build_failure(format!("No organization is called {identifier}.")))
    }

    pub(super) fn list_organizations(&self, arguments: &Value) -> Value {
        let query = arguments.get_string("query").to_lowercase();
        let mut matches = self.build_tree();
        matches.retain(|organization| organization.id.to_lowercase().contains(&query));
        matches.sort_by_key(|organization| {
            organization.id.to_lowercase() != query
                && organization.get_name().to_lowercase() != query
        });
        let total_count = matches.len();
        matches.truncate(arguments.get_count("limit").unwrap_or(DEFAULT_LIMIT));
        let mut lines = vec![format!("Organizations found: {total_count}")];
        lines.extend(matches.iter().map(|organization| {
            format!(
                "- {} ({} repositories)",
                organization.id,
                organization.repositories.len()
            )
        }));
        if matches.len() < total_count {
            lines.push(format!(
                "The list was cut off at {} of {total_count}. Use a narrower query.",
                matches.len()
            ));
        }
        let organizations: Value = matches.iter().map(Organization::build_summary).collect();
        build_structured_result(lines.join("\n"), json!({ "organizations": organizations }))
    }

    pub(super) fn create_organization(&mut self, arguments: &Value) -> MockToolResult {
        let created = Organization {
            id: self.allocate_id(arguments, None)?,
            repositories: parse_repositories(arguments)?,
        };
        let result = build_json_result(created.build_summary());
        self.user_organizations.push(created);
        Ok(result)
    }

    pub(super) fn update_organization(&mut self, arguments: &Value) -> MockToolResult {
        let id = arguments.get_string("id");
        let position = self
            .user_organizations
            .iter()
            .position(|organization| organization.id == id);
        let position = position.ok_or_else(|| {
            build_failure(format!("You have no user organization with the id {id}."))
        })?;
        let mut updated = self.user_organizations[position].clone();
        if arguments.has_field("name") {
            updated.id = self.allocate_id(arguments, Some(id))?;
        }
        if arguments.has_field("repositories") {
            updated.repositories = parse_repositories(arguments)?;
        }
        self.user_organizations[position] = updated;
        Ok(build_json_result(
            self.user_organizations[position].build_summary(),
        ))
    }

    pub(super) fn delete_organization(&mut self, arguments: &Value) -> Value {
        let is_deleted = self
            .user_organizations
            .extract_if(.., |organization| {
                organization.id == arguments.get_string("id")
            })
            .count()
            > 0;
        build_json_result(json!({ "id": arguments["id"], "deleted": is_deleted }))
    }

    fn allocate_id(&self, arguments: &Value, current_id: Option<&str>) -> MockToolResult<String> {
        let name = arguments.get_string("name");
        let id = format!("{OWNER_ID}/{name}");
        if current_id != Some(&id)
            && self
                .user_organizations
                .iter()
                .any(|organization| organization.id == id)
        {
            return Err(build_failure(format!(
                "You already have a user organization called {name}."
            )));
        }
        Ok(id)
    }

    fn build_tree(&self) -> Vec<Organization> {
        let mut grouped_repositories = REPOSITORIES.to_vec();
        grouped_repositories.retain(|repository| {
            self.user_organizations
                .iter()
                .any(|organization| organization.repositories.contains(repository))
        });
        let shared = SHARED_IDS.map(|id| Organization {
            id: id.into(),
            repositories: REPOSITORIES.to_vec(),
        });
        let groupings = GROUPING_IDS.map(|id| Organization {
            id: id.into(),
            repositories: grouped_repositories.clone(),
        });
        [&shared[..], &groupings, &self.user_organizations].concat()
    }
}

fn parse_repositories(arguments: &Value) -> MockToolResult<Vec<Repository>> {
    let repository_arguments = arguments.get_list("repositories");
    for argument in repository_arguments {
        // The schema of the update tool leaves its items unchecked.
        let is_well_formed = ["origin", "path", "branch"]
            .iter()
            .all(|key| argument[key].is_string());
        require_rule(
            is_well_formed,
            "Each repository is an object with origin, path and branch.",
        )?;
        if !REPOSITORIES
            .iter()
            .any(|repository| repository.matches_argument(argument))
        {
            return Err(build_failure(format!(
                "Nothing was saved: none of your organizations holds {argument}."
            )));
        }
    }
    Ok(REPOSITORIES
        .into_iter()
        .filter(|repository| {
            repository_arguments
                .iter()
                .any(|argument| repository.matches_argument(argument))
        })
        .collect())
}
