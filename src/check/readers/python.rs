//! Python: writes to `os.environ`, and dicts of settings.

use tree_sitter::Node;

use super::{Context, Document, Read, maps, remark};
use crate::check::assignment::{
    Assignment, DefectKind, Event, Quoting, Reach, RemarkKind, Syntax, Text,
};
use crate::error::{Error, Problem};
use crate::limits;

pub fn read(document: &Document, context: &mut Context<'_>) -> Read {
    let is_python = document.extension() == "py"
        || document.interpreter().is_some_and(|line| line.contains("python"));
    is_python.then(|| read_file(document, context))
}

fn read_file(document: &Document, context: &mut Context<'_>) -> Result<Vec<Event>, Error> {
    let text = &document.file.text;
    if !context.mentions_setting(text) {
        return Ok(Vec::new());
    }
    let tree = context.parse(tree_sitter_python::LANGUAGE, document, text)?;
    let mut module = Module { document, context, events: Vec::new() };
    module.read_node(tree.root_node(), false, 0)?;
    Ok(module.events)
}

struct Module<'a, 'k> {
    document: &'a Document,
    context: &'a mut Context<'k>,
    events: Vec<Event>,
}

fn children<'tree>(node: Node<'tree>) -> Vec<Node<'tree>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// What stands after the last dot.
fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}

