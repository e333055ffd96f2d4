//! Takes typed values out of another tool's file.
//!
//! A value that cannot be read is noted and counts as absent, so that one pass finds every mistake
//! and every unset variable.

use std::{collections::BTreeMap, fmt::Display};

use super::{
    field::Field,
    node::{Value, boolean, number},
    printable,
    template::{self, Env, Unfilled},
};
use crate::{Error, listing, spec::Tags};

const SHOWN_PROBLEMS: usize = 12;

pub(crate) struct Reader<'a> {
    /// `None` for a format that has no variables.
    env: Option<Env<'a>>,
    problems: Vec<Error>,
    /// Each unset variable, with the first key that needs it and that key's line.
    unset: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(env: Option<Env<'a>>) -> Self {
        Self { env, problems: Vec::new(), unset: BTreeMap::new(), warnings: Vec::new() }
    }

    pub(super) fn note(&mut self, problem: Error) {
        self.problems.push(problem);
    }

    pub(crate) fn refuse(&mut self, field: &Field, why: impl Display) {
        self.note(field.refusal(self.peek(field).as_deref(), why));
    }

    pub(super) fn warn(&mut self, field: &Field, what: impl Display) {
        self.warnings.push(format!("line {}: `{}` {what}", field.line, field.path));
    }

    /// A scalar's text, or the text as written if its variables are unset. This is for a value that is
    /// only compared or refused, so that the user is not asked to set its variables.
    pub(super) fn peek(&self, field: &Field) -> Option<String> {
        let Value::Scalar { text, quoted } = field.value() else { return None };
        let filled = self.env.and_then(|env| template::fill(text, *quoted, env).ok());
        Some(filled.unwrap_or_else(|| text.clone()))
    }

    /// Whether a value asks for something. Go's zero values do not. An empty map does: `ipv6: {}`
    /// turns IPv6 on.
    pub(crate) fn is_set(&self, field: &Field) -> bool {
        match field.value() {
            Value::Null => false,
            Value::Scalar { .. } => self
                .peek(field)
                .is_some_and(|text| !text.is_empty() && boolean(&text) != Some(false)),
            Value::List(items) => !items.is_empty(),
            Value::Map(_) => true,
        }
    }

    /// A scalar's text, unless it is empty or depends on an unset variable.
    pub(crate) fn known(&self, field: &Field) -> Option<String> {
        self.peek(field).filter(|text| !text.is_empty() && !text.contains("${"))
    }

    /// The tags at `field`, except those that depend on an unset variable.
    pub(crate) fn tags(&self, field: &Field) -> Tags {
        let key = |key: &str| match self.env {
            Some(env) => template::fill(key, true, env).ok(),
            None => Some(key.to_owned()),
        };
        let value = |field: &Field| self.peek(field).filter(|text| !text.contains("${"));
        field.entries().filter_map(|(name, field)| Some((key(name)?, value(&field)?))).collect()
    }

    /// Fills in `text`, which is the key or the value of `field`.
    pub(super) fn fill(&mut self, field: &Field, text: &str, quoted: bool) -> Option<String> {
        let Some(env) = self.env else { return Some(text.to_owned()) };
        match template::fill(text, quoted, env) {
            Ok(filled) => return Some(filled),
            Err(Unfilled::Unset(names)) => {
                for name in names {
                    let place = || format!("`{}` on line {}", field.path, field.line);
                    self.unset.entry(name).or_insert_with(place);
                }
            }
            Err(Unfilled::Malformed) => {
                let why = "expected variables as `${VAR}`, `${VAR:-default}` or `${VAR:=default}`";
                self.note(field.refusal(Some(text), why));
            }
        }
        None
    }

    pub(super) fn text(&mut self, field: &Field) -> Option<String> {
        match field.value() {
            Value::Scalar { text, quoted } => return self.fill(field, text, *quoted),
            Value::Null => {}
            Value::List(_) | Value::Map(_) => self.refuse(field, "expected a single value"),
        }
        None
    }

    /// Both tools are written in Go, where an empty string is an absent one.
    pub(super) fn optional(&mut self, field: &Field) -> Option<String> {
        self.text(field).filter(|text| !text.is_empty())
    }

    /// An id, a region or another word that AWS spells in lower case.
    pub(super) fn word(&mut self, field: &Field) -> Option<String> {
        self.optional(field).map(|text| text.to_ascii_lowercase())
    }

    /// The words of a list, each with its place.
    pub(super) fn words<'f>(&mut self, field: &Field<'f>, what: &str) -> Vec<(Field<'f>, String)> {
        let items = self.list(field).into_iter();
        let word = |item| self.required(&item, what).map(|text| (item, text.to_ascii_lowercase()));
        items.filter_map(word).collect()
    }

    pub(super) fn required(&mut self, field: &Field, what: &str) -> Option<String> {
        if !field.is_given() || self.peek(field).is_some_and(|text| text.is_empty()) {
            self.refuse(field, format_args!("expected {what}"));
            return None;
        }
        self.text(field)
    }

    pub(super) fn flag(&mut self, field: &Field) -> Option<bool> {
        self.parsed(field, boolean, "true or false")
    }

    pub(super) fn count(&mut self, field: &Field) -> Option<u64> {
        self.parsed(field, number, "a whole number")
    }

    /// The meaning of one of `words`, in any letter case.
    pub(super) fn choice<T: Copy>(&mut self, field: &Field, words: &[(&str, T)]) -> Option<T> {
        let allowed = listing(words.iter().map(|(word, _)| format!("`{word}`")));
        let find = |text: &str| {
            words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|found| found.1)
        };
        self.parsed(field, find, &format!("one of {allowed}"))
    }

    fn parsed<T>(
        &mut self,
        field: &Field,
        parse: impl Fn(&str) -> Option<T>,
        allowed: &str,
    ) -> Option<T> {
        let parsed = parse(&self.optional(field)?);
        if parsed.is_none() {
            self.refuse(field, format_args!("expected {allowed}"));
        }
        parsed
    }

    pub(crate) fn list<'f>(&mut self, field: &Field<'f>) -> Vec<Field<'f>> {
        if !matches!(field.value(), Value::List(_) | Value::Null) {
            self.refuse(field, "expected a list");
        }
        field.items().collect()
    }

    pub(crate) fn map<'f>(&mut self, field: &Field<'f>) -> Vec<(&'f str, Field<'f>)> {
        if !matches!(field.value(), Value::Map(_) | Value::Null) {
            self.refuse(field, "expected keys and values");
        }
        field.entries().collect()
    }

    /// The warnings, if nothing went wrong. Problems come before unset variables, since setting
    /// those would not help.
    pub(crate) fn finish(self) -> Result<Vec<String>, Error> {
        if !self.problems.is_empty() {
            let shown = self.problems.iter().take(SHOWN_PROBLEMS);
            let mut lines: Vec<String> = shown.map(Error::to_string).collect();
            if self.problems.len() > SHOWN_PROBLEMS {
                lines.push(format!("and {} more", self.problems.len() - SHOWN_PROBLEMS));
            }
            return Err(Error::invalid(lines.join("\n")));
        }
        if !self.unset.is_empty() {
            let unset = self.unset.iter();
            let needs: Vec<String> =
                unset.map(|(name, place)| format!("{} (for {place})", printable(name))).collect();
            return Err(Error::invalid(format!(
                "the file needs variables that are not set: {}; set them in the environment",
                needs.join(", ")
            )));
        }
        Ok(self.warnings)
    }
}
