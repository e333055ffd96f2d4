//! Draws the `up` machine in Mermaid, and holds the README's picture to that drawing.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{env, fs, path::Path};

use serde_json::Value;

const OPENING: &str = "<!-- Drawn from statemachine/up.asl.json: UPDATE_GRAPH=1 cargo test --workspace --test graph -->\n```mermaid\n";

#[test]
fn the_readme_shows_the_graph_of_up() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../README.md");
    let readme = fs::read_to_string(&path).unwrap();
    let (before, rest) = readme.split_once(OPENING).expect("the README has lost its picture");
    let (shown, after) = rest.split_once("```").unwrap();
    let drawn = draw(&serde_json::from_str(vpcward_statemachine::UP).unwrap());
    if env::var_os("UPDATE_GRAPH").is_some_and(|value| value == "1") {
        fs::write(path, format!("{before}{OPENING}{drawn}```{after}")).unwrap();
    } else {
        assert_eq!(shown, drawn, "the README's picture is stale; run this with UPDATE_GRAPH=1");
    }
}

#[test]
fn every_task_is_drawn_once() {
    for definition in [vpcward_statemachine::UP, vpcward_statemachine::DOWN] {
        let machine: Value = serde_json::from_str(definition).unwrap();
        let tasks = machine.to_string().matches(r#""Type":"Task""#).count();
        let drawn = draw(&machine);
        assert_eq!(drawn.lines().filter(|line| line.ends_with("\")")).count(), tasks, "{drawn}");
    }
}

fn draw(machine: &Value) -> String {
    let lines = indented(Scope(machine).lines());
    format!("flowchart TD\n{}\n", lines.collect::<Vec<_>>().join("\n"))
}

/// The top level, a branch or an item processor.
#[derive(Clone, Copy)]
struct Scope<'a>(&'a Value);

impl<'a> Scope<'a> {
    fn lines(self) -> Vec<String> {
        let mut drawn = self.onward(vec![self.start()]);
        let mut lines = Vec::new();
        // Nearly every state has a Catch, so what only a Catch leads to gets one arrow for all.
        let catchers = drawn.iter().flat_map(|name| items(&self.state(name)["Catch"]));
        let handlers: Vec<_> =
            catchers.flat_map(|catcher| self.landing(&catcher["Next"])).collect();
        for handler in handlers {
            if !drawn.contains(&handler) {
                lines.push(format!("{0}_failure([any failure]) -.-> {0}", id(handler)));
                drawn.push(handler);
                drawn = self.onward(drawn);
            }
        }
        let edges = drawn.iter().flat_map(|from| self.edges(from));
        drawn.iter().flat_map(|name| self.shape(name)).chain(edges).chain(lines).collect()
    }

    fn shape(self, name: &str) -> Vec<String> {
        let state = self.state(name);
        match state["Type"].as_str().unwrap() {
            "Map" => subgraph(&id(name), name, Scope(&state["ItemProcessor"]).lines()),
            "Parallel" => {
                let branches = items(&state["Branches"]).flat_map(|branch| Scope(branch).branch());
                subgraph(&id(name), name, branches.collect())
            }
            _ => vec![format!("{}(\"{name}\")", id(name))],
        }
    }

    /// A branch is named by its state `NAME done`. One that is only a Map is that Map's box.
    fn branch(self) -> Vec<String> {
        let states = self.0["States"].as_object().unwrap();
        if states.len() == 1 && self.state(self.start())["Type"] == "Map" {
            return self.lines();
        }
        let title = states.keys().find_map(|name| name.strip_suffix(" done")).unwrap_or(" ");
        subgraph(&format!("{}_branch", id(self.start())), title, self.lines())
    }

    /// The usual way on is a solid arrow, and any other a dotted one. Polling is not drawn.
    fn edges(self, from: &'a str) -> Vec<String> {
        let next = &self.state(from)["Next"];
        let arrow = |to| if self.usual(next) == Some(to) { "-->" } else { "-.->" };
        let targets = self.landing(next).into_iter().filter(|to| *to != from);
        targets.map(|to| format!("{} {} {}", id(from), arrow(to), id(to))).collect()
    }

    /// The drawn state that a transition reaches if every Choice takes its default.
    fn usual(self, next: &'a Value) -> Option<&'a str> {
        let name = next.as_str()?;
        let state = self.state(name);
        if is_drawn(state) {
            Some(name)
        } else {
            self.usual(state.get("Default").or(state.get("Next"))?)
        }
    }

    /// `names`, and then every drawn state that they lead to.
    fn onward(self, mut names: Vec<&'a str>) -> Vec<&'a str> {
        let mut visited = 0;
        while let Some(name) = names.get(visited) {
            for next in self.landing(&self.state(name)["Next"]) {
                if !names.contains(&next) {
                    names.push(next);
                }
            }
            visited += 1;
        }
        names
    }

    /// The drawn states that a transition reaches through Pass, Wait and Choice states, the one at
    /// the end of the defaults first.
    fn landing(self, next: &'a Value) -> Vec<&'a str> {
        let (mut ahead, mut seen, mut found) = (vec![next], Vec::new(), Vec::new());
        while let Some(next) = ahead.pop() {
            let Some(name) = next.as_str().filter(|name| !seen.contains(name)) else { continue };
            seen.push(name);
            let state = self.state(name);
            if is_drawn(state) {
                found.push(name);
            } else {
                ahead.extend(items(&state["Choices"]).map(|rule| &rule["Next"]));
                ahead.extend([&state["Default"], &state["Next"]]);
            }
        }
        found
    }

    fn start(self) -> &'a str {
        self.landing(&self.0["StartAt"])[0]
    }

    fn state(self, name: &str) -> &'a Value {
        &self.0["States"][name]
    }
}

fn is_drawn(state: &Value) -> bool {
    matches!(state["Type"].as_str(), Some("Task" | "Parallel" | "Map"))
}

fn subgraph(id: &str, title: &str, body: Vec<String>) -> Vec<String> {
    let opening = [format!("subgraph {id} [\"{title}\"]"), "  direction TB".to_owned()];
    opening.into_iter().chain(indented(body)).chain(["end".to_owned()]).collect()
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn id(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}