impl<'a> Module<'a, '_> {
    fn source(&self, node: Node<'_>) -> &'a str {
        self.document.file.text.get(node.byte_range()).unwrap_or(&self.document.file.text[..0])
    }

    fn field(&self, node: Node<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.source(child))
    }

    /// The text of a string literal, unless a part of it is computed or escaped.
    fn string(&self, node: Node<'_>) -> Option<String> {
        let part = |part: Node<'_>| match part.kind() {
            "string_start" | "string_end" => Some(String::new()),
            "string_content" if part.child_count() == 0 => Some(self.source(part).into()),
            "string" => self.string(part),
            _ => None,
        };
        let is_string = matches!(node.kind(), "string" | "concatenated_string");
        is_string.then(|| children(node).into_iter().map(part).collect())?
    }

    /// The value as `str` would give it.
    fn value(&self, mut node: Node<'_>) -> Text {
        let mut is_fallback = false;
        let text = loop {
            let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
            let (function, typed) = (self.field(node, "function"), self.source(node));
            let is_lookup = function.ends_with("environ.get") || function.ends_with("getenv");
            node = match (node.kind(), &arguments[..]) {
                ("parenthesized_expression", _) if node.named_child_count() == 1 => {
                    node.named_child(0).unwrap_or(node)
                }
                ("call", [inner]) if function == "str" => *inner,
                ("call", [_, fallback]) if is_lookup => {
                    is_fallback = true;
                    *fallback
                }
                ("true" | "false", _) => break Some(typed.into()),
                ("integer" | "unary_operator", _) => {
                    break typed.parse::<i128>().ok().map(|number| number.to_string());
                }
                _ => break self.string(node),
            };
        };
        let text = text.map_or(Text::Unknown, |text| Text::plain(&text));
        if is_fallback { text.as_fallback() } else { text }
    }

    fn assignment(&mut self, key: Node<'_>, value: Node<'_>, syntax: Syntax) -> Option<Assignment> {
        let typed = self.source(key);
        let is_keyword = syntax.before.is_empty();
        let name = if is_keyword { typed.into() } else { self.string(key)? };
        self.context.concerns(&name).then(|| Assignment {
            span: Some(self.document.span_within(typed, &name)),
            value_offset: Some(value.start_byte()),
            ..Assignment::new(&name, self.value(value), Reach::Job, syntax.quoted(Quoting::Json))
        })
    }

    /// Adds a write to `target`. The process's own environment takes nothing but strings.
    fn push(&mut self, target: &str, mut assignment: Assignment, value: Node<'_>) {
        let is_strict = matches!(last_name(target), "environ" | "os");
        if is_strict && matches!(value.kind(), "integer" | "float" | "true" | "false") {
            let why = "Python raises a TypeError, as the environment takes only strings";
            assignment = assignment.with_defect(DefectKind::SetsNothing, why);
        }
        self.events.push(assignment.into());
    }

    /// `is_for_env` is whether the names around the node speak of an environment.
    fn read_node(&mut self, node: Node<'_>, is_for_env: bool, depth: usize) -> Result<(), Problem> {
        if depth > limits::SCRIPT_DEPTH {
            return Err(self.document.too_deep(limits::SCRIPT_DEPTH));
        }
        let label = match node.kind() {
            "assignment" => self.field(node, "left"),
            "keyword_argument" => self.field(node, "name"),
            "pair" => self.field(node, "key"),
            "call" => self.field(node, "function"),
            _ => "",
        };
        let is_for_env = is_for_env || (label.len() < 256 && maps::speaks_of_env(label));
        match node.kind() {
            "assignment" => drop(self.read_item_assignment(node)),
            "call" => drop(self.read_call(node, is_for_env)),
            "dictionary" => self.read_dict(node, is_for_env),
            "ERROR" => self.remark_on_error(node),
            _ => {}
        }
        let is_body = matches!(node.kind(), "module" | "block");
        for child in children(node) {
            let before = self.events.len();
            self.read_node(child, is_for_env && !is_body, depth + 1)?;
            // Any other statement may start a program, or be reached in another way.
            let is_write = self.events.len() == before + 1 && self.source(child).starts_with("os.");
            if is_body && !is_write {
                self.end_job();
            }
        }
        if is_body {
            self.end_job();
        }
        Ok(())
    }

    fn end_job(&mut self) {
        if !matches!(self.events.last(), None | Some(Event::NextJob)) {
            self.events.push(Event::NextJob);
        }
    }

    fn remark_on_error(&mut self, node: Node<'_>) {
        let part = self.source(node);
        if self.context.mentions_setting(part) {
            let message = "this is not valid Python, so its settings may not all have been read";
            self.events.push(remark(RemarkKind::Unreadable, self.document.span_of(part), message));
        }
    }

    /// Reads `os.environ["X"] = "1"`, also for a copy such as `env`.
    fn read_item_assignment(&mut self, node: Node<'_>) -> Option<()> {
        let item = node.child_by_field_name("left").filter(|left| left.kind() == "subscript")?;
        let target = Some(self.field(item, "value")).filter(|name| maps::speaks_of_env(name))?;
        let value = node.child_by_field_name("right")?;
        let syntax = Syntax::new(format!("{}[\"", shown(target)), "\"] = ");
        let assignment = self.assignment(item.child_by_field_name("subscript")?, value, syntax)?;
        self.apart_unless_environ(target, |module| module.push(target, assignment, value));
        Some(())
    }

    /// Two dicts may well have different values for one name.
    fn apart_unless_environ(&mut self, target: &str, add: impl FnOnce(&mut Self)) {
        if !matches!(last_name(target), "environ" | "os") {
            self.end_job();
        }
        add(self);
    }

    fn read_call(&mut self, node: Node<'_>, is_for_env: bool) -> Option<()> {
        let function = self.field(node, "function");
        let (target, method) = function.rsplit_once('.').unwrap_or(("", function));
        let arguments = children(node.child_by_field_name("arguments")?);
        match (method, &arguments[..]) {
            ("setdefault" | "putenv" | "setenv", [key, value, ..]) if is_for_env => {
                let syntax = Syntax::new("\"", "\", ");
                let mut assignment = self.assignment(*key, *value, syntax)?;
                if method == "setdefault" {
                    assignment.text = assignment.text.as_fallback();
                }
                self.apart_unless_environ(target, |module| module.push(target, assignment, *value));
            }
            ("update" | "dict", _) => {
                self.end_job();
                for argument in arguments.iter().filter(|one| one.kind() == "keyword_argument") {
                    let value = argument.child_by_field_name("value")?;
                    let name = argument.child_by_field_name("name")?;
                    if let Some(assignment) = self.assignment(name, value, Syntax::new("", "=")) {
                        self.push(target, assignment, value);
                    }
                }
                self.end_job();
            }
            _ => {}
        }
        Some(())
    }

    fn read_dict(&mut self, node: Node<'_>, is_for_env: bool) {
        let of_pair = |pair: Node<'_>| {
            let (key, value) =
                (pair.child_by_field_name("key")?, pair.child_by_field_name("value")?);
            let mut assignment = self.assignment(key, value, Syntax::new("\"", "\": "))?;
            if !is_for_env && maps::is_about_name(&assignment) {
                assignment.text = Text::Unknown;
            }
            Some(assignment.into())
        };
        let events: Vec<Event> = children(node).into_iter().filter_map(of_pair).collect();
        if !events.is_empty() {
            self.end_job();
            self.events.extend(events);
            self.end_job();
        }
    }
}

/// The name of a dict for a fix, unless it is an expression that might show too much.
fn shown(target: &str) -> &str {
    let is_plain = target.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_plain { target } else { "env" }
}
