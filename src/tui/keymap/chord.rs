//! A key with its modifiers, normalized so that all terminals report it identically.

use std::{fmt, str::FromStr};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const MODIFIER_PREFIXES: [(KeyModifiers, &str); 3] = [
    (KeyModifiers::CONTROL, "Ctrl+"),
    (KeyModifiers::ALT, "Alt+"),
    (KeyModifiers::SHIFT, "Shift+"),
];

#[derive(Debug, thiserror::Error)]
#[error("{name} is not a key")]
pub struct ParseKeyError {
    name: String,
    source: crokey::ParseKeyError,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyChord {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl KeyChord {
    /// Returns the character that this key inserts into a text field.
    pub fn as_typed_character(self) -> Option<char> {
        if self
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)
        {
            return None;
        }
        self.code.as_char()
    }
}

impl From<KeyEvent> for KeyChord {
    /// Merges Shift into the key code. Only some terminals report it with an uppercase character.
    fn from(event: KeyEvent) -> Self {
        let KeyEvent {
            code, modifiers, ..
        } = event;
        let is_shifted = modifiers.contains(KeyModifiers::SHIFT);
        let shifted_code = match code {
            KeyCode::Char(character) if is_shifted => KeyCode::Char(character.to_ascii_uppercase()),
            KeyCode::Tab | KeyCode::BackTab if is_shifted => KeyCode::BackTab,
            _ => return Self { code, modifiers },
        };
        Self {
            code: shifted_code,
            modifiers: modifiers.difference(KeyModifiers::SHIFT),
        }
    }
}

impl From<KeyChord> for KeyEvent {
    fn from(chord: KeyChord) -> Self {
        Self::new(chord.code, chord.modifiers)
    }
}

impl FromStr for KeyChord {
    type Err = ParseKeyError;

    /// Parses a single character, or a name such as `ctrl-r` or `Ctrl+R`.
    fn from_str(name: &str) -> Result<Self, ParseKeyError> {
        if let Ok(character) = name.parse() {
            return Ok(Self {
                code: KeyCode::Char(character),
                modifiers: KeyModifiers::NONE,
            });
        }
        let combination =
            crokey::parse(&name.replacen('+', "-", 2)).map_err(|source| ParseKeyError {
                name: name.to_owned(),
                source,
            })?;
        Ok(KeyEvent::new(*combination.codes.first(), combination.modifiers).into())
    }
}

impl fmt::Display for KeyChord {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (modifier, prefix) in MODIFIER_PREFIXES {
            if self.modifiers.contains(modifier) {
                formatter.write_str(prefix)?;
            }
        }
        match self.code {
            KeyCode::Char(' ') => formatter.write_str("Space"),
            KeyCode::Char(character) if self.modifiers.is_empty() => {
                write!(formatter, "{character}")
            }
            KeyCode::Char(character) => write!(formatter, "{}", character.to_ascii_uppercase()),
            KeyCode::BackTab => formatter.write_str("Shift+Tab"),
            KeyCode::F(number) => write!(formatter, "F{number}"),
            code => write!(formatter, "{code:?}"),
        }
    }
}
