//! Maps semantic roles to styles, from a built-in theme or a user's theme file.

use std::{collections::BTreeMap, ops::Index};

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use strum::EnumCount;

use crate::{
    config::{ConfigError, Environment, parse_toml, read_optional_file},
    model::{CallStatus, JsonKind},
};

/// The name and contents of each built-in theme file.
const BUILT_IN_THEMES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/themes.rs"));
const DEFAULT_THEME_NAME: &str = "default";

#[derive(Debug, thiserror::Error)]
pub enum ThemeError {
    #[error(
        "no theme is named {name}; the built-in themes are {}",
        list_built_in_names()
    )]
    NotFound { name: String },
    #[error("{location}: \"{token}\" is not a color or a style modifier")]
    InvalidStyle { location: String, token: String },
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// The purpose of a piece of text. Each role is a key in a theme file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, EnumCount)]
pub(super) enum StyleRole {
    #[serde(rename = "text")]
    Text,
    #[serde(rename = "muted")]
    Muted,
    #[serde(rename = "accent")]
    Accent,
    #[serde(rename = "border")]
    Border,
    #[serde(rename = "heading")]
    Heading,
    #[serde(rename = "selected")]
    Selected,
    #[serde(rename = "marked")]
    Marked,
    #[serde(rename = "good")]
    Success,
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "key")]
    Key,
    #[serde(rename = "string")]
    String,
    #[serde(rename = "number")]
    Number,
}

impl StyleRole {
    pub(super) fn from_status(status: CallStatus) -> Self {
        match status {
            CallStatus::Pending | CallStatus::Running => Self::Accent,
            CallStatus::Done | CallStatus::HasMorePages => Self::Success,
            CallStatus::Partial | CallStatus::Cancelled | CallStatus::Unknown => Self::Warning,
            CallStatus::Failed | CallStatus::Rejected | CallStatus::NotSent => Self::Error,
        }
    }

    pub(super) fn from_json_kind(kind: JsonKind) -> Self {
        match kind {
            JsonKind::String => Self::String,
            JsonKind::Number | JsonKind::Bool => Self::Number,
            JsonKind::Null | JsonKind::Array | JsonKind::Object => Self::Muted,
        }
    }
}

#[derive(Debug)]
pub(super) struct Theme {
    styles: [Style; StyleRole::COUNT],
    has_color: bool,
}

impl Index<StyleRole> for Theme {
    type Output = Style;

    fn index(&self, role: StyleRole) -> &Style {
        &self.styles[role as usize]
    }
}

impl Theme {
    /// Loads the default theme, then the built-in theme `name`, then the user's theme `name`. Each
    /// overrides the roles that it defines. With `NO_COLOR`, only the default's modifiers apply.
    pub(super) fn load(name: &str, environment: &Environment) -> Result<Self, ThemeError> {
        let directory = environment.get_config_directory().join("themes");
        let path = directory.join(format!("{name}.toml"));
        let user_source = read_optional_file(&path)?;
        let built_in_source = find_built_in_theme(name);
        if built_in_source.is_none() && user_source.is_none() {
            return Err(ThemeError::NotFound {
                name: name.to_owned(),
            });
        }
        let mut theme = Self {
            styles: Default::default(),
            has_color: environment.get_variable("NO_COLOR").is_none(),
        };
        let default_source = find_built_in_theme(DEFAULT_THEME_NAME).unwrap_or_default();
        theme.apply_source(default_source, DEFAULT_THEME_NAME)?;
        if !theme.has_color {
            theme.remove_colors();
            return Ok(theme);
        }
        if let Some(source) = built_in_source {
            theme.apply_source(source, name)?;
        }
        if let Some(source) = user_source {
            theme.apply_source(&source, &environment.format_path(&path))?;
        }
        Ok(theme)
    }

    pub(super) fn has_color(&self) -> bool {
        self.has_color
    }

    /// Applies the contents of a theme file. `location` identifies the file in errors.
    fn apply_source(&mut self, source: &str, location: &str) -> Result<(), ThemeError> {
        let definitions: BTreeMap<StyleRole, String> = parse_toml(source, location)?;
        for (role, definition) in definitions {
            self.styles[role as usize] = parse_style(&definition, location)?;
        }
        Ok(())
    }

    fn remove_colors(&mut self) {
        for style in &mut self.styles {
            style.fg = None;
            style.bg = None;
        }
    }
}

fn find_built_in_theme(name: &str) -> Option<&'static str> {
    BUILT_IN_THEMES
        .iter()
        .find(|(theme_name, _)| *theme_name == name)
        .map(|(_, source)| *source)
}

fn list_built_in_names() -> String {
    let names: Vec<&str> = BUILT_IN_THEMES.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

/// Parses a definition such as `bold yellow on #202020`.
fn parse_style(definition: &str, location: &str) -> Result<Style, ThemeError> {
    let parse_color = |token: &str| {
        token
            .parse::<Color>()
            .map_err(|_| ThemeError::InvalidStyle {
                location: location.to_owned(),
                token: token.to_owned(),
            })
    };
    let mut style = Style::new();
    let mut tokens = definition.split_whitespace();
    while let Some(token) = tokens.next() {
        style = match Modifier::from_name(&token.to_uppercase()) {
            Some(modifier) => style.add_modifier(modifier),
            None if token == "on" => style.bg(parse_color(tokens.next().unwrap_or_default())?),
            None => style.fg(parse_color(token)?),
        };
    }
    Ok(style)
}

#[cfg(test)]
mod tests {
    use std::{assert_matches, fs};

    use super::*;

    fn load_user_theme(source: &str) -> Result<Theme, ThemeError> {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::new_isolated(home.path());
        let directory = environment.get_config_directory().join("themes");
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("custom.toml"), source).unwrap();
        Theme::load("custom", &environment)
    }

    #[test]
    fn every_built_in_theme_loads() {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::new_isolated(home.path());
        for (name, _) in BUILT_IN_THEMES {
            let theme = Theme::load(name, &environment).unwrap();
            assert!(theme[StyleRole::Error].fg.is_some(), "{name}");
        }
        assert_matches!(
            Theme::load("missing", &environment),
            Err(ThemeError::NotFound { .. })
        );
    }

    #[test]
    fn no_color_removes_colors_and_keeps_modifiers() {
        let home = tempfile::tempdir().unwrap();
        let mut environment = Environment::new_isolated(home.path());
        environment.variables.insert("NO_COLOR".into(), "1".into());
        let theme = Theme::load("nord", &environment).unwrap();
        assert!(
            theme
                .styles
                .iter()
                .all(|style| style.fg.is_none() && style.bg.is_none())
        );
        assert!(
            theme[StyleRole::Selected]
                .add_modifier
                .contains(Modifier::REVERSED)
        );
    }

    #[test]
    fn user_theme_overrides_only_the_roles_that_it_defines() {
        let theme = load_user_theme("\u{feff}accent = 'bold #102030 on red'\r\n").unwrap();
        let expected = Style::new()
            .bold()
            .fg(Color::Rgb(16, 32, 48))
            .bg(Color::Red);
        assert_eq!(theme[StyleRole::Accent], expected);
        assert_eq!(theme[StyleRole::Error].fg, Some(Color::Red));
    }

    #[test]
    fn invalid_style_reports_its_token() {
        assert_matches!(
            load_user_theme("accent = 'bold purplish'"),
            Err(ThemeError::InvalidStyle { token, .. }) if token == "purplish"
        );
    }
}
