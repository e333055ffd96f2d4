//! Fills in the variables of a clusterctl template, one value at a time.
//!
//! clusterctl substitutes in the file's text. Doing it after parsing means that only the variables
//! we use need be set, and that none can change the file's structure.

pub(crate) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

const MAX_NESTING: usize = 8;

pub(super) enum Unfilled {
    /// These variables have neither a value nor a default.
    Unset(Vec<String>),
    Malformed,
}

/// `quoted` says whether the file has quotes around `text`.
pub(super) fn fill(text: &str, quoted: bool, env: Env) -> Result<String, Unfilled> {
    let mut unset = Vec::new();
    let filled = expand(text, quoted, env, &mut unset, 0).ok_or(Unfilled::Malformed)?;
    if unset.is_empty() { Ok(filled) } else { Err(Unfilled::Unset(unset)) }
}

fn expand(
    text: &str,
    quoted: bool,
    env: Env,
    unset: &mut Vec<String>,
    depth: usize,
) -> Option<String> {
    if depth > MAX_NESTING {
        return None;
    }
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        filled.push_str(before);
        if before.ends_with('$') {
            // `$${` is how a template writes a literal `${`.
            filled.push('{');
            rest = after;
            continue;
        }
        let (inside, after) = until_closed(after)?;
        let (name, default) = split(inside)?;
        match (env(name), default) {
            (Some(value), _) if default.is_none() || !value.is_empty() => filled.push_str(&value),
            (_, Some(default)) => {
                // In `key: ${VAR:=""}`, the quotes are YAML's once clusterctl has substituted.
                let is_whole = !quoted && inside.len() + "${}".len() == text.len();
                let default = if is_whole { unquote(default) } else { default };
                filled.push_str(&expand(default, true, env, unset, depth + 1)?);
            }
            (_, None) => unset.push(name.to_owned()),
        }
        rest = after;
    }
    Some(filled + rest)
}

/// Splits at the brace that closes a variable, passing over those of variables in its default.
fn until_closed(text: &str) -> Option<(&str, &str)> {
    let mut open = 1_usize;
    for (at, brace) in text.match_indices(['{', '}']) {
        open = if brace == "{" { open + 1 } else { open - 1 };
        if open == 0 {
            return Some((&text[..at], &text[at + 1..]));
        }
    }
    None
}

/// A variable's name and its default.
fn split(inside: &str) -> Option<(&str, Option<&str>)> {
    let inside = inside.trim_start();
    let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (name, rest) = inside.split_at(end.unwrap_or(inside.len()));
    let default = [":-", ":=", "="].iter().find_map(|operator| rest.strip_prefix(operator));
    (!name.is_empty() && (default.is_some() || rest.trim().is_empty())).then_some((name, default))
}

fn unquote(text: &str) -> &str {
    ['"', '\''].iter().find_map(|&q| text.strip_prefix(q)?.strip_suffix(q)).unwrap_or(text)
}
