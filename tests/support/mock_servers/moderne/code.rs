//! The fictional repositories and the source files in them.

use serde_json::Value;

pub(super) const ORIGIN: &str = "git.example.com";
pub(super) const MATCHING_LINES: [usize; 3] = [12, 27, 40];
const FILES_PER_REPOSITORY: usize = 15;
const LONG_FILE_NUMBER: usize = 1;
/// The last file, so that the cursor-like code is on the page that has no real cursor.
const FALSE_CURSOR_FILE_NUMBER: usize = REPOSITORIES.len() * FILES_PER_REPOSITORY;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Repository {
    pub path: &'static str,
    pub branch: &'static str,
    pub commit: &'static str,
}

pub(super) const REPOSITORIES: [Repository; 3] = [
    Repository {
        path: "quillfern/billing",
        branch: "main",
        commit: "a1b2c3d4e5f60718293a4b5c6d7e8f9012345678",
    },
    Repository {
        path: "quillfern/storefront",
        branch: "main",
        commit: "b2c3d4e5f60718293a4b5c6d7e8f90123456789a",
    },
    Repository {
        path: "tinwhistle/routing",
        branch: "release/2.x",
        commit: "c3d4e5f60718293a4b5c6d7e8f90123456789ab1",
    },
];

impl Repository {
    /// Whether an `{ origin, path, branch }` argument names this repository.
    pub(super) fn matches_argument(&self, argument: &Value) -> bool {
        argument["origin"] == ORIGIN
            && argument["path"] == self.path
            && argument["branch"] == self.branch
    }
}

pub(super) struct SourceFile {
    pub repository: Repository,
    number: usize,
}

pub(super) fn list_files(repositories: &[Repository]) -> Vec<SourceFile> {
    let file_repositories = REPOSITORIES
        .into_iter()
        .flat_map(|repository| [repository; FILES_PER_REPOSITORY]);
    let files = file_repositories
        .zip(1..)
        .map(|(repository, number)| SourceFile { repository, number });
    files
        .filter(|file| repositories.contains(&file.repository))
        .collect()
}

impl SourceFile {
    pub(super) fn get_path(&self) -> String {
        format!("src/main/java/com/example/Service{:02}.java", self.number)
    }

    pub(super) fn get_line_count(&self) -> usize {
        if self.number == LONG_FILE_NUMBER {
            4500
        } else {
            60
        }
    }

    pub(super) fn get_line(&self, line: usize) -> String {
        match MATCHING_LINES.iter().position(|&number| number == line) {
            Some(0) => "List<String> names = new ArrayList<>();".to_owned(),
            Some(1) => format!(r#"names.add("entry, number {}");"#, self.number),
            Some(_) if self.number == FALSE_CURSOR_FILE_NUMBER => {
                r#"names.add(token); // nextCursor: "decoy""#.to_owned()
            }
            Some(_) => "names.add(token);".to_owned(),
            None => format!("// line {line} of Service{:02}", self.number),
        }
    }

    pub(super) fn format_numbered_line(&self, line: usize) -> String {
        format!("{line:>6}: {}", self.get_line(line))
    }
}
